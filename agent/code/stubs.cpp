#include "agent/code/stubs.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "agent/code/code_events.h"
#include "agent/code/stub_race.h"
#include "jit/code_timeline.h"
#include "jit/stub_name.h"

namespace perf_java::agent {
namespace {

/// Looking takes no more than this share of the time, unless a stub would come too late to name its samples.
constexpr int look_cost_divisor = 500;
constexpr Time longest_gap_between_looks = CodeTimeline::latest_event - std::chrono::seconds{1};

/// GenerateEvents runs the callback on its caller's thread, while real events go on arriving on others.
std::atomic<pthread_t> listing_thread{};
std::vector<Code>* running_list = nullptr;

/// What the subscribers have, by start and size. Nothing until the first list, whose stubs are also in every
/// later one.
auto& known_stubs = immortal<std::optional<std::set<std::pair<uint64_t, uint32_t>>>>();
Time next_look{};

/// Nothing runs in the compilers' scratch buffers, and other code soon takes its place.
bool is_scratch_buffer(std::string_view name) {
    return name != "InlineCacheBuffer" &&
           (name.find("buffer") != name.npos || name.find("Buffer") != name.npos);
}

/// A stub that is being made has null for its end (StubCodeDesc in HotSpot's runtime/stubCodeGenerator.hpp),
/// and the size that JVMTI gives is the low half of the difference.
bool is_unfinished(const Code& stub) {
    return static_cast<uint32_t>(stub.end()) == 0;
}

Outcome ask_for_stubs(std::vector<Code>& stubs) {
    running_list = &stubs;
    listing_thread = pthread_self();
    Outcome failure = generate_stub_events(guarded<Topic::code, on_stub>, [&] { stubs.clear(); });
    listing_thread = {};
    running_list = nullptr;
    std::erase_if(stubs,
                  [](const Code& stub) { return is_scratch_buffer(stub.stub_name) || is_unfinished(stub); });
    std::ranges::sort(stubs, std::greater{}, &Code::size);
    return failure;
}

}  // namespace

void JNICALL on_stub(jvmtiEnv* /*env*/, const char* name, const void* address, jint size) {
    if (size <= 0) {
        return;
    }
    Code stub{reinterpret_cast<uint64_t>(address), static_cast<uint32_t>(size),
              common_stub_name(name != nullptr ? name : "")};
    if (listing_thread == pthread_self()) {
        running_list->push_back(std::move(stub));
    } else {
        announce_stub(std::move(stub));
    }
}

Outcome list_stubs(std::vector<Code>& stubs) {
    Outcome failure = ask_for_stubs(stubs);
    if ((failure || !known_stubs) && !may_listen_for_stubs()) {
        known_stubs.emplace();
        for (const Code& stub : stubs) {
            known_stubs->emplace(stub.start, stub.size);
        }
    }
    return failure;
}

Outcome look_for_new_stubs() {
    if (!known_stubs) {
        return std::nullopt;
    }
    const Time start = thread_cpu_time();
    std::vector<Code> stubs;
    if (Outcome failure = ask_for_stubs(stubs)) {
        return failure;
    }
    for (Code& stub : stubs) {
        if (known_stubs->emplace(stub.start, stub.size).second) {
            announce_stub(std::move(stub));
        }
    }
    next_look = now() + std::min((thread_cpu_time() - start) * look_cost_divisor, longest_gap_between_looks);
    return std::nullopt;
}

void look_for_new_stubs_if_due() {
    if (now() >= next_look) {
        // After a failure it is still due.
        look_for_new_stubs();
    }
}

void forget_stubs() {
    known_stubs.reset();
}

}  // namespace perf_java::agent
