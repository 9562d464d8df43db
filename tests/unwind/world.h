#pragma once

#include "stacks/symbolizer.h"
#include "stacks/unwind/walker.h"
#include "tests/hotspot/fake_jvm.h"

namespace perf_java::test {

using StackWords = std::vector<uint64_t>;

/// Data that is no address.
constexpr uint64_t junk = 0x1234'5678'9abc'def1;

/// One processor's walker, for the `jvm` and the `library` of its `Code`.
template <typename Code>
struct World : Code {
    static constexpr uint64_t stack_start = 0x7ffc'0000'0000;
    /// The address of a word of the stack.
    static constexpr uint64_t slot(uint64_t index) { return stack_start + 8 * index; }

    hotspot::CodeHistory history = this->jvm.history();
    unwind::CodeMap code_map{history, this->library};

    std::vector<unwind::StackMemory::Piece> more_of_stack;
    std::vector<std::string> chunks;

    UnwoundStack walk(const Registers& registers, std::string_view stack) {
        UnwoundStack result;
        code_map.begin(this->jvm.now);
        this->walker(code_map).walk(registers, CodeAddress::pc, {stack_start, stack, more_of_stack, chunks},
                                    result);
        return result;
    }

    /// The frames from the leaf on, and how the walk ended.
    std::string frames(const Registers& registers, const StackWords& words) {
        const UnwoundStack stack = walk(registers, FakeJvm::words(words));
        std::string text;
        for (const UnwoundFrame& frame : stack.frames) {
            const JvmFrame& known = code_map.frame(frame.id);
            text += frame.id == native_frame    ? "native"
                    : known.method.name.empty() ? label_of(known)
                                                : known.method.name;
            text += known.kind == FrameKind::interpreted ? ":" + std::to_string(known.line) + " < " : " < ";
        }
        return text + (stack.reached_root ? "root" : stack.ran_out_of_bytes ? "cut" : "lost");
    }

    /// `words`, then the frame of `outer` and those of the thread's start.
    StackWords under_outer(StackWords words) const {
        const uint64_t top = words.size();
        words.insert(words.end(),
                     {junk, junk, slot(top + 4), this->call_stub, 0, this->library.thread_start});
        return words;
    }
};

}  // namespace perf_java::test
