#pragma once

#include <array>
#include <string>
#include <vector>

#include "jit/method.h"
#include "profile/frame.h"
#include "stacks/unwind/code_address.h"

namespace perf_java {

/// Stands for one JvmFrame until its unwinder forgets it. Ids are dense and start at 1.
using JvmFrameId = uint32_t;
constexpr JvmFrameId native_frame = 0;

/// A Java method at one bytecode, or other code that the JVM generated.
struct JvmFrame {
    /// `compiled`, `inlined`, `interpreted`, `stub` or `label`.
    FrameKind kind = FrameKind::stub;
    /// Empty if it could not be read, or if it is not known which method ran.
    Method method;
    uint32_t line = 0;
    int32_t bytecode_index = -1;
    /// What the JVM calls a stub or, with `is_whole_blob`, the blob in which it lies. Or the text of a label,
    /// which `[inlined code]` is too.
    std::string stub_name;
    bool is_whole_blob = false;

    auto operator<=>(const JvmFrame&) const = default;
};

struct UnwoundFrame {
    /// An inlined frame has that of the method it was inlined into.
    [[no_unique_address]] CodeAddress address;
    /// `native_frame` for code that the JVM's memory does not describe.
    JvmFrameId id = native_frame;
};

struct UnwoundStack {
    /// Leaf first.
    std::vector<UnwoundFrame> frames;
    /// Whether the last frame is the thread's first. If not, the stack is to be marked `[truncated]`.
    bool reached_root = false;
    /// The snapshot ended before the stack did.
    bool ran_out_of_bytes = false;

    /// How many of the frames are a virtual thread's. The rest are its carrier's.
    size_t virtual_frames = 0;
    /// It is in a system call that it has made itself, through a native method or for a monitor.
    bool is_in_own_call = false;
    /// From the frame that has entered the virtual thread. One of them is the address of its Continuation.
    std::array<uint64_t, 3> entry_words{};
};

}  // namespace perf_java
