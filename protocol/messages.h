#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "jit/method.h"
#include "jit/records.h"

/// What the agent and its clients say to each other, in the records of jit/records.h.
///
/// A client sends `request` records, and the agent answers each with one `done` or one `error`. After
/// `subscribe` it also sends the records of the topics, until the connection is closed.
/// docs/agent.md has the texts of each answer, and messages.cpp the order of the fields.
namespace perf_java {

constexpr uint64_t protocol_version = 1;

/// What `Agent_OnAttach` returns, and what an error carries.
enum class AgentStatus : uint8_t {
    ok = 0,
    bad_option = 1,
    not_live = 2,
    cannot_connect = 3,
    refused = 4,
    cannot_write = 5,
    other_follows = 6,
    timed_out = 7,
    /// Only for a load with `no_new_jvmti_word`.
    has_no_jvmti = 8,
};

/// Stands in an error's fix for the place where the agent is installed, which only the client knows.
constexpr std::string_view agent_path_mark = "/PATH/TO/libperfmap.so";

enum class Verb : uint8_t {
    /// Send the map's text.
    map,
    /// Write the map's file.
    write_map,
    follow,
    unfollow,
    subscribe,
    /// Send all that is pending.
    sync,
    /// The same, after a forced collection.
    collect,
    /// The agent sends this to its own thread.
    jvm_exit,
    /// Send a descriptor from which the JVM's memory can be read.
    lend_memory,
    /// Serve the socket that comes with this request as one more client. It has no answer.
    branch,
    /// Sample every thread with a timer, into the SnapshotRing that comes with this request.
    sample,
    /// Send the text of /proc/self/task/TID/syscall, for the TID in `options`.
    locate_thread,
    /// Retransform the classes whose signatures are the lines of `options`, with no change of ours.
    retransform,
    /// Sample the calls of malloc and mmap, into the SnapshotRing and AllocationBoard that come with this
    /// request.
    sample_native_memory,
    /// Subscribe, and instrument the methods that the pattern in `options` matches. The answer has the number
    /// of methods and of classes.
    instrument,
    /// Send all that is pending, and put the original classes back.
    restore,
};

/// At the start of the options of a load: this very library is to serve, and not an earlier copy in the JVM.
constexpr std::string_view own_copy_option = "itself,";

/// Among the options of a load, for the sake of virtual threads, which a JVM's first JVMTI environment slows
/// for good. An earlier release ignores both words, and makes an environment.
///
/// The connection will ask for nothing that `needs_jvmti`. At the JVM's start, the first request has this as
/// its options instead.
constexpr std::string_view no_jvmti_word = "no_jvmti";
/// The load is to fail unless the agent has its environment already.
constexpr std::string_view no_new_jvmti_word = "no_new_jvmti";

/// The answer to `locate_thread` for the thread that answers, which is never blocked when it is asked.
constexpr std::string_view the_agent_itself = "agent";

enum class Topic : uint8_t {
    code,
    threads,
    gc,
    classes,
    compilations,
    allocations,
    locks,
    exceptions,
    calls
};

constexpr size_t topic_count = static_cast<size_t>(Topic::calls) + 1;

struct Topics {
    uint32_t bits = 0;

    Topics() = default;
    Topics(std::initializer_list<Topic> topics) {
        for (const Topic topic : topics) {
            add(topic);
        }
    }

    void add(Topic topic) { bits |= 1U << static_cast<int>(topic); }
    bool has(Topic topic) const { return (bits >> static_cast<int>(topic) & 1) != 0; }
};

constexpr uint32_t default_allocation_interval = 512 << 10;

struct AgentRequest {
    Verb verb = Verb::sync;
    /// As in jit/map_options.h.
    std::string options;
    Topics topics;
    /// The mean number of bytes between two sampled allocations. For `sample`, nanoseconds of a thread's
    /// time.
    uint32_t interval = default_allocation_interval;
    /// Say when a sampled object is freed, and force a collection when the JVM exits.
    bool live = false;
    /// Keep an exiting JVM waiting until the connection is closed.
    bool hold_at_exit = false;
    /// For `follow` at the JVM's start: the journal begins at this earlier time, before any code ran.
    std::chrono::nanoseconds since{};
    /// Let the agent lengthen the interval while the program allocates fast.
    bool may_thin = false;
    /// For `map`: the agent may send the code as `load` records while it finds it, and then no text.
    bool takes_loads = false;
    /// For the topic of code: leave out the code that is there already.
    bool only_new_code = false;
    /// For `instrument`: refuse a pattern that matches nothing yet.
    bool must_match = false;
    /// For `instrument`: send each call that takes this long, unless it is 0.
    std::chrono::nanoseconds slower_than{};
    /// For `instrument`, unless it is 0: take every method, keep so many frames of a context, and no latency.
    uint32_t call_depth = 0;

    bool needs_jvmti() const {
        return verb == Verb::map || verb == Verb::write_map || verb == Verb::follow ||
               verb == Verb::retransform || verb == Verb::instrument || topics.bits != 0;
    }
};

std::string encode_request(const AgentRequest& request);
/// Nothing for another version's request.
std::optional<AgentRequest> decode_request(Record record);

struct AgentFailure {
    AgentStatus status = AgentStatus::refused;
    std::string cause;
    std::string fix;
};

struct Answer {
    std::vector<std::string> texts;
};

/// All that happened before this time has been sent.
struct Tick {
    std::chrono::nanoseconds time{};
};

struct Dropped {
    Topic topic = Topic::code;
    uint64_t count = 0;
    /// A sentence about a whole kind of events that this JVM does not show.
    std::optional<std::string> warning;
};

struct JvmExit : Tick {};

/// A thread's name now. Its id is the one that the JVM sees.
struct ThreadName {
    std::chrono::nanoseconds time{};
    int32_t tid = 0;
    std::string name;
};
struct ThreadStart : ThreadName {};
struct ThreadEnd : ThreadName {};

struct GcPause {
    std::chrono::nanoseconds start{};
    std::chrono::nanoseconds length{};

    bool operator==(const GcPause&) const = default;
};

struct ClassLoad {
    std::chrono::nanoseconds time{};
    int32_t tid = 0;
    std::string class_signature;
};

struct Compilation {
    std::chrono::nanoseconds time{};
    uint64_t address = 0;
    uint32_t size = 0;
    std::string class_signature;
    std::string name;
    std::string signature;
    uint64_t inlined_count = 0;
};

/// Describes a method before the first sample that has it.
struct StackMethod {
    uint64_t id = 0;
    Method method;
    /// Each bytecode index at which a line begins, with that line.
    std::vector<std::pair<uint32_t, uint32_t>> lines;
};
struct ForgetStackMethods {};

/// Calls of one method in one context. Times are in nanoseconds.
struct CallTotals {
    /// From 1, in the order in which CallContexts have told of them.
    uint32_t context = 0;
    uint64_t calls = 0;
    uint64_t self_time = 0;
    /// Without the calls that were inside another of the same method.
    uint64_t total_time = 0;
    uint64_t latency = 0;
    /// 0 if they were not timed.
    uint64_t longest = 0;
};

/// One call that is sent with its stack, and so is in no CallCounts. With a count of 0, the sample is the
/// whole stack of a thread that has open calls.
struct TimedCall {
    static constexpr uint32_t certain_odds = 16;

    CallTotals totals;
    /// Its chance of being sent was `certain_odds` in this many.
    uint32_t odds = 0;
    bool is_slow = false;
    /// The sample's `calls` are the callers of its method.
    bool has_stack = false;
};

/// An allocation, a wait for a monitor, a throw, or the end of a call.
struct StackSample {
    struct Call {
        /// The id of a StackMethod that was sent before.
        uint64_t method = 0;
        uint32_t bytecode_index = 0;
    };

    std::chrono::nanoseconds time{};
    /// Not 0 if a Release may follow.
    uint64_t id = 0;
    int32_t tid = 0;
    std::string thread_name;
    /// Of the object, the monitor or the exception.
    std::string class_signature;
    /// For an allocation: the object's size, and the interval at which it was sampled. Without a class, it
    /// has the bytes that the thread allocated and the agent could not sample.
    uint64_t size = 0;
    uint32_t interval = 0;
    bool is_cut = false;
    /// Innermost first.
    std::vector<Call> calls;
    /// Java's id of a virtual thread, or 0. `tid` is then its carrier's.
    std::optional<int64_t> virtual_id;
    /// For a wait: how many it stands for, or 0 for itself alone.
    std::optional<uint32_t> weight;
    /// The thread woke at `time`, did not get the lock, and waits on.
    std::optional<bool> resumes_wait;
    std::optional<TimedCall> timed_call;
};

/// A sample's wait has ended, or its object was freed.
struct Release {
    std::chrono::nanoseconds time{};
    uint64_t id = 0;
};

/// A collection that began at this time has freed all that was garbage then.
struct Collected : Tick {};

/// The next instrumented methods. They count from 1.
struct CallMethods {
    std::vector<Method> methods;
};

/// The next contexts, each as its caller's context or 0, and its method. A sample may come before its
/// context.
struct CallContexts {
    std::vector<std::pair<uint32_t, uint32_t>> contexts;
};

/// The calls that a thread has ended between two times. A row's calls are of one `latency_class`.
struct CallCounts {
    static constexpr int64_t any_virtual_thread = INT64_MAX;

    std::chrono::nanoseconds since{};
    std::chrono::nanoseconds time{};
    int32_t tid = 0;
    std::string thread_name;
    /// Java's id of a virtual thread, `any_virtual_thread`, or 0.
    int64_t virtual_id = 0;
    /// They have not returned by `time`. They are sent again for each `sync`.
    bool are_open = false;
    /// The rows have a method's number in place of a context, and are of no thread.
    bool are_by_method = false;
    std::vector<CallTotals> rows;
};

/// The pattern matches it, and it is not instrumented. Without a name it stands for its whole class.
struct LeftAlone {
    Method method;
    /// Completes "It is left alone, since".
    std::string reason;
};

/// A record that lacks a field, or has one out of range.
struct DamagedRecord {
    RecordType type{};
};

/// What the agent says, in the order of RecordType from `error` on. A plain Record is one of code, which
/// CodeDecoder takes, or of a type that only a later release knows.
using AgentMessage =
    std::variant<AgentFailure, Answer, Tick, Dropped, JvmExit, ThreadName, ThreadStart, ThreadEnd, GcPause,
                 ClassLoad, Compilation, StackMethod, ForgetStackMethods, StackSample, Release, Collected,
                 CallMethods, CallContexts, CallCounts, LeftAlone, DamagedRecord, Record>;

/// The whole record. Empty for the last two kinds.
std::string encode_message(const AgentMessage& message);
/// Trusts nothing in the record. Only a Method's texts go through `clean_name`.
AgentMessage decode_message(Record record);

}  // namespace perf_java
