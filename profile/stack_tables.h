#pragma once

#include <tsl/robin_map.h>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "jit/method.h"
#include "profile/frame.h"
#include "profile/id_index.h"
#include "profile/text_index.h"

namespace perf_java {

/// The root of a stack that does not reach its thread's root.
constexpr std::string_view truncated_frame_name = "[truncated]";
/// The only frame of what a process did and its sampler did not see.
constexpr std::string_view unsampled_frame_name = "[unsampled]";

/// Where a virtual thread's frozen frames could not be read.
constexpr std::string_view heap_gap_frame_name = "[frames in the heap]";
/// Where native frames may have been passed over, since their code has no unwind tables.
constexpr std::string_view native_gap_frame_name = "[native frames]";
/// Where the frames between two instrumented methods, or above the first, were in no sampled stack.
constexpr std::string_view unknown_callers_frame_name = "[callers not sampled]";
/// Between a carrier's frames and those of a virtual thread that keeps it waiting.
constexpr std::string_view pinned_frame_name = "[pinned]";
/// Code of methods that were inlined with no record. Its descriptor lists the candidates.
constexpr std::string_view inlined_code_frame_name = "[inlined code]";

/// A stack is its leaf and the stack of the callers. `parent` is always a smaller id than the stack's own.
struct StackNode {
    StackId parent = empty_stack;
    FrameId frame = 0;
};

struct Thread {
    /// -1 when unknown.
    int32_t pid = -1;
    /// The kernel's id or, for a virtual thread, Java's.
    int64_t tid = -1;
    TextId name = empty_text;
    bool is_virtual = false;

    bool operator==(const Thread&) const = default;
};

/// For robin_map, which takes a hash's low bits, so they must depend on all of the key.
struct IdHash {
    size_t operator()(uint64_t key) const {
        const __uint128_t product = __uint128_t{key} * 0x9e3779b97f4a7c15;
        return static_cast<size_t>(product >> 64) ^ static_cast<size_t>(product);
    }
    size_t operator()(std::pair<uint64_t, uint64_t> key) const {
        return (*this)((*this)(key.first) + key.second);
    }
};

inline uint64_t pack_ids(uint32_t high, uint32_t low) {
    return uint64_t{high} << 32 | low;
}

/// The texts, frames, stacks and threads that samples refer to, each stored once.
///
/// A copy shares the tables, which only grow, so an id means the same in every copy. Texts are any bytes; a
/// writer makes them safe for its format. Thread 0 is the unknown thread.
class StackTables {
public:
    StackTables();

    TextId intern(std::string_view text) { return tables_->texts.intern(text).id; }
    FrameId intern(const Frame& frame);
    FrameId intern_frame(std::string_view name, FrameKind kind) { return intern(Frame{intern(name), kind}); }
    /// `frame` with the method's class, name, descriptor, file and first line.
    FrameId intern(const Method& method, Frame frame);
    ThreadId intern(const Thread& thread);
    /// The stack in which `callers` calls `leaf`. One thread may do this while another interns.
    StackId push(StackId callers, FrameId leaf) {
        const LastCallee& last = tables_->last_callees[callers];
        return last.frame == leaf ? last.stack : push_other(callers, leaf);
    }
    /// Frames that get the same name stay apart here, and a writer adds them up.
    void rename(FrameId id, std::string_view name) { tables_->frames[id].name = intern(name); }

    /// Views stay valid for as long as any copy lives.
    std::string_view text(TextId id) const { return tables_->texts.text(id); }
    std::string_view name(FrameId id) const { return text(tables_->frames[id].name); }
    Method method_of(const Frame& frame) const;
    std::span<const std::string_view> texts() const { return tables_->texts.texts(); }
    std::span<const Frame> frames() const { return tables_->frames; }
    std::span<const StackNode> stacks() const { return tables_->stacks; }
    std::span<const Thread> threads() const { return tables_->threads; }
    /// Root first.
    std::vector<FrameId> frames_of(StackId stack) const;

private:
    struct EntryHash {
        size_t operator()(const Frame& frame) const;
        size_t operator()(const Thread& thread) const;
    };
    /// Most stacks have one callee, and the rest mostly have the same one as last time. So each remembers its
    /// last, and only the callees of stacks that fork are in `stack_ids`, which would not fit the cache
    /// otherwise.
    struct LastCallee {
        static constexpr FrameId none = INT32_MAX;

        FrameId frame : 31 = none;
        bool has_forked : 1 = false;
        StackId stack = empty_stack;
    };
    struct Tables {
        TextIndex texts;
        std::vector<Frame> frames;
        tsl::robin_map<Frame, FrameId, EntryHash> frame_ids;
        std::vector<Thread> threads;
        tsl::robin_map<Thread, ThreadId, EntryHash> thread_ids;
        /// The thread that pushes writes to cache lines of its own.
        alignas(64) std::vector<StackNode> stacks{1};
        std::vector<LastCallee> last_callees{1};
        IdIndex stack_ids;
    };

    StackId push_other(StackId callers, FrameId leaf);

    std::shared_ptr<Tables> tables_;
};

}  // namespace perf_java
