// Any bytes can be handed to a JVM as a class, and the agent sees them before the JVM has checked them.
#include <cstdint>
#include <cstdlib>

#include "agent/bytecode/code.h"
#include "agent/bytecode/rewrite_class.h"
#include "agent/bytecode/stack_map.h"

namespace {

using namespace perf_java::bytecode;

void require(bool condition) {
    if (!condition) {
        std::abort();
    }
}

/// The old instructions are all there, in their order, and each frame is at an instruction.
void check_method(std::string_view old_body, std::string_view new_body, const MethodInfo& method,
                  ClassFile& file) {
    const std::optional<Code> before = read_code(old_body);
    const std::optional<Code> after = read_code(new_body);
    require(before && after && after->max_locals == before->max_locals + 1);
    auto next = after->instructions.begin();
    for (const Instruction& old : before->instructions) {
        next = std::find_if(next, after->instructions.end(), [&](const Instruction& one) {
            return old.targets.empty() ? one.bytes == old.bytes
                                       : one.opcode == old.opcode && one.targets.size() == old.targets.size();
        });
        require(next++ != after->instructions.end());
    }
    const Attribute* table = file.find(after->attributes, "StackMapTable");
    if (const auto frames = table != nullptr ? read_stack_map(table->body, method, file) : std::nullopt) {
        for (const TypeFrame& frame : *frames) {
            require(after->index_at(frame.offset) && frame.locals.back().tag == ValueType::integer);
        }
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    std::optional<ClassFile> original = read_class({reinterpret_cast<const char*>(data), size});
    if (!original) {
        return 0;
    }
    const RewrittenClass result = rewrite_class(*original, "java/lang/Probes", [&](const MethodInfo& method) {
        return original->is_annotated(method, "Candidate;") ? std::nullopt : std::optional{0x12345678U};
    });
    if (result.bytes.empty()) {
        return 0;
    }
    std::optional<ClassFile> rewritten = read_class(result.bytes);
    require(rewritten && rewritten->methods.size() == original->methods.size());
    for (size_t index = 0; index < original->methods.size(); ++index) {
        const MethodInfo& method = rewritten->methods[index];
        for (size_t at = 0; at < method.attributes.size(); ++at) {
            if (const std::string_view old = original->methods[index].attributes.at(at).body;
                old != method.attributes[at].body) {
                check_method(old, method.attributes[at].body, method, *rewritten);
            }
        }
    }
    return 0;
}
