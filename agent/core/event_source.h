#pragma once

#include <atomic>
#include <span>
#include <string_view>
#include <vector>

#include "agent/core/guard.h"
#include "agent/core/java.h"
#include "agent/core/mailbox.h"

namespace perf_java::agent {

/// What the subscribers of a topic want, taken together.
struct Demand {
    uint32_t interval = default_allocation_interval;
    bool live = false;
    bool may_thin = false;
};

/// One kind of JVMTI event. It holds its capability only while it is on.
///
/// The agent's thread calls these functions. The callbacks run on the JVM's threads, even a little after
/// `turn_off`, and hand their findings to a mailbox.
class EventSource {
public:
    /// Making a source adds it to the agent, under its topics. `what` completes "The JVM refused".
    EventSource(std::vector<Topic> topics, std::string_view what, const jvmtiCapabilities& capabilities,
                std::vector<jvmtiEvent> events);
    virtual ~EventSource() = default;

    /// Each callback that allocates must go through `guarded`.
    virtual void install(jvmtiEventCallbacks& callbacks) = 0;

    /// A source that must be on for as long as this one is. `turn_on` begins with it.
    virtual EventSource* prerequisite() const { return nullptr; }

    /// Both do nothing if it is so already.
    Outcome turn_on();
    void turn_off(JNIEnv* jni);
    bool is_on() const { return is_on_; }

    /// Called when the subscribers have changed.
    virtual void adjust(const Demand& /*demand*/) {}
    /// Called before the mailbox is emptied for a new subscriber.
    virtual void welcome(JNIEnv* /*jni*/) {}
    /// Called about once a second, and before the answer to `sync`.
    virtual void refresh(JNIEnv* /*jni*/) {}
    /// Called for `collect`, and at the JVM's exit.
    virtual void collect(JNIEnv* /*jni*/, bool /*is_exiting*/) {}

    const std::vector<Topic> topics;
    Mailbox mailbox;
    /// A callback was abandoned, so events are missing. Later ones return at once, until the next `turn_on`.
    std::atomic<bool> has_failed{false};

protected:
    virtual Failure explain_missing_capability(jvmtiError error) const { return refusal(what_, error); }
    virtual void set_up() {}
    /// For `set_up`.
    void leave_out(jvmtiEvent event) { std::erase(events_, event); }
    virtual void clean_up(JNIEnv* /*jni*/) {}

private:
    void release();

    std::string_view what_;
    jvmtiCapabilities capabilities_;
    std::vector<jvmtiEvent> events_;
    bool is_on_ = false;
};

EventSource& source_of(Topic topic);
/// In the order of their topics, in which a source comes before its prerequisite.
std::span<EventSource* const> event_sources();

/// `callback` as a guarded step, whose failure ends the jobs of `topic`.
template <Topic topic, auto callback, typename... Arguments>
void JNICALL guarded(Arguments... arguments) {
    if (EventSource& source = source_of(topic);
        !source.has_failed && !run_guarded([&] { callback(arguments...); })) {
        source.has_failed = true;
    }
}

/// HotSpot grants exception events later only if some agent asked for them at start-up. Call it there.
void reserve_exception_events();

}  // namespace perf_java::agent
