#include "agent/bytecode/code.h"

#include <algorithm>

namespace perf_java::bytecode {
namespace {

/// A digit for each opcode, 50 in a line: the instruction's size, or 0 if that varies.
constexpr std::string_view instruction_sizes =
    "11111111111111112323322222111111111111111111111111"
    "11112222211111111111111111111111111111111111111111"
    "11111111111111111111111111111111311111111111111111"
    "11133333333333333332001111113333333553231133110433"
    "55";

/// The same for the change of the operand stack, plus 4. Those that take a descriptor have a 4.
constexpr std::string_view stack_changes =
    "45555555566555665555656565555566665555666655553434"
    "33333232333332222333322223333101011113255566643232"
    "32323232323232324444333333323232454533445534344413"
    "31133333322222222454334444444444444445444444334433"
    "45";

/// A switch's operands begin at a multiple of 4.
size_t switch_padding(uint32_t offset) {
    return 3 - offset % 4;
}

bool has_wide_target(const Instruction& instruction) {
    return instruction.is_between(Opcode::goto_w, Opcode::jsr_w);
}

void read_switch(Reader& reader, Instruction& instruction) {
    reader.take(switch_padding(instruction.offset));
    instruction.targets.push_back(instruction.offset + reader.u4());
    const bool is_table = instruction.opcode == Opcode::tableswitch;
    const int64_t first = static_cast<int32_t>(reader.u4());
    const int64_t count = is_table ? static_cast<int32_t>(reader.u4()) - first + 1 : first;
    // A negative count runs to the end of the code, which is a failure.
    for (uint64_t left = count; left > 0 && reader.ok(); --left) {
        reader.take(is_table ? 0 : 4);
        instruction.targets.push_back(instruction.offset + reader.u4());
    }
}

std::optional<Instruction> read_instruction(Reader& reader, uint32_t offset) {
    const std::string_view start = reader.rest();
    const uint8_t first = reader.u1();
    Instruction instruction{offset, Opcode{first}};
    if (first >= instruction_sizes.size()) {
        return std::nullopt;
    }
    if (instruction.opcode == Opcode::wide) {
        instruction.opcode = Opcode{reader.u1()};
        reader.take(instruction.opcode == Opcode::iinc ? 4 : 2);
        if (!instruction.is_between(Opcode::iload, Opcode::aload) &&
            !instruction.is_between(Opcode::istore, Opcode::astore) && instruction.opcode != Opcode::iinc &&
            instruction.opcode != Opcode::ret) {
            return std::nullopt;
        }
    } else if (instruction.is_switch()) {
        read_switch(reader, instruction);
    } else if (has_wide_target(instruction)) {
        instruction.targets.push_back(offset + reader.u4());
    } else if (instruction.is_between(Opcode::ifeq, Opcode::jsr) ||
               instruction.is_between(Opcode::ifnull, Opcode::ifnonnull)) {
        instruction.targets.push_back(offset + static_cast<int16_t>(reader.u2()));
    } else {
        reader.take(instruction_sizes[first] - '1');
    }
    instruction.bytes = reader.since(start);
    return reader.ok() ? std::optional{std::move(instruction)} : std::nullopt;
}

}  // namespace

bool Instruction::falls_through() const {
    return !is_between(Opcode::ret, Opcode::void_return) && opcode != Opcode::go_to &&
           opcode != Opcode::goto_w && opcode != Opcode::athrow;
}

uint32_t Instruction::variable() const {
    if (bytes.size() == 1) {
        const Opcode first = opcode < Opcode::istore ? Opcode::iload_0 : Opcode::istore_0;
        return (static_cast<int>(opcode) - static_cast<int>(first)) % 4;
    }
    return bytes.size() == 2 ? Reader{bytes.substr(1)}.u1() : Reader{bytes.substr(2)}.u2();
}

int Instruction::stack_change(const ConstantPool& pool) const {
    if (opcode == Opcode::multianewarray) {
        return 1 - static_cast<uint8_t>(bytes.back());
    }
    if (!is_between(Opcode::getstatic, Opcode::invokedynamic)) {
        return stack_changes[static_cast<size_t>(opcode)] - '4';
    }
    const std::string_view descriptor = pool.member(constant()).descriptor;
    const bool has_receiver =
        opcode >= Opcode::getfield && opcode != Opcode::invokestatic && opcode != Opcode::invokedynamic;
    int change = has_receiver ? -1 : 0;
    if (opcode <= Opcode::putfield) {
        const bool stores = opcode == Opcode::putstatic || opcode == Opcode::putfield;
        return change + (stores ? -1 : 1) * slots_of(descriptor);
    }
    size_t result = 2;
    for (const std::string_view type : parameters_of(descriptor).value_or(std::vector<std::string_view>{})) {
        change -= slots_of(type);
        result += type.size();
    }
    return change + slots_of(descriptor.substr(std::min(result, descriptor.size())));
}

size_t Instruction::size_at(uint32_t new_offset) const {
    return is_switch() ? bytes.size() - switch_padding(offset) + switch_padding(new_offset) : bytes.size();
}

bool Instruction::write(Writer& code, std::span<const uint32_t> new_targets) const {
    const uint32_t new_offset = code.bytes.size();
    if (targets.empty()) {
        code.put(bytes);
        return true;
    }
    emit(code, opcode);
    if (!is_switch()) {
        const auto distance = static_cast<int32_t>(new_targets[0] - new_offset);
        has_wide_target(*this) ? code.u4(distance) : code.u2(distance);
        return has_wide_target(*this) || distance == static_cast<int16_t>(distance);
    }
    const bool is_table = opcode == Opcode::tableswitch;
    Reader operands{bytes.substr(1 + switch_padding(offset) + 4)};
    code.bytes.append(switch_padding(new_offset), '\0');
    code.u4(new_targets[0] - new_offset).put(operands.take(is_table ? 8 : 4));
    for (const uint32_t target : new_targets.subspan(1)) {
        code.put(operands.take(is_table ? 0 : 4)).u4(target - new_offset);
        operands.take(4);
    }
    return true;
}

std::optional<size_t> Code::index_at(uint32_t offset) const {
    const auto found = std::ranges::lower_bound(instructions, offset, {}, &Instruction::offset);
    const bool is_there = offset == (found == instructions.end() ? size : found->offset);
    return is_there ? std::optional<size_t>{found - instructions.begin()} : std::nullopt;
}

std::optional<Code> read_code(std::string_view attribute_body) {
    Reader reader{attribute_body};
    Code code{reader.u2(), reader.u2(), reader.u4()};
    if (code.size == 0 || code.size > UINT16_MAX) {
        return std::nullopt;
    }
    for (Reader instructions{reader.take(code.size)}; !instructions.is_at_end();) {
        auto instruction = read_instruction(instructions, code.size - instructions.rest().size());
        if (!instruction) {
            return std::nullopt;
        }
        code.instructions.push_back(std::move(*instruction));
    }
    for (uint32_t left = reader.u2(); left > 0 && reader.ok(); --left) {
        code.handlers.push_back({reader.u2(), reader.u2(), reader.u2(), reader.u2()});
    }
    code.attributes = read_attributes(reader);
    const auto is_target = [&](uint32_t offset) { return offset < code.size && code.index_at(offset); };
    const auto jumps_well = [&](const Instruction& one) {
        return std::ranges::all_of(one.targets, is_target);
    };
    const auto catches_well = [&](const Handler& one) {
        return one.start < one.end && is_target(one.start) && code.index_at(one.end) && is_target(one.target);
    };
    if (!reader.is_at_end() || !std::ranges::all_of(code.instructions, jumps_well) ||
        !std::ranges::all_of(code.handlers, catches_well)) {
        return std::nullopt;
    }
    return code;
}

}  // namespace perf_java::bytecode
