// A thread waits for a lock in one of three ways, and each has its own witness:
//
//   for a monitor                                          JVMTI's events
//   for a synchronizer, keeping its native thread          the hook in Unsafe.park
//   for a synchronizer, as a virtual thread that unmounts  HotSpot's events for switches

#include "agent/events/earlier_waits.h"
#include "agent/events/lock_waits.h"
#include "agent/events/park_hook.h"
#include "agent/events/stack_samples.h"
#include "agent/events/synchronizers.h"
#include "agent/events/virtual_switches.h"
#include "protocol/lock_names.h"

namespace perf_java::agent {
namespace {

class LockEvents final : public EventSource {
public:
    // The end is turned on first, so that no start lacks it.
    LockEvents()
        : EventSource{{Topic::locks},
                      "events of monitors",
                      {.can_generate_monitor_events = 1},
                      {JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, JVMTI_EVENT_MONITOR_CONTENDED_ENTER}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.MonitorContendedEnter = guarded<Topic::locks, on_monitor_wait>;
        callbacks.MonitorContendedEntered = guarded<Topic::locks, on_monitor_entered>;
        install_park_callbacks(callbacks);
    }

    void welcome(JNIEnv* jni) override {
        static constexpr ParkWatcher parks{guarded<Topic::locks, before_park>,
                                           guarded<Topic::locks, after_park>};
        static constexpr SwitchWatcher switches{guarded<Topic::locks, before_unmount>,
                                                guarded<Topic::locks, after_mount>};
        if (!synchronizers_.look_up(jni) || !hook_park(jni, parks)) {
            warn(
                "This JVM does not show waits for the locks of java.util.concurrent, so only monitors count. "
                "-e wall shows the others.");
        } else if (!watch_switches(switches)) {
            warn(
                "This JVM does not show the waits of virtual threads for the locks of java.util.concurrent. "
                "-e wall shows those.");
        }
        earlier_waits_.find(jni);
    }

    void refresh(JNIEnv* jni) override {
        earlier_waits_.look_again(jni);
        waits_.post_lasting_waits(jni);
    }

private:
    static LockEvents& self() { return static_cast<LockEvents&>(source_of(Topic::locks)); }

    static void on_monitor_wait(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread, jobject monitor) {
        const WaitEvent event{WaitEvent::Kind::monitor, thread, now()};
        self().waits_.begin(jni, event, signature_of_object(jni, monitor));
    }

    static void on_monitor_entered(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread, jobject /*monitor*/) {
        self().waits_.end(jni, {WaitEvent::Kind::monitor, thread, now()});
    }

    static void before_park(JNIEnv* jni, Park* park) {
        if (jthread thread = nullptr; jvmti->GetCurrentThread(&thread) == JVMTI_ERROR_NONE) {
            *park = self().begin_if_lock(jni, thread);
        }
    }

    static void after_park(JNIEnv* jni, const Park* park) {
        self().waits_.end(jni, self().event_of(jni, *park));
    }

    static void before_unmount(JNIEnv* jni, jthread thread) { self().begin_if_lock(jni, thread); }

    static void after_mount(JNIEnv* jni, jthread thread) {
        if (const Park park{thread, self().synchronizers_.blocker_of(jni, thread)}; park.blocker != nullptr) {
            after_park(jni, &park);
        }
    }

    Park begin_if_lock(JNIEnv* jni, jthread thread) {
        const Park park{thread, synchronizers_.blocker_of(jni, thread)};
        std::optional<std::string> lock = park.blocker != nullptr
                                              ? lock_of_synchronizer(signature_of_object(jni, park.blocker))
                                              : std::nullopt;
        if (!lock) {
            return {};
        }
        waits_.begin(jni, event_of(jni, park), std::move(*lock));
        return park;
    }

    WaitEvent event_of(JNIEnv* jni, const Park& park) const {
        return {WaitEvent::Kind::park, park.thread, now(),
                synchronizers_.ticket_of(jni, park.blocker, park.thread)};
    }

    void warn(const char* text) { mailbox.post_always(Dropped{.topic = Topic::locks, .warning = text}); }

    void set_up() override { waits_.open(); }

    void clean_up(JNIEnv* jni) override {
        unhook_park(jni);
        unwatch_switches();
        earlier_waits_.forget(jni);
        waits_.close(jni);
    }

    Synchronizers synchronizers_;
    LockWaits waits_{mailbox};
    EarlierWaits earlier_waits_{waits_, synchronizers_};
};

[[maybe_unused]] const LockEvents& lock_source = immortal<LockEvents>();

}  // namespace
}  // namespace perf_java::agent
