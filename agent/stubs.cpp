#include "agent/stubs.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "agent/code_events.h"
#include "agent/stub_race.h"
#include "jit/code_timeline.h"

namespace perf_java::agent {
namespace {

/// Looking takes no more than this share of the time, unless a stub would come too late to name its samples.
constexpr int look_cost_divisor = 500;
constexpr Time longest_gap_between_looks = CodeTimeline::latest_event - std::chrono::seconds{1};

/// GenerateEvents runs the callback on its caller's thread, while real events go on arriving on others.
std::atomic<pthread_t> listing_thread{};
std::vector<Code>* running_list = nullptr;

/// By start and size. It is empty until the first list, whose stubs are in every later replay.
auto& known_stubs = immortal<std::set<std::pair<uint64_t, uint32_t>>>();
Time next_look{};

/// Nothing runs in the compilers' work space, and compiled methods soon take its place.
bool is_work_space(const Code& stub) {
    return stub.stub_name.find("buffer") != std::string::npos ||
           stub.stub_name.find("Buffer") != std::string::npos;
}

}  // namespace

void JNICALL on_stub(jvmtiEnv* /*env*/, const char* name, const void* address, jint size) {
    if (size <= 0) {
        return;
    }
    Code stub{reinterpret_cast<uint64_t>(address), static_cast<uint32_t>(size),
              clean_name(name != nullptr ? name : "")};
    if (listing_thread == pthread_self()) {
        running_list->push_back(std::move(stub));
    } else {
        announce_stub(std::move(stub));
    }
}

Outcome list_stubs(std::vector<Code>& stubs) {
    running_list = &stubs;
    listing_thread = pthread_self();
    Outcome failure = generate_stub_events(on_stub, [&] { stubs.clear(); });
    listing_thread = {};
    running_list = nullptr;
    std::ranges::sort(stubs, std::greater{}, &Code::size);
    if (!failure && known_stubs.empty() && !may_listen_for_stubs()) {
        for (const Code& stub : stubs) {
            known_stubs.emplace(stub.start, stub.size);
        }
    }
    return failure;
}

void look_for_new_stubs() {
    if (!code_events().is_on() || may_listen_for_stubs()) {
        return;
    }
    const Time start = cpu_time();
    // After a failure, the next look finds what this one missed.
    if (std::vector<Code> stubs; !list_stubs(stubs)) {
        for (Code& stub : stubs) {
            if (!is_work_space(stub) && known_stubs.emplace(stub.start, stub.size).second) {
                announce_stub(std::move(stub));
            }
        }
    }
    next_look = now() + std::min((cpu_time() - start) * look_cost_divisor, longest_gap_between_looks);
}

void look_for_new_stubs_if_due() {
    if (now() >= next_look) {
        look_for_new_stubs();
    }
}

void forget_stubs() {
    known_stubs.clear();
}

}  // namespace perf_java::agent
