#pragma once

#include <array>
#include <mutex>
#include <unordered_map>

#include "agent/core/java.h"
#include "agent/core/mailbox.h"
#include "agent/events/wait_thinning.h"

namespace perf_java::agent {

/// One thread's wait for a lock, as it begins or ends.
struct WaitEvent {
    enum class Kind : uint8_t { monitor, park };

    Kind kind = Kind::monitor;
    jthread thread = nullptr;
    Time time{};
    /// As from `Synchronizers::ticket_of`.
    uint32_t ticket = 0;
};

/// The waits that are under way. It posts a sample for each that is kept, and a release at its end.
///
/// A thread usually takes its stack before it waits, which adds nothing to the time for which the lock is
/// held, and lets a client count a wait that never ends. In a flood the choice depends on the wait's length,
/// so it is put off until the end. The agent's thread then takes the stacks of those that last.
class LockWaits {
public:
    explicit LockWaits(Mailbox& mailbox) : mailbox_{mailbox} {}

    /// These two run on the waiting thread. An end without a beginning is ignored.
    void begin(JNIEnv* jni, const WaitEvent& event, std::string lock_signature);
    void end(JNIEnv* jni, const WaitEvent& event);

    /// The rest is for the agent's thread.
    void open();
    /// Frees all, and ignores the waits from now on.
    void close(JNIEnv* jni);
    void post_lasting_waits(JNIEnv* jni);
    /// Decides, and posts, the waits that began before this time.
    void post_waits_from_before(JNIEnv* jni, Time time);

    /// Takes up a thread that was just seen to wait, from now on. A wait that has been decided already is cut
    /// here, so that a new subscriber gets its rest.
    void adopt(int64_t java_id, int32_t tid, WaitEvent::Kind kind, std::string lock_signature);
    /// Says when the thread was seen to wait, or that it does not. False if it has no adopted wait any more.
    bool note_look(JNIEnv* jni, int64_t java_id, std::optional<Time> seen_waiting);

private:
    struct Wait {
        enum class Stage : uint8_t { undecided, posted, passed_over };

        WaitEvent::Kind kind{};
        Stage stage = Stage::undecided;
        bool is_resumed = false;
        bool was_looked_at = false;
        Time start{};
        /// Only an adopted wait has it.
        std::optional<Time> last_seen;
        int32_t tid = 0;
        /// Of its sample.
        uint64_t id = 0;
        std::string lock_signature;
        /// For a virtual thread that is undecided, since JVMTI lists only the others.
        jweak thread = nullptr;
    };

    /// The end of a thread's last park.
    struct Waking {
        uint32_t ticket = 0;
        Time time{};
    };

    /// The threads are spread over these by Java's id, so that they seldom meet.
    struct Shard {
        std::mutex mutex;
        std::unordered_map<int64_t, Wait> waits;
        /// A cache, since nothing tells of a thread's end. Empty while the shard is closed.
        std::vector<Waking> wakings;
        uint64_t turns = 0;

        Waking& waking_of(int64_t java_id) {
            return wakings[uint64_t(java_id) / shard_count % wakings.size()];
        }
    };

    /// A copy of an undecided wait, which owns `wait.thread`.
    struct Lasting {
        int64_t java_id = 0;
        Wait wait;
        /// A local reference.
        jthread thread = nullptr;
    };

    static constexpr size_t shard_count = 64;

    Shard& shard_of(int64_t java_id) { return shards_[uint64_t(java_id) % shard_count]; }
    static StackSample sample_of(const Wait& wait, uint32_t weight);
    /// Posts the calling thread's stack, and decides the wait's stage.
    void post_own(JNIEnv* jni, jthread thread, Wait& wait, uint32_t weight);
    /// Frees what the wait holds, and posts its release if it has a sample.
    void let_go(JNIEnv* jni, const Wait& wait, Time time);

    std::vector<Lasting> take_lasting_waits(Time begun_before);
    static void find_threads(JNIEnv* jni, std::span<Lasting> waits);
    void post_stacks(JNIEnv* jni, std::span<const Lasting> waits, uint32_t weight);
    /// False if that wait has ended meanwhile.
    bool decide(const Lasting& lasting, Wait::Stage stage, uint64_t id);

    Mailbox& mailbox_;
    std::array<Shard, shard_count> shards_;
    std::mutex thinning_mutex_;
    WaitThinning thinning_;
};

}  // namespace perf_java::agent
