#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "attach/find/jvm.h"
#include "attach/load/agent_listener.h"
#include "record/held_command.h"
#include "record/recorder.h"
#include "record/samplers/samplers.h"

namespace perf_java {

/// Runs a command, and records it and every process that it starts, from their first instructions.
///
/// By default its JVMs load nothing, and get two flags through JAVA_TOOL_OPTIONS. With --agent, for the
/// agent's events or for timers, they load the agent that way. It holds a JVM's exit until its samples are
/// named.
class CommandRecording {
public:
    CommandRecording(const std::vector<std::string>& command, const RecordOptions& options);

    /// Lets the command run. Throws, and runs nothing, if the recording cannot start.
    void start(const RecordOptions& options);

    Recorder& recorder() { return *recorder_; }
    /// The command's pid and name.
    const Jvm& subject() const { return subject_; }

    /// Ends what is left of the recording, and gives the command's exit status once it has ended too.
    int wait();

private:
    class AgentsRecorder;

    std::unique_ptr<Recorder> record_with_sampler(RecordOptions options);
    /// Null for an event of the agent's.
    std::unique_ptr<SamplerChoice> samplers_;
    std::unique_ptr<AgentListener> listener_;
    HeldCommand command_;
    Jvm subject_;
    std::unique_ptr<Recorder> recorder_;
};

}  // namespace perf_java
