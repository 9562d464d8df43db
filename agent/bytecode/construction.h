#pragma once

#include "agent/bytecode/code.h"

namespace perf_java::bytecode {

/// How far `this` is constructed at an instruction.
enum class Stage : uint8_t {
    unreachable,
    before_super,
    /// The call of `super(...)` or `this(...)`.
    super_call,
    constructed,
};

/// The stage of each instruction of a constructor.
///
/// The verifier lets no handler cover two stages, and none cover the call itself. That call is told from the
/// constructors of its arguments only by its receiver, so this follows `this` over the operand stack. It
/// gives nothing for code that no compiler writes, such as one that moves `this` to another variable first.
std::optional<std::vector<Stage>> stages_of_constructor(const Code& code, const ConstantPool& pool);

}  // namespace perf_java::bytecode
