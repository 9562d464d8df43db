#pragma once

#include <functional>
#include <memory>
#include <set>

#include "agent/events/calls/call_meter.h"
#include "agent/events/calls/lasting_loops.h"

namespace perf_java::agent {

/// One client's recording of calls, for the agent's thread. The classes are put back when it goes.
class CallJob {
public:
    using Send = std::function<void(const AgentMessage&)>;

    explicit CallJob(JNIEnv* jni) : jni_{jni} {}
    CallJob(const CallJob&) = delete;
    CallJob& operator=(const CallJob&) = delete;
    ~CallJob();

    /// Adds the number of methods and of classes to the answer.
    Outcome start(const AgentRequest& request, Answer& answer);
    /// Call it at each tick. While the client is behind, the counts stay in their tables.
    void keep_up(bool client_is_behind, const Send& send);
    void report(Reading reading, const Send& send);
    /// Adds the classes that the JVM would not put back to the answer.
    void restore(Answer& answer);
    /// For the JVM's exit.
    void leave_classes() { must_restore_ = false; }

private:
    /// Those that are not in `seen`, to which it adds them.
    Outcome instrument_loaded_classes(std::set<ClassKey>& seen);
    Failure no_match();

    JNIEnv* jni_;
    /// Null unless this is the job that has the meter.
    std::shared_ptr<Instrumenter> instrumenter_;
    /// Until the first whole reading.
    std::optional<LastingLoops> lasting_loops_;
    bool must_restore_ = true;
    Time next_report_{};
};

}  // namespace perf_java::agent
