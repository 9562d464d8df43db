// A method becomes:
//
//     int token = enter(number);
//     try {
//         ...the old code, with exit(token, 0) before each return...
//     } catch (any) { exit(token, 1); throw; }
//
// The token is a new variable after all others, so the old code keeps its own. The new handler comes last, so
// the old ones keep their precedence, and the JIT still sees each monitor released.
//
// No types are inferred and no class is loaded. Each frame of the stack map only gains the token, and the
// handler's frame claims to know nothing else, which any state satisfies.
//
// A constructor needs a handler for each side of its `super(...)`, and that call can have none. So it lies
// between two `superCall` probes, from which the agent works out whether it has thrown.

#include "agent/bytecode/rewrite_method.h"

#include <algorithm>

#include "agent/bytecode/construction.h"
#include "agent/bytecode/probes.h"
#include "agent/bytecode/stack_map.h"

namespace perf_java::bytecode {
namespace {

constexpr std::string_view unusual_code = "its bytecode is of a kind that no known compiler writes";
constexpr std::string_view too_large = "it would grow past the size that a method can have";
constexpr std::string_view too_large_to_compile = "it would grow past the size that the JIT compiles";

/// HotSpot's HugeMethodLimit.
constexpr uint32_t largest_compiled_code = 8000;
constexpr uint16_t first_version_with_stack_maps = 50;
constexpr size_t most_locals_in_frames = 2 << 20;

/// Loading a variable, a small number or an inner class's outer object throws nothing.
bool may_throw_before_super(const Instruction& instruction) {
    return instruction.opcode >= Opcode::ldc && !instruction.is_between(Opcode::iload, Opcode::aload_3) &&
           instruction.opcode != Opcode::putfield;
}

class MethodRewriter {
public:
    MethodRewriter(ClassFile& file, const MethodInfo& method, Code code, std::string_view probe_class)
        : file_{file}, method_{method}, old_{std::move(code)}, probe_class_{probe_class} {}

    RewrittenCode rewrite(uint32_t number) {
        auto stages = is_constructor() ? stages_of_constructor(old_, file_.pool)
                                       : std::vector(old_.instructions.size(), Stage::constructed);
        if (!stages || !read_frames()) {
            return {.refusal = unusual_code};
        }
        stages_ = std::move(*stages);
        emit(code_, Opcode::sipush).u2(number >> 16);
        emit(code_, Opcode::sipush).u2(number);
        use_token(call(code_, Probe::enter), Opcode::istore);
        lay_out();
        const bool jumps_reach = write_instructions();
        if (!move_frames()) {
            return {.refusal = unusual_code};
        }
        for (const Handler& handler : old_.handlers) {
            handlers_.push_back(
                {*moved(handler.start), *moved(handler.end), *moved(handler.target), handler.caught});
        }
        add_handler(Stage::before_super);
        add_handler(Stage::constructed);
        const size_t size = code_.bytes.size();
        if (!jumps_reach ||
            std::max({size, handlers_.size(), size_t{token()} + 1, size_t{max_stack()}}) > UINT16_MAX) {
            return {.refusal = too_large};
        }
        if (old_.size <= largest_compiled_code && size > largest_compiled_code &&
            method_.name != "<clinit>") {
            return {.refusal = too_large_to_compile};
        }
        return assemble();
    }

private:
    bool is_constructor() const { return method_.name == "<init>"; }
    uint32_t token() const { return old_.max_locals; }
    /// A probe's two arguments go on top of the old values, or of an exception.
    uint32_t max_stack() const { return std::max(old_.max_stack, 1U) + 2; }

    Writer& call(Writer& code, Probe probe) {
        const ProbeNames& names = probe_names[static_cast<size_t>(probe)];
        uint16_t& constant = probe_constants_[static_cast<size_t>(probe)];
        constant =
            constant != 0 ? constant : file_.pool.add_method({probe_class_, names.name, names.descriptor});
        return emit(code, Opcode::invokestatic).u2(constant);
    }

    Writer& use_token(Writer& code, Opcode load_or_store) const {
        return token() <= UINT8_MAX ? emit(code, load_or_store).u1(token())
                                    : emit(emit(code, Opcode::wide), load_or_store).u2(token());
    }

    std::string call_with_token(Probe probe, uint16_t argument) {
        Writer code;
        use_token(code, Opcode::iload);
        argument <= 1 ? emit(code, Opcode::iconst_0, argument) : emit(code, Opcode::sipush).u2(argument);
        return call(code, probe).bytes;
    }

    /// 0 unless the instruction is a `super(...)` that can throw.
    uint16_t super_hash(size_t index) const {
        if (stages_[index] != Stage::super_call) {
            return 0;
        }
        const MemberName target = file_.pool.member(old_.instructions[index].constant());
        return target.class_name == "java/lang/Object" ? 0 : method_hash(target);
    }

    std::string code_before(size_t index) {
        const uint16_t hash = super_hash(index);
        return old_.instructions[index].is_return() ? call_with_token(Probe::exit, 0)
               : hash != 0                          ? call_with_token(Probe::super_call, hash)
                                                    : "";
    }

    std::string code_after(size_t index) {
        return super_hash(index) != 0 ? call_with_token(Probe::super_call, 0) : "";
    }

    void lay_out() {
        uint32_t offset = code_.bytes.size();
        offsets_.reserve(old_.instructions.size() + 1);
        for (size_t index = 0; index < old_.instructions.size(); ++index) {
            offsets_.push_back(offset);
            offset += code_before(index).size();
            offset += old_.instructions[index].size_at(offset) + code_after(index).size();
        }
        offsets_.push_back(offset);
    }

    /// Where a jump to that offset now goes. Nothing if no instruction begins there.
    std::optional<uint32_t> moved(uint32_t old_offset) const {
        const std::optional<size_t> index = old_.index_at(old_offset);
        return index ? std::optional{offsets_[*index]} : std::nullopt;
    }

    bool write_instructions() {
        bool jumps_reach = true;
        for (size_t index = 0; index < old_.instructions.size(); ++index) {
            std::vector<uint32_t> targets = old_.instructions[index].targets;
            std::ranges::transform(targets, targets.begin(), [&](uint32_t target) { return *moved(target); });
            jumps_reach &= old_.instructions[index].write(code_.put(code_before(index)), targets);
            code_.put(code_after(index));
        }
        return jumps_reach;
    }

    bool read_frames() {
        const Attribute* table = file_.find(old_.attributes, "StackMapTable");
        if (table == nullptr || file_.major_version < first_version_with_stack_maps) {
            return true;
        }
        auto frames = read_stack_map(table->body, method_, file_);
        if (frames) {
            frames_ = std::move(*frames);
        }
        return frames && frames_.size() * token() <= most_locals_in_frames;
    }

    bool add_token(std::vector<ValueType>& locals) const {
        uint32_t slots = 0;
        for (const ValueType type : locals) {
            slots += type.slots();
        }
        locals.resize(locals.size() + token() - std::min(slots, token()));
        locals.push_back({ValueType::integer});
        return slots <= token();
    }

    bool move_frames() {
        bool is_ordinary = true;
        const auto move = [&](auto& offset) {
            const std::optional<uint32_t> new_offset = offset < old_.size ? moved(offset) : std::nullopt;
            is_ordinary &= new_offset.has_value();
            offset = new_offset.value_or(0);
        };
        for (TypeFrame& frame : frames_) {
            move(frame.offset);
            for (auto* types : {&frame.locals, &frame.stack}) {
                for (ValueType& type : *types) {
                    is_ordinary &= type.tag != ValueType::unconstructed_this || is_constructor();
                    if (type.tag == ValueType::unconstructed) {
                        move(type.detail);
                    }
                }
            }
            is_ordinary &= add_token(frame.locals);
        }
        return is_ordinary;
    }

    void add_handler(Stage stage) {
        const uint32_t target = code_.bytes.size();
        std::vector<Handler> ranges;
        bool is_needed = false;
        for (size_t index = 0; index < stages_.size(); ++index) {
            if (stages_[index] != stage) {
                continue;
            }
            is_needed |= stage == Stage::constructed || may_throw_before_super(old_.instructions[index]);
            if (index == 0 || stages_[index - 1] != stage) {
                ranges.push_back({.start = offsets_[index], .target = target});
            }
            ranges.back().end = offsets_[index + 1];
        }
        if (!is_needed) {
            return;
        }
        handlers_.insert(handlers_.end(), ranges.begin(), ranges.end());
        emit(code_.put(call_with_token(Probe::exit, 1)), Opcode::athrow);
        TypeFrame& frame = frames_.emplace_back(TypeFrame{.offset = target});
        frame.stack.push_back({ValueType::object, file_.pool.add_class("java/lang/Throwable")});
        frame.locals.resize(stage == Stage::before_super ? 1 : 0, {ValueType::unconstructed_this});
        add_token(frame.locals);
    }

    /// Each row begins with an offset. In the tables of variables, a length follows.
    std::optional<std::string> moved_debug_table(std::string_view body, bool has_lengths) const {
        Reader reader{body};
        Writer writer;
        uint32_t rows = reader.u2();
        for (writer.u2(rows); rows > 0; --rows) {
            const uint32_t start = reader.u2();
            // The first line and the parameters cover the first probe too.
            const std::optional<uint32_t> new_start = start == 0 ? 0 : moved(start);
            const std::optional<uint32_t> new_end = has_lengths ? moved(start + reader.u2()) : 0;
            if (!new_start || !new_end || !reader.ok()) {
                return std::nullopt;
            }
            writer.u2(*new_start);
            has_lengths ? writer.u2(*new_end - *new_start).put(reader.take(6)) : writer.put(reader.take(2));
        }
        return reader.is_at_end() ? std::optional{std::move(writer.bytes)} : std::nullopt;
    }

    /// The JVM reads no other attribute of code, and one would have the old offsets.
    RewrittenCode assemble() {
        Writer attributes;
        uint32_t count = 0;
        for (const Attribute& attribute : old_.attributes) {
            const std::string_view name = file_.pool.text(attribute.name);
            const bool is_of_variables = name == "LocalVariableTable" || name == "LocalVariableTypeTable";
            if (is_of_variables || name == "LineNumberTable") {
                const std::optional<std::string> table = moved_debug_table(attribute.body, is_of_variables);
                if (!table || ++count == UINT16_MAX) {
                    return {.refusal = unusual_code};
                }
                attributes.attribute(attribute.name, *table);
            }
        }
        if (file_.major_version >= first_version_with_stack_maps) {
            attributes.attribute(file_.pool.add_text("StackMapTable"), write_stack_map(frames_));
            ++count;
        }
        Writer body;
        body.u2(max_stack()).u2(token() + 1).u4(code_.bytes.size()).put(code_.bytes).u2(handlers_.size());
        for (const Handler& handler : handlers_) {
            body.u2(handler.start).u2(handler.end).u2(handler.target).u2(handler.caught);
        }
        return {std::move(body.u2(count).put(attributes.bytes).bytes)};
    }

    ClassFile& file_;
    const MethodInfo& method_;
    Code old_;
    std::string_view probe_class_;
    std::array<uint16_t, probe_names.size()> probe_constants_{};
    std::vector<Stage> stages_;
    /// By the index of an old instruction: where the probe before it, or else it, now begins. Then the end.
    std::vector<uint32_t> offsets_;
    Writer code_;
    std::vector<Handler> handlers_;
    std::vector<TypeFrame> frames_;
};

}  // namespace

RewrittenCode rewrite_method(ClassFile& file, const MethodInfo& method, std::string_view code_body,
                             std::string_view probe_class, uint32_t number) {
    std::optional<Code> code = read_code(code_body);
    if (!code) {
        return {.refusal = unusual_code};
    }
    return MethodRewriter{file, method, std::move(*code), probe_class}.rewrite(number);
}

}  // namespace perf_java::bytecode
