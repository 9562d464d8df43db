// The JIT keeps full records while an agent listens for compiled code, so it only has to compile again. The
// one way to make it is to retransform a class, which with no change to its bytes leaves it as it was.
//
// A JVM notes which code depends on which class only if it had an agent from its start, or has
// AlwaysRecordEvolDependencies. Any other drops all its code at the first retransformation, whatever the
// class (VM_RedefineClasses::flush_dependent_code). So a class that does not matter is tried first.

#include "record/recompile.h"

#include <map>
#include <set>
#include <thread>

#include "attach/load/agent_requests.h"
#include "attach/load/attach.h"
#include "os/clock.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "os/text.h"
#include "profile/spelling.h"
#include "record/samplers/samplers.h"

namespace perf_java {

namespace {

using namespace std::chrono_literals;

/// It has no method that runs for long, and nothing inlines one.
constexpr const char* idle_class = "Ljava/lang/Void;";
constexpr auto trial_time = 600ms;
constexpr auto time_to_compile = 2s;

struct HotMethod {
    std::shared_ptr<const hotspot::CodeBlob> code;
    uint64_t samples = 0;
    uint64_t without_record = 0;
    uint64_t in_callees_loops = 0;
    std::set<std::string> inlined_classes;
    /// What lay above its frame, by thread. While one call runs, its callers' frames stay as they are.
    std::map<pid_t, uint64_t> callers;
    bool was_seen_to_return = false;

    void note_callers(const RawSample& sample) {
        constexpr uint64_t compared_bytes = 512;
        uint64_t hash = 0;
        for (uint64_t at = 0; at < compared_bytes; at += 8) {
            hash = hash * 31 + sample.stack.word(sample.registers->sp + code->frame_bytes + at);
        }
        was_seen_to_return |= callers.try_emplace(sample.tid, hash).first->second != hash;
    }

    bool may_be_running_long() const {
        return code->is_entered_in_loop ||
               (!was_seen_to_return && !native_arch()->loops_in(code->code).empty());
    }

    const Method& names() const { return code->method->names; }
};

struct Trial {
    std::map<const hotspot::CodeBlob*, HotMethod> methods;
    uint64_t samples = 0;

    bool matters(uint64_t count) const { return count >= 2 && count * 200 >= samples; }

    std::vector<const HotMethod*> inexact() const {
        std::vector<const HotMethod*> found;
        for (const auto& [code, method] : methods) {
            if (matters(method.without_record)) {
                found.push_back(&method);
            }
        }
        return found;
    }
};

Trial sample_briefly(JvmWatch& watch, SamplerChoice& samplers, const RecordOptions& options) {
    Trial trial;
    JvmUnwinder& unwinder = *watch.source().unwinder;
    const auto source =
        samplers.start({.pid = watch.jvm().pid, .snapshots = true, .jvm = &watch.jvm()}, options).source;
    source->give_to([&](const RawRecord& record) {
        const auto* sample = std::get_if<RawSample>(&record.content);
        if (sample == nullptr || sample->registers == nullptr) {
            return;
        }
        ++trial.samples;
        unwinder.unwind(std::chrono::nanoseconds{record.time}, *sample->registers, sample->stack);
        if (const auto [code, placed] = unwinder.newest_compiled_code(); code) {
            HotMethod& method = trial.methods[code.get()];
            method.code = code;
            ++method.samples;
            if (code->contains(sample->registers->pc)) {
                method.note_callers(*sample);
            }
            method.without_record += placed.candidates ? 1 : 0;
            method.in_callees_loops += placed.is_in_callees_loop ? 1 : 0;
            for (const Method& candidate : placed.candidates.value_or(std::vector<Method>{})) {
                method.inlined_classes.insert(candidate.class_signature);
            }
        }
    });
    for (const auto end = monotonic_now() + trial_time; monotonic_now() < end; watch.step()) {
        source->give_until(source->take_in(100ms).complete_until);
    }
    source->stop();
    source->give_rest();
    return trial;
}

/// A running call stays with the old version of its method, which the JIT never compiles again. So a class is
/// spared if one of its methods may be in a long call and spends time in its own code.
std::set<std::string> classes_to_spare(const Trial& trial) {
    std::set<std::string> classes;
    for (const auto& [code, method] : trial.methods) {
        if (method.may_be_running_long() &&
            (method.samples - method.in_callees_loops) * 50 > method.samples + 50) {
            classes.insert(method.names().class_signature);
        }
    }
    return classes;
}

/// Code goes when any class that is compiled into it does. Its own takes the least other code along.
std::vector<std::string> classes_to_retransform(const Trial& trial) {
    const std::set<std::string> spared = classes_to_spare(trial);
    const auto may_take = [&](const std::string& name) {
        return !spared.contains(name) && !contains(name, ".0x") && !contains(name, "$$Lambda");
    };
    std::set<std::string> classes;
    for (const HotMethod* method : trial.inexact()) {
        const auto inlined = std::ranges::find_if(method->inlined_classes, may_take);
        if (may_take(method->names().class_signature) &&
            (!method->may_be_running_long() || inlined == method->inlined_classes.end())) {
            classes.insert(method->names().class_signature);
        } else if (inlined != method->inlined_classes.end()) {
            classes.insert(*inlined);
        } else {
            print_note(fmt::format(
                "{} is left as it is: its class has a loop that is running, and would go on interpreted",
                printable(readable_name(method->names()))));
        }
    }
    return {classes.begin(), classes.end()};
}

}  // namespace

void recompile_hot_code(JvmWatch& watch, const RecordOptions& options) {
    if (!watch.reads_memory() || native_arch() == nullptr) {
        throw Error{
            "--recompile needs an x86-64 or arm64 processor and the right to read the JVM's memory",
            "Leave it out, and start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints."};
    }
    const RecordOptions trial_options{.frequency_hz = 249, .samplers = options.samplers};
    SamplerChoice samplers{trial_options};
    Trial trial = sample_briefly(watch, samplers, trial_options);
    const size_t count = trial.inexact().size();
    if (count == 0) {
        return print_note("No hot method needs to be compiled again");
    }
    print_status(fmt::format("Having the JIT compile {} method{} again", count, count == 1 ? "" : "s"));
    if (!watch.has_agent()) {
        watch.follow_running(connect_own_agent(watch.jvm()));
        watch.note_loaded_agent();
    }
    auto last_request = monotonic_now();
    const auto retransform = [&](const std::vector<std::string>& classes) {
        if (!classes.empty()) {
            request_retransform(connect_own_agent(watch.jvm()), classes, 3 * default_attach_timeout);
            last_request = monotonic_now();
        }
    };
    if (watch.source().unwinder->jvm().flag("AlwaysRecordEvolDependencies") != true) {
        retransform({idle_class});
        trial = sample_briefly(watch, samplers, trial_options);
    }
    retransform(classes_to_retransform(trial));
    for (; monotonic_now() < last_request + time_to_compile && stop_request() == 0; watch.step()) {
        std::this_thread::sleep_for(50ms);
    }
}

}  // namespace perf_java
