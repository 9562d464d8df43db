#include "agent/bytecode/construction.h"

#include <algorithm>

namespace perf_java::bytecode {
namespace {

/// The operand stack has a letter for each slot.
constexpr char this_slot = 'T';
constexpr char other_slot = '.';

/// Bounds the time and memory that a made-up constructor can take.
constexpr size_t deepest_stack_before_super = 1024;
constexpr size_t most_handler_checks = 50'000'000;

struct Visit {
    size_t index = 0;
    bool is_constructed = false;
    /// Of no interest once `this` is constructed.
    std::string stack;
};

bool calls_super(const Instruction& instruction, std::string_view stack, const ConstantPool& pool) {
    if (instruction.opcode != Opcode::invokespecial || pool.member(instruction.constant()).name != "<init>") {
        return false;
    }
    const size_t receiver = stack.size() + instruction.stack_change(pool);
    return receiver < stack.size() && stack[receiver] == this_slot;
}

/// Nothing takes an unconstructed object and leaves another value in its slot, so the stack's new depth tells
/// all, except for the instructions that copy.
bool step_before_super(const Instruction& instruction, std::string& stack, const ConstantPool& pool) {
    const Opcode opcode = instruction.opcode;
    if (instruction.is_between(Opcode::dup, Opcode::dup2_x2)) {
        const size_t form = static_cast<size_t>(opcode) - static_cast<size_t>(Opcode::dup);
        const size_t copied = 1 + form / 3;
        if (stack.size() < copied + form % 3) {
            return false;
        }
        stack.insert(stack.size() - copied - form % 3, stack.substr(stack.size() - copied));
    } else if (opcode == Opcode::swap && stack.size() >= 2) {
        std::swap(stack[stack.size() - 1], stack[stack.size() - 2]);
    } else if (opcode == Opcode::aload || instruction.is_between(Opcode::aload_0, Opcode::aload_3)) {
        stack += instruction.variable() == 0 ? this_slot : other_slot;
    } else {
        const bool is_store = instruction.is_between(Opcode::istore, Opcode::astore_3);
        const size_t depth = stack.size() + instruction.stack_change(pool);
        if ((is_store && (instruction.variable() == 0 || stack.ends_with(this_slot))) ||
            opcode == Opcode::jsr || opcode == Opcode::jsr_w || depth > deepest_stack_before_super) {
            return false;
        }
        stack.resize(depth, other_slot);
    }
    return stack.size() <= deepest_stack_before_super;
}

}  // namespace

std::optional<std::vector<Stage>> stages_of_constructor(const Code& code, const ConstantPool& pool) {
    if (code.instructions.size() * code.handlers.size() > most_handler_checks) {
        return std::nullopt;
    }
    std::vector<Stage> stages(code.instructions.size());
    std::vector<Visit> pending;
    bool is_ordinary = true;
    const auto reach = [&](size_t index, bool is_constructed, const std::string& stack) {
        if (index < stages.size() && stages[index] == Stage::unreachable) {
            stages[index] = is_constructed ? Stage::constructed : Stage::before_super;
            pending.push_back({index, is_constructed, is_constructed ? "" : stack});
        }
        is_ordinary &= index < stages.size() && (stages[index] == Stage::constructed) == is_constructed;
    };
    for (reach(0, false, ""); is_ordinary && !pending.empty();) {
        Visit visit = std::move(pending.back());
        pending.pop_back();
        const Instruction& instruction = code.instructions[visit.index];
        const bool is_super_call = !visit.is_constructed && calls_super(instruction, visit.stack, pool);
        for (const Handler& handler : code.handlers) {
            if (handler.start <= instruction.offset && instruction.offset < handler.end) {
                is_ordinary &= !is_super_call;
                reach(*code.index_at(handler.target), visit.is_constructed, {other_slot});
            }
        }
        if (is_super_call) {
            stages[visit.index] = Stage::super_call;
            visit.is_constructed = true;
        } else if (!visit.is_constructed) {
            is_ordinary &= step_before_super(instruction, visit.stack, pool);
        }
        for (const uint32_t target : instruction.targets) {
            reach(*code.index_at(target), visit.is_constructed, visit.stack);
        }
        if (instruction.falls_through()) {
            reach(visit.index + 1, visit.is_constructed, visit.stack);
        }
    }
    return is_ordinary ? std::optional{std::move(stages)} : std::nullopt;
}

}  // namespace perf_java::bytecode
