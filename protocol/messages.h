#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "jit/records.h"

/// What the agent and its clients say to each other, in the records of jit/records.h.
///
/// A client sends `request` records, and the agent answers each with one `done` or one `error`. After
/// `subscribe` it also sends the records of the topics, until the connection is closed.
/// docs/agent.md has the fields of each record.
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
};

enum class Topic : uint8_t { code, threads, gc, classes, compilations, allocations, locks, exceptions };

constexpr Topic all_topics[] = {Topic::code,         Topic::threads,     Topic::gc,    Topic::classes,
                                Topic::compilations, Topic::allocations, Topic::locks, Topic::exceptions};
constexpr size_t topic_count = std::size(all_topics);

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
    /// The mean number of bytes between two sampled allocations.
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
};

std::string encode_request(const AgentRequest& request);
/// Nothing for another version's request.
std::optional<AgentRequest> decode_request(Record record);

struct GcPause {
    std::chrono::nanoseconds start{};
    std::chrono::nanoseconds length{};

    bool operator==(const GcPause&) const = default;
};

/// An allocation, a wait for a monitor or a throw.
struct StackSample {
    struct Call {
        /// The id of a `stack_method` that was sent before.
        uint64_t method = 0;
        uint32_t bytecode_index = 0;
    };

    std::chrono::nanoseconds time{};
    /// Not 0 if a `release` may follow.
    uint64_t id = 0;
    uint32_t tid = 0;
    std::string thread_name;
    /// Of the object, the monitor or the exception.
    std::string class_signature;
    /// For an allocation: the object's size, and the interval at which it was sampled.
    uint64_t size = 0;
    uint32_t interval = 0;
    bool is_cut = false;
    /// Innermost first.
    std::vector<Call> calls;
};

std::string encode_sample(const StackSample& sample);
std::optional<StackSample> decode_sample(FieldReader fields);

}  // namespace perf_java
