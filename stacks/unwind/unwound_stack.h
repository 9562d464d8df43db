#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/frame.h"

namespace perf_java {

/// Names one JvmFrame until its unwinder forgets it. Ids are dense and start at 1.
using JvmFrameId = uint32_t;
constexpr JvmFrameId native_frame = 0;

/// A Java method at one line, or other code that the JVM generated.
struct JvmFrame {
    /// `compiled`, `inlined`, `interpreted` or `stub`. The gap in a virtual thread's stack is a `label`.
    FrameKind kind = FrameKind::stub;
    /// As JVMTI spells it: "Lcom/shop/Cart;". Empty unless this is a Java method with a known name.
    std::string class_signature;
    /// The method's name, the stub's, or a label in brackets.
    std::string name;
    std::string signature;
    std::string source_file;
    /// The line being run and the method's first line, or 0.
    uint32_t line = 0;
    uint32_t first_line = 0;
    /// Java code whose method could not be read, which counts as an unnamed frame.
    bool is_unnamed = false;
};

struct UnwoundFrame {
    /// The pc of the leaf, or a return address. An inlined frame has that of the method it was inlined into.
    uint64_t address = 0;
    /// `native_frame` for code outside the JVM's code cache, which the caller names by `address`.
    JvmFrameId id = native_frame;

    bool operator==(const UnwoundFrame&) const = default;
};

struct UnwoundStack {
    /// Leaf first.
    std::vector<UnwoundFrame> frames;
    /// Whether the last frame is the thread's first. If not, the stack is to be marked `[truncated]`.
    bool reached_root = false;
    /// The snapshot ended before the stack did.
    bool ran_out_of_bytes = false;
};

}  // namespace perf_java
