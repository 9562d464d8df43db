#pragma once

#include <cstdint>

namespace perf_java {

/// Indexes into StackTables.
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
constexpr uint8_t frame_kind_count = static_cast<uint8_t>(FrameKind::waker) + 1;

/// A Java frame has a class and a method, and no name until `spell` gives it one for an output. A class alone
/// is the leaf of an allocation, a wait or a throw. Any other frame has the name that its source gave it.
struct Frame {
    TextId name = empty_text;
    FrameKind kind = FrameKind::label;
    /// The source file, and the line in it or 0.
    TextId file = empty_text;
    uint32_t line = 0;
    /// The path of a native frame's library, and where in that file its function begins, or 0.
    TextId module = empty_text;
    uint64_t address = 0;

    /// "Lcom/shop/Cart;", "total" and "(I)J".
    TextId class_signature = empty_text;
    TextId method = empty_text;
    TextId descriptor = empty_text;
    /// The method's first line, or 0.
    uint32_t first_line = 0;
    /// -1 if it is not known.
    int32_t bytecode_index = -1;
    /// Its method's overloads get names of their own. A map that was made with `msig` asks for that.
    bool parts_overloads = false;

    bool operator==(const Frame&) const = default;
};

inline bool is_java(FrameKind kind) {
    return kind == FrameKind::compiled || kind == FrameKind::inlined || kind == FrameKind::interpreted;
}

}  // namespace perf_java
