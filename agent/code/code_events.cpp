#include "agent/code/code_events.h"

#include <jvmticmlr.h>
#include <pthread.h>

#include <atomic>
#include <unordered_map>

#include "agent/code/service_thread.h"
#include "agent/code/stub_race.h"
#include "agent/code/stubs.h"

namespace perf_java::agent {
namespace {

const jvmtiCompiledMethodLoadInlineRecord* find_inline_record(const void* compile_info) {
    const auto* header = static_cast<const jvmtiCompiledMethodLoadRecordHeader*>(compile_info);
    while (header != nullptr && header->kind != JVMTI_CMLR_INLINE_INFO) {
        header = header->next;
    }
    return reinterpret_cast<const jvmtiCompiledMethodLoadInlineRecord*>(header);
}

/// Seldom asks the JVM about a method twice. It lives for one event or one replay, because the lines of a
/// method change when its class is redefined.
class MethodDescriber {
public:
    explicit MethodDescriber(CodeDetail detail) : detail_{std::move(detail)} {}

    void describe(jmethodID compiled, const void* compile_info, Code& code) {
        if (!detail_.inlines) {
            code.methods.push_back(look_up(compiled).method);
            return;
        }
        // The table takes the JVM's memory, so it is bounded. The methods that recur soon come back into it.
        constexpr size_t most_known_methods = 1024;
        if (known_.size() > most_known_methods) {
            known_.clear();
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

CodeEvent load_event(Time time, Code code, bool with_bytes) {
    CodeEvent event{.time = time, .code = std::move(code)};
    if (with_bytes) {
        event.bytes.assign(reinterpret_cast<const char*>(event.code.start), event.code.size);
    }
    return event;
}

/// GenerateEvents runs the callbacks on its caller's thread, while real events go on arriving on others.
struct Replay {
    CodeDetail detail;
    const std::function<void(CodeEvent&&)>& take;
    Time time = now();
    MethodDescriber describer{detail};

    bool picks(const Code& code) const { return !detail.picks || detail.picks(code); }
    void give(Code code) const { take(load_event(time, std::move(code), detail.bytes)); }
};

std::atomic<pthread_t> replaying_thread{};
Replay* running_replay = nullptr;
std::atomic<bool> copies_code_bytes{false};

void JNICALL on_method_load(jvmtiEnv* /*env*/, jmethodID method, jint size, const void* address,
                            jint /*map_length*/, const jvmtiAddrLocationMap* /*map*/,
                            const void* compile_info) {
    if (size <= 0) {
        return;
    }
    Code code{reinterpret_cast<uint64_t>(address), static_cast<uint32_t>(size)};
    if (replaying_thread != pthread_self()) {
        note_service_thread();
        const Time time = now();
        MethodDescriber{{}}.describe(method, compile_info, code);
        source_of(Topic::code).mailbox.post(load_event(time, std::move(code), copies_code_bytes));
    } else if (Replay& replay = *running_replay; replay.picks(code)) {
        replay.describer.describe(method, compile_info, code);
        replay.give(std::move(code));
    }
}

void JNICALL on_method_unload(jvmtiEnv* /*env*/, jmethodID /*method*/, const void* address) {
    source_of(Topic::code).mailbox.post({now(), false, {.start = reinterpret_cast<uint64_t>(address)}});
}

class CodeEvents final : public EventSource {
public:
    CodeEvents()
        : EventSource{{Topic::code, Topic::compilations},
                      "events of compiled code",
                      {.can_generate_compiled_method_load_events = 1},
                      {JVMTI_EVENT_COMPILED_METHOD_UNLOAD, JVMTI_EVENT_COMPILED_METHOD_LOAD,
                       JVMTI_EVENT_DYNAMIC_CODE_GENERATED}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.CompiledMethodLoad = guarded<Topic::code, on_method_load>;
        callbacks.CompiledMethodUnload = guarded<Topic::code, on_method_unload>;
        callbacks.DynamicCodeGenerated = guarded<Topic::code, on_stub>;
    }

    /// See service_thread.h.
    EventSource* prerequisite() const override { return &source_of(Topic::gc); }

private:
    void set_up() override {
        find_service_thread();
        if (!may_listen_for_stubs()) {
            leave_out(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
        }
    }
    void clean_up(JNIEnv* /*jni*/) override { forget_stubs(); }
};

[[maybe_unused]] const CodeEvents& code_source = immortal<CodeEvents>();

}  // namespace

CodeDetail detail_for(const MapOptions& options) {
    return {.inlines = options.unfold != Unfold::none,
            .sources = options.source_position,
            .signatures = options.signatures};
}

Outcome replay_code(const CodeDetail& detail, const std::function<void(CodeEvent&&)>& take) {
    Replay replay{detail, take};
    std::vector<Code> stubs;
    const Outcome stub_failure = list_stubs(stubs);
    for (Code& stub : stubs) {
        if (replay.picks(stub)) {
            replay.give(std::move(stub));
        }
    }
    running_replay = &replay;
    replaying_thread = pthread_self();
    const jvmtiError error = jvmti->GenerateEvents(JVMTI_EVENT_COMPILED_METHOD_LOAD);
    replaying_thread = {};
    running_replay = nullptr;
    if (source_of(Topic::code).has_failed) {
        return abandoned_job();
    }
    return error == JVMTI_ERROR_NONE ? stub_failure : refusal("to list its compiled code", error);
}

void announce_stub(Code stub) {
    source_of(Topic::code).mailbox.post(load_event(now(), std::move(stub), copies_code_bytes));
}

void copy_code_bytes(bool wanted) {
    copies_code_bytes = wanted;
}

}  // namespace perf_java::agent
