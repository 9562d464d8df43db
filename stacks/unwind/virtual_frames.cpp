// The part of a walk that concerns virtual threads.
//
// One that yields has its frames copied to chunks in the heap. When it goes on, only the newest few come
// back, and the oldest of those returns to a barrier that fetches the next
// (runtime/continuationFreezeThaw.cpp). So its whole stack is the frames down to the barrier, those of its
// chunks, and then its carrier's.

#include <algorithm>

#include "stacks/unwind/walker.h"

namespace perf_java::unwind {

namespace {

constexpr std::string_view continuation_signature = "Ljdk/internal/vm/Continuation;";

}  // namespace

bool Walker::is_method(const UnwoundFrame& frame, std::string_view holder, std::string_view name) const {
    const Method& method = code_map_.frame(frame.id).method;
    return method.name == name && method.class_signature == holder;
}

bool Walker::runs_continuation(const Cursor& frame) {
    UnwoundStack found;
    if (!frame.is_barrier) {
        add_frames(frame, found);
    }
    return !found.frames.empty() && is_method(found.frames.front(), continuation_signature, "run");
}

/// A virtual thread's oldest frame has saved the frame pointer of Continuation.enterSpecial, whose caller is
/// on the carrier's stack (gen_continuation_enter in HotSpot's cpu/*/sharedRuntime_*.cpp).
Step Walker::from_barrier(const Cursor& frame, Cursor& caller) {
    constexpr uint64_t longest_entry = 512;
    // The entry has stale words, which may be whole frames of an earlier call at the same depth.
    const auto leads_to_carrier = [&](uint64_t fp) {
        return guess(frame, by_fp(fp), caller) && runs_continuation(caller);
    };
    if (leads_to_carrier(frame.fp)) {
        return Step::found;
    }
    for (uint64_t fp = frame.sp; fp < frame.sp + longest_entry; fp += 8) {
        if (leads_to_carrier(fp)) {
            return Step::found;
        }
    }
    return Step::lost;
}

void Walker::walk_chunks(std::span<const std::string> chunks, UnwoundStack& stack) {
    const size_t first = stack.frames.size();
    for (const std::string& chunk : chunks) {
        if (const size_t whole = stack.frames.size(); !walk_chunk(chunk, stack.frames)) {
            stack.frames.resize(whole);
            break;
        }
    }
    if (stack.frames.size() == first || !is_method(stack.frames.back(), continuation_signature, "enter")) {
        stack.frames.push_back({{}, code_map_.label(heap_gap_frame_name)});
    }
}

void Walker::add_frozen_frames(const Cursor& barrier, UnwoundStack& stack) {
    // The chunks are those of the innermost continuation.
    const size_t on_stack = stack.frames.size();
    walk_chunks(stack.virtual_frames == 0 ? stack_.chunks() : std::span<const std::string>{}, stack);

    // At the end of a yield, the frames on the stack have been copied into the heap already. The newest frame
    // there has then called no Java code, and so cannot be a caller of theirs.
    const auto is_copied = [&](const UnwoundFrame& frame) {
        return frame.id != native_frame && code_map_.frame(frame.id).bytecode_index >= 0;
    };
    const auto newest = std::ranges::find_if(stack.frames, is_copied);
    const auto frozen =
        std::find_if(stack.frames.begin() + ptrdiff_t(on_stack), stack.frames.end(), is_copied);
    if (newest != stack.frames.begin() && frozen != stack.frames.end() && newest < frozen &&
        newest->id == frozen->id) {
        stack.frames.resize(on_stack);
        walk_chunks({}, stack);
    }
    // The barrier stands where this would return to.
    stack.frames.push_back(
        {barrier.address(),
         code_map_.intern({FrameKind::compiled,
                           {std::string{continuation_signature}, "enterSpecial",
                            "(Ljdk/internal/vm/Continuation;ZZ)V", "Continuation.java"}})});
}

/// `caller` is that of the last of the frames. The ContinuationEntry lies just below the two words that link
/// them, and has its Continuation among its first three (runtime/continuationEntry.hpp).
void Walker::find_virtual_frames(const Cursor& caller, UnwoundStack& stack) const {
    constexpr uint64_t entry_and_link_bytes = 64 + 16;
    if (stack.virtual_frames == 0 && is_method(stack.frames.back(), continuation_signature, "enterSpecial")) {
        stack.virtual_frames = stack.frames.size();
        for (size_t index = 0; index < stack.entry_words.size(); ++index) {
            stack.entry_words.at(index) = stack_.word(caller.sp - entry_and_link_bytes + 8 * index);
        }
    }
}

}  // namespace perf_java::unwind
