#include "agent/code_events.h"

#include <jvmticmlr.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "agent/service_thread.h"

namespace perf_java::agent {
namespace {

const jvmtiCompiledMethodLoadInlineRecord* find_inline_record(const void* compile_info) {
    const auto* header = static_cast<const jvmtiCompiledMethodLoadRecordHeader*>(compile_info);
    while (header != nullptr && header->kind != JVMTI_CMLR_INLINE_INFO) {
        header = header->next;
    }
    return reinterpret_cast<const jvmtiCompiledMethodLoadInlineRecord*>(header);
}

/// Asks the JVM about each method once. It lives for one event or one replay, because the lines of a method
/// change when its class is redefined.
class MethodDescriber {
public:
    explicit MethodDescriber(CodeDetail detail) : detail_{std::move(detail)} {}

    void describe(jmethodID compiled, const void* compile_info, Code& code) {
        if (!detail_.inlines) {
            code.methods.push_back(look_up(compiled).method);
            return;
        }
        ++code_number_;
        place_in(code, compiled);
        const auto* record = find_inline_record(compile_info);
        if (record == nullptr) {
            return;
        }
        InlineRangeBuilder builder{code};
        for (const PCStackInfo& stack : std::span{record->pcinfo, static_cast<size_t>(record->numpcs)}) {
            chain_.clear();
            for (jint depth = stack.numstackframes - 1; depth >= 0; --depth) {
                const Known& known = place_in(code, stack.methods[depth]);
                chain_.push_back({known.index, known.lines.line_at(stack.bcis[depth])});
            }
            builder.add(reinterpret_cast<uint64_t>(stack.pc), chain_);
        }
        builder.finish();
    }

private:
    struct Known {
        MethodRef method;
        LineTable lines;
        /// Its place among the methods of the code with that number.
        uint32_t index = 0;
        uint64_t code_number = 0;
    };

    Known look_up(jmethodID id) const {
        Method method = describe_method(nullptr, id, detail_.sources, detail_.signatures);
        LineTable lines = detail_.sources ? LineTable{id} : LineTable{};
        method.first_line = lines.line_at(0);
        return {std::make_shared<const Method>(std::move(method)), std::move(lines)};
    }

    const Known& place_in(Code& code, jmethodID id) {
        Known& known = known_[id];
        if (!known.method) {
            known = look_up(id);
        }
        if (std::exchange(known.code_number, code_number_) != code_number_) {
            known.index = code.methods.size();
            code.methods.push_back(known.method);
        }
        return known;
    }

    CodeDetail detail_;
    std::unordered_map<jmethodID, Known> known_;
    std::vector<CodePosition> chain_;
    uint64_t code_number_ = 0;
};

/// GenerateEvents runs the callbacks on its caller's thread, while real events go on arriving on others.
struct Replay {
    CodeDetail detail;
    const std::function<void(CodeEvent&)>& take;
    Time time = now();
    MethodDescriber describer{detail};
    std::vector<CodeEvent> stubs;
};

std::atomic<pthread_t> replaying_thread{};
Replay* running_replay = nullptr;
std::atomic<bool> copies_code_bytes{false};

Replay* replay_on_this_thread() {
    return replaying_thread == pthread_self() ? running_replay : nullptr;
}

CodeEvent load_event(const Replay* replay, const void* address, jint size) {
    CodeEvent event{.time = replay != nullptr ? replay->time : now()};
    event.code.start = reinterpret_cast<uint64_t>(address);
    event.code.size = size;
    if (replay != nullptr ? replay->detail.bytes : copies_code_bytes.load()) {
        event.bytes.assign(static_cast<const char*>(address), size);
    }
    return event;
}

void JNICALL on_method_load(jvmtiEnv* /*env*/, jmethodID method, jint size, const void* address,
                            jint /*map_length*/, const jvmtiAddrLocationMap* /*map*/,
                            const void* compile_info) {
    if (size <= 0) {
        return;
    }
    Replay* replay = replay_on_this_thread();
    CodeEvent event = load_event(replay, address, size);
    if (replay != nullptr) {
        if (replay->detail.picks && !replay->detail.picks(event.code.start, size)) {
            return;
        }
        replay->describer.describe(method, compile_info, event.code);
        replay->take(event);
    } else {
        note_service_thread();
        MethodDescriber{{}}.describe(method, compile_info, event.code);
        code_events().mailbox.post(std::move(event));
    }
}

void JNICALL on_method_unload(jvmtiEnv* /*env*/, jmethodID /*method*/, const void* address) {
    code_events().mailbox.post({now(), false, {.start = reinterpret_cast<uint64_t>(address)}});
}

void JNICALL on_stub(jvmtiEnv* /*env*/, const char* name, const void* address, jint size) {
    if (size <= 0) {
        return;
    }
    Replay* replay = replay_on_this_thread();
    CodeEvent event = load_event(replay, address, size);
    event.code.stub_name = clean_name(name != nullptr ? name : "");
    if (replay != nullptr) {
        replay->stubs.push_back(std::move(event));
    } else {
        code_events().mailbox.post(std::move(event));
    }
}

class CodeEvents final : public EventSource {
public:
    CodeEvents()
        : EventSource{"events of compiled code",
                      {.can_generate_compiled_method_load_events = 1},
                      {JVMTI_EVENT_COMPILED_METHOD_UNLOAD, JVMTI_EVENT_COMPILED_METHOD_LOAD,
                       JVMTI_EVENT_DYNAMIC_CODE_GENERATED}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.CompiledMethodLoad = on_method_load;
        callbacks.CompiledMethodUnload = on_method_unload;
        callbacks.DynamicCodeGenerated = on_stub;
    }

    /// See service_thread.h.
    EventSource* prerequisite() const override { return &gc_events(); }

private:
    void set_up() override { find_service_thread(); }
};

CodeEvents& code_source = immortal<CodeEvents>();

}  // namespace

EventSource& code_events() {
    return code_source;
}

Outcome replay_code(const CodeDetail& detail, const std::function<void(CodeEvent&)>& take) {
    Replay replay{detail, take};
    running_replay = &replay;
    replaying_thread = pthread_self();
    jvmtiError error =
        detail.picks ? JVMTI_ERROR_NONE : jvmti->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    if (error == JVMTI_ERROR_NONE) {
        std::ranges::sort(replay.stubs, std::greater{}, [](const CodeEvent& stub) { return stub.code.size; });
        std::ranges::for_each(replay.stubs, take);
        error = jvmti->GenerateEvents(JVMTI_EVENT_COMPILED_METHOD_LOAD);
    }
    replaying_thread = {};
    running_replay = nullptr;
    return error == JVMTI_ERROR_NONE ? Outcome{} : refusal("to list its compiled code", error);
}

void copy_code_bytes(bool wanted) {
    copies_code_bytes = wanted;
}

}  // namespace perf_java::agent
