#pragma once

#include <cstdint>

namespace perf_java {

/// Indexes into a Profile's tables.
using TextId = uint32_t;
using FrameId = uint32_t;
using StackId = uint32_t;
using ThreadId = uint32_t;

constexpr TextId empty_text = 0;
/// The stack with no frames, which is the root of the tree.
constexpr StackId empty_stack = 0;

enum class FrameKind : uint8_t {
    /// No code, or code of unknown kind: a thread's name, `[truncated]`, a class as the leaf, plain folded
    /// text.
    label,
    compiled,
    inlined,
    interpreted,
    /// Code that the JVM generated and that is no Java method.
    stub,
    native,
    kernel,
    /// The waking side of an off-CPU stack, which folded text marks `_[w]`.
    waker,
};

struct Frame {
    TextId name = empty_text;
    FrameKind kind = FrameKind::label;
    /// The source file, and the line in it or 0.
    TextId file = empty_text;
    uint32_t line = 0;
    /// The path of a native frame's library.
    TextId module = empty_text;

    bool operator==(const Frame&) const = default;
};

inline bool is_java(FrameKind kind) {
    return kind == FrameKind::compiled || kind == FrameKind::inlined || kind == FrameKind::interpreted;
}

}  // namespace perf_java
