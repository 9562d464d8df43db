#include "record/command_recording.h"

#include "attach/load/attach.h"
#include "attach/load/deadline.h"
#include "attach/load/tmp_folder.h"
#include "hotspot/java_command.h"
#include "os/process_status.h"
#include "os/regular_file.h"
#include "os/text.h"
#include "record/recorder_group.h"
#include "record/sample_recorder.h"
#include "record/samplers/agent/agent_events.h"
#include "record/watch_choice.h"

namespace perf_java {

namespace {

/// Has the JIT note what it has inlined at every instruction, and not only at calls.
constexpr const char* exact_inlining_flags = "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints";

std::string read_options_file(const std::string& path) {
    return read_at_most(open_regular_file("", path), 1 << 20);
}

/// A JVM's first samples come before it can be read, and would be cut. So one that is on its way gets a
/// moment.
std::optional<Jvm> await_readable_jvm(pid_t pid) {
    using namespace std::chrono_literals;
    const Deadline moment{300ms};
    do {
        const std::string maps = try_read_file(proc_path(pid, "maps")).value_or("");
        const ProcessStatus process = read_process_status(pid).value_or(ProcessStatus{});
        if (process.name != "java" && !contains(maps, "/libjli.so") && !contains(maps, "/libjvm.so")) {
            break;
        }
        if (std::optional<Jvm> jvm = describe_jvm(pid); jvm && (has_started(*jvm) || has_code_cache(*jvm))) {
            return jvm;
        }
        if (process.has_exited || process.age() > 1s) {
            break;
        }
    } while (moment.pause());
    return std::nullopt;
}

}  // namespace

CommandRecording::CommandRecording(const std::vector<std::string>& command, const RecordOptions& options)
    : listener_{options.use_agent == true || options.is_agent_event()
                    ? std::make_unique<AgentListener>(agent_path())
                    : nullptr},
      command_{command, listener_                    ? listener_->tool_option()
                        : options.use_agent == false ? ""
                                                     : exact_inlining_flags},
      subject_{.pid = command_.pid(), .main_class = name_of_command(command, read_options_file)} {}

void CommandRecording::start(const RecordOptions& options) {
    recorder_ = options.is_agent_event() ? record_with_agents(options) : record_with_sampler(options);
    command_.release();
}

CommandRecording::~CommandRecording() = default;

std::optional<Jvm> CommandRecording::meet(std::optional<Jvm> jvm) {
    if (jvm && subject_.release.empty()) {
        subject_.release = jvm->release;
    }
    return jvm;
}

std::unique_ptr<Recorder> CommandRecording::record_with_sampler(const RecordOptions& options) {
    RecordedTarget target{.pid = command_.pid(), .snapshots = wants_full_stacks(options)};
    target.is_hurried = !listener_;
    target.is_running = [this] { return !command_.has_ended(); };
    target.find_jvm = [this, options](pid_t pid) {
        const std::optional<Jvm> jvm = meet(await_readable_jvm(pid));
        return jvm ? watch_started_jvm(*jvm, options) : nullptr;
    };
    if (listener_) {
        target.admit_jvms = [this, options](RecordedTarget& recorded) {
            while (std::optional<StartingJvm> starting = listener_->accept()) {
                // A launcher may run another JVM in its own place, under the same pid.
                const auto known = recorded.watches.find(starting->pid);
                const bool is_new = known == recorded.watches.end() || known->second->has_agent();
                if (const std::optional<Jvm> jvm = meet(describe_jvm(starting->pid))) {
                    const auto watch = is_new ? watch_started_jvm(*jvm, options) : known->second;
                    watch->follow_starting(std::move(starting->connection));
                    recorded.watches[starting->pid] = watch;
                }
            }
        };
    }
    return std::make_unique<SampleRecorder>(sampler_for(options), std::move(target), options);
}

std::unique_ptr<Recorder> CommandRecording::record_with_agents(const RecordOptions& options) {
    const auto next_member = [this, options](std::chrono::nanoseconds timeout) -> std::unique_ptr<Recorder> {
        std::optional<StartingJvm> starting = listener_->accept(timeout);
        if (!starting) {
            return nullptr;
        }
        meet(describe_jvm(starting->pid));
        return record_agent_events(std::move(starting->connection), starting->pid, options);
    };
    return std::make_unique<RecorderGroup>(next_member, [this] { return !command_.has_ended(); });
}

int CommandRecording::wait() {
    recorder_.reset();
    listener_.reset();
    return command_.wait();
}

}  // namespace perf_java
