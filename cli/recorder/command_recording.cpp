#include "cli/recorder/command_recording.h"

#include "attach/attach.h"
#include "cli/recorder/agent_events.h"
#include "cli/recorder/perf_recorder.h"
#include "cli/recorder/recorder_group.h"
#include "cli/recorder/watch_choice.h"
#include "os/text.h"

namespace perf_java {

CommandRecording::CommandRecording(const std::vector<std::string>& command, bool uses_agent)
    : listener_{uses_agent ? std::make_unique<AgentListener>(agent_path()) : nullptr},
      command_{command, listener_ ? listener_->tool_option() : ""} {
    subject_.pid = command_.pid();
    for (const std::string& word : command) {
        subject_.main_class += (subject_.main_class.empty() ? "" : " ") + shell_word(word);
    }
}

void CommandRecording::start(const RecordOptions& options) {
    recorder_ = is_agent_event(options.event) ? record_with_agents(options) : record_with_perf(options);
    command_.release();
}

CommandRecording::~CommandRecording() = default;

std::optional<Jvm> CommandRecording::meet_jvm(pid_t pid) {
    std::optional<Jvm> jvm = describe_jvm(pid);
    if (jvm && subject_.release.empty()) {
        subject_.release = jvm->release;
    }
    return jvm;
}

std::unique_ptr<Recorder> CommandRecording::record_with_perf(const RecordOptions& options) {
    need_perf();
    PerfTarget target{.pid = command_.pid(), .snapshots = wants_full_stacks(options)};
    target.is_running = [this] { return !command_.has_ended(); };
    target.find_jvm = [this, options](pid_t pid) {
        const std::optional<Jvm> jvm = meet_jvm(pid);
        // libjvm fills in its tables while it loads. The JVM's next sample asks again.
        return jvm && has_started(*jvm) ? watch_started_jvm(*jvm, options) : nullptr;
    };
    if (listener_) {
        target.admit_jvms = [this, options](PerfTarget& recorded) {
            while (std::optional<StartingJvm> starting = listener_->accept()) {
                // A launcher may run another JVM in its own place, under the same pid.
                const auto known = recorded.watches.find(starting->pid);
                const bool is_new = known == recorded.watches.end() || known->second->has_agent();
                if (const std::optional<Jvm> jvm = meet_jvm(starting->pid)) {
                    const auto watch = is_new ? watch_started_jvm(*jvm, options) : known->second;
                    watch->follow_starting(std::move(starting->connection));
                    recorded.watches[starting->pid] = watch;
                }
            }
        };
    }
    return std::make_unique<PerfRecorder>(std::move(target), options);
}

std::unique_ptr<Recorder> CommandRecording::record_with_agents(const RecordOptions& options) {
    const auto next_member = [this, options](std::chrono::nanoseconds timeout) -> std::unique_ptr<Recorder> {
        std::optional<StartingJvm> starting = listener_->accept(timeout);
        if (!starting) {
            return nullptr;
        }
        meet_jvm(starting->pid);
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
