#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "agent/core/system.h"
#include "jit/code_records.h"

namespace perf_java::agent {

/// A load, or an unload of the code at `code.start`.
struct CodeEvent {
    Time time{};
    bool is_load = true;
    Code code;
    /// The instructions, while a jitdump is being written.
    std::string bytes;

    void encode(CodeEncoder& encoder, std::string& stream) const {
        is_load ? encoder.load(time, code, stream) : CodeEncoder::unload(time, code.start, stream);
    }
};

/// A `stack_method` record.
struct MethodRecord {
    uint64_t id = 0;
    std::string record;
};

struct Mail {
    std::string records;
    std::vector<CodeEvent> code;
    uint64_t dropped = 0;
};

/// Carries events from callbacks to the agent's thread. It is bounded: under a flood it drops and counts.
///
/// Its lock is held only to copy bytes, never across a call to the JVM or the kernel. So even a GC callback
/// may post, while every Java thread stands still.
class Mailbox {
public:
    void open();
    /// Frees all, and ignores what is posted from now on.
    void close();

    void post(const AgentMessage& message);
    /// For a record whose loss would falsify one that was taken, such as the end of a wait.
    void post_always(const AgentMessage& message);
    void post(CodeEvent event);
    void count_dropped();

    /// Posts `methods`, then the sample's record, provided that the subscribers then know all its methods.
    /// Otherwise it posts nothing, and lists in `missing` those to describe before the next try.
    bool post_sample(const StackSample& sample, std::string_view record,
                     const std::vector<MethodRecord>& methods, std::vector<uint64_t>& missing);

    /// With `for_newcomer`, later samples describe their methods again.
    Mail take(bool for_newcomer);

private:
    /// Takes that room, or counts a drop.
    bool has_room(size_t size);

    std::mutex mutex_;
    bool is_open_ = false;
    Mail mail_;
    size_t size_ = 0;
    std::unordered_set<uint64_t> sent_methods_;
};

}  // namespace perf_java::agent
