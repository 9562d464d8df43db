#include "record/command_recording.h"

#include <fmt/core.h>

#include "attach/load/attach.h"
#include "attach/load/deadline.h"
#include "attach/load/tmp_folder.h"
#include "hotspot/java_command.h"
#include "os/process_status.h"
#include "os/regular_file.h"
#include "os/text.h"
#include "profile/merge.h"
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

/// Records an event of the agent's in each JVM of the command, as they come and go.
class CommandRecording::AgentsRecorder final : public Recorder {
public:
    AgentsRecorder(CommandRecording& owner, RecordOptions options, std::shared_ptr<AgentListener> listener)
        : owner_{owner}, options_{std::move(options)}, listener_{std::move(listener)} {
        options_.calls.may_match_later = true;
    }

    bool pump() override {
        while (auto jvm = listener_->accept(std::chrono::milliseconds{jvms_.empty() ? 100 : 0})) {
            const std::optional<Error> refusal = failure_of([&] {
                jvms_.push_back(record_agent_events(
                    jvm->connection_for_jvmti(),
                    recorded_jvm(describe_jvm(jvm->pid).value_or(Jvm{.pid = jvm->pid})), options_));
            });
            if (refusal && !owner_.has_several_events_) {
                throw Error{*refusal};
            }
            if (refusal) {
                refusals_.warn(fmt::format("{} is not recorded in JVM {}: {}", options_.event, jvm->pid,
                                           refusal->what()));
            }
        }
        std::erase_if(jvms_, [&](const std::unique_ptr<Recorder>& jvm) {
            const bool has_ended = !jvm->pump();
            if (has_ended) {
                combine(ended_, jvm->finish());
                early_end_ = early_end_ ? early_end_ : jvm->early_end();
            }
            return has_ended;
        });
        return !owner_.command_.has_ended();
    }

    const Profile& profile() override { return so_far_ = gather(&Recorder::profile, ended_); }
    uint64_t profile_bytes() override {
        uint64_t bytes = ended_ ? bytes_of(*ended_) : 0;
        for (const auto& jvm : jvms_) {
            bytes += jvm->profile_bytes();
        }
        return bytes;
    }
    Profile snapshot() override { return gather(&Recorder::snapshot, ended_); }
    Profile take() override { return gather(&Recorder::take, std::exchange(ended_, {})); }
    Profile finish() override { return gather(&Recorder::finish, std::exchange(ended_, {})); }
    std::optional<Error> early_end() const override { return early_end_; }

private:
    template <typename Give>
    Profile gather(Give give, std::optional<Profile> all) {
        for (const auto& jvm : jvms_) {
            combine(all, std::invoke(give, jvm));
        }
        Profile sum = std::move(all).value_or(Profile{});
        std::ranges::copy(refusals_.warnings, std::back_inserter(sum.info.warnings));
        return sum;
    }

    CommandRecording& owner_;
    RecordOptions options_;
    std::shared_ptr<AgentListener> listener_;
    std::vector<std::unique_ptr<Recorder>> jvms_;
    /// The samples of the JVMs that have ended.
    std::optional<Profile> ended_;
    Profile so_far_;
    ProfileInfo refusals_;
    std::optional<Error> early_end_;
};

CommandRecording::CommandRecording(const std::vector<std::string>& command, const RecordPlan& plan)
    : has_several_events_{plan.events.size() > 1},
      command_{command, prepare_events(plan)},
      subject_{.pid = command_.pid(), .main_class = name_of_command(command, read_options_file)} {}

/// Whether the agent is to tell of each JVM's code even where its memory can be read. That takes JVMTI, which
/// alone can also put off the hooks on malloc until the JVM has started.
bool CommandRecording::follows_code(const RecordOptions& options) {
    return options.is_agent_event() || options.use_agent == true ||
           (samplers_->of(options).first().is_inside_jvm && samplers_->of(options).first().name != "timer");
}

/// Gives what to add to JAVA_TOOL_OPTIONS. An event that fails here fails again at its start, and is named
/// then.
std::string CommandRecording::prepare_events(const RecordPlan& plan) {
    std::vector<std::string> tool_options;
    bool wants_flags = false;
    plan.start_each([&](const RecordOptions& options) {
        if (options.is_agent_event()) {
            require_agent(options);
        }
        if (options.is_agent_event() || samplers_->of(options).first().is_inside_jvm ||
            options.use_agent == true) {
            const auto& listener = listeners_[options.event] = std::make_shared<AgentListener>();
            tool_options.push_back(listener->tool_option());
        }
        wants_flags |= options.use_agent != false && !follows_code(options);
    });
    if (wants_flags) {
        tool_options.emplace_back(exact_inlining_flags);
    }
    return join(tool_options, " ");
}

void CommandRecording::start(const RecordPlan& plan) {
    recorders_ = std::make_unique<RecorderGroup>(plan, std::bind_front(&CommandRecording::start_event, this));
    command_.release();
}

/// The recorder owns its listener, so that no JVM waits for one that has failed.
std::unique_ptr<Recorder> CommandRecording::start_event(const RecordOptions& options) {
    const std::shared_ptr<AgentListener> listener = std::move(listeners_[options.event]);
    if (options.is_agent_event()) {
        require_agent(options);
    } else if (!samplers_->of(options).first().is_inside_jvm || listener) {
        return record_with_sampler(options, listener);
    }
    if (!listener) {
        throw Error{"The command has not been given the agent", "Record this event alone."};
    }
    return std::make_unique<AgentsRecorder>(*this, options, listener);
}

std::unique_ptr<Recorder> CommandRecording::record_with_sampler(
    RecordOptions options, const std::shared_ptr<AgentListener>& listener) {
    const bool follows = follows_code(options);
    options.use_agent = listener ? std::optional{true} : options.use_agent;
    RecordedTarget target;
    target.is_hurried = !listener;
    target.is_running = [this] { return !command_.has_ended(); };
    target.find_jvm = [options](pid_t pid) {
        const std::optional<Jvm> jvm = await_readable_jvm(pid);
        return jvm ? watch_started_jvm(*jvm, options) : nullptr;
    };
    if (listener) {
        target.admit_jvms = [listener, options, follows](RecordedTarget& recorded, SampleSource& source) {
            while (std::optional<StartingJvm> starting = listener->accept()) {
                // A launcher may run another JVM in its own place, under the same pid.
                const auto known = recorded.watches.find(starting->pid);
                const bool is_new = known == recorded.watches.end() || known->second->has_agent();
                if (const std::optional<Jvm> jvm = describe_jvm(starting->pid)) {
                    const auto watch = is_new ? watch_started_jvm(*jvm, options) : known->second;
                    if (follows || !watch->reads_memory()) {
                        source.add_starting_jvm(*jvm, starting->connection);
                        watch->follow_starting(starting->connection_for_jvmti());
                    } else {
                        // The first request tells the agent whether it needs JVMTI.
                        source.add_starting_jvm(*jvm, watch->hold_starting(std::move(starting->connection)));
                    }
                    recorded.watches[starting->pid] = watch;
                }
            }
        };
    }
    const SampledProcess process{
        .pid = command_.pid(), .snapshots = wants_full_stacks(options), .with_children = true};
    return std::make_unique<SampleRecorder>(samplers_->of(options).start(process, options).source,
                                            std::move(target), options);
}

int CommandRecording::wait() {
    recorders_.reset();
    samplers_.reset();
    listeners_.clear();
    return command_.wait();
}

}  // namespace perf_java
