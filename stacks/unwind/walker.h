#pragma once

#include <memory>

#include "stacks/unwind/arch.h"
#include "stacks/unwind/code_map.h"
#include "stacks/unwind/stack_memory.h"
#include "stacks/unwind/unwound_stack.h"

namespace perf_java::unwind {

/// The rules of one processor: from registers, stack bytes and code to frames, with no other input.
class Walker {
public:
    virtual ~Walker() = default;

    /// Appends to `stack`. Unless `is_leaf`, the pc is a return address, and only sp and fp are known
    /// besides. Ends in bounded time whatever the bytes hold.
    virtual void walk(const Registers& registers, bool is_leaf, const StackBytes& bytes,
                      UnwoundStack& stack) = 0;
};

std::unique_ptr<Walker> make_x86_walker(Sites& sites);

}  // namespace perf_java::unwind
