#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "attach/find/jvm.h"
#include "attach/load/agent_listener.h"
#include "record/held_command.h"
#include "record/recorder_group.h"
#include "record/samplers/samplers.h"

namespace perf_java {

/// Runs a command, and records it and every process that it starts, from their first instructions.
///
/// By default its JVMs load nothing, and get two flags through JAVA_TOOL_OPTIONS. With --agent, for the
/// agent's events or for timers, they load the agent that way. It holds a JVM's exit until its samples are
/// named.
class CommandRecording {
public:
    CommandRecording(const std::vector<std::string>& command, const RecordPlan& plan);

    /// Lets the command run. Throws, and runs nothing, if the recording cannot start.
    void start(const RecordPlan& plan);

    RecorderGroup& recorders() { return *recorders_; }
    /// The command's pid and name.
    const Jvm& subject() const { return subject_; }

    /// Ends what is left of the recording, and gives the command's exit status once it has ended too.
    int wait();

private:
    class AgentsRecorder;

    bool follows_code(const RecordOptions& options);
    std::string prepare_events(const RecordPlan& plan);
    std::unique_ptr<Recorder> start_event(const RecordOptions& options);
    std::unique_ptr<Recorder> record_with_sampler(RecordOptions options,
                                                  const std::shared_ptr<AgentListener>& listener);

    bool has_several_events_;
    std::unique_ptr<SamplerChoices> samplers_ = std::make_unique<SamplerChoices>(true);
    /// For each event that needs the agent, until its recorder takes it. A JVM reports to each.
    std::map<std::string, std::shared_ptr<AgentListener>> listeners_;
    HeldCommand command_;
    Jvm subject_;
    std::unique_ptr<RecorderGroup> recorders_;
};

}  // namespace perf_java
