#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "jit/method.h"
#include "stacks/unwind/unwound_stack.h"

namespace perf_java::unwind {

/// Gives equal frames equal ids, so that a method keeps its id when it is compiled again.
class FrameTable {
public:
    /// A null `method` gives a frame that says it is unknown.
    JvmFrameId java(FrameKind kind, const Method* method, uint32_t line);
    JvmFrameId stub(std::string_view name);
    /// Stands for the frames of a virtual thread that lie in the heap.
    JvmFrameId gap();

    const JvmFrame& operator[](JvmFrameId id) const { return frames_.at(id); }

private:
    JvmFrameId intern(FrameKind kind, const Method& method, uint32_t line, bool is_unnamed = false);

    std::deque<JvmFrame> frames_{{.kind = FrameKind::native}};
    std::unordered_map<std::string, JvmFrameId> ids_;
    std::string key_;
};

}  // namespace perf_java::unwind
