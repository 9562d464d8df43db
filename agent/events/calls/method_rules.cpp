#include "agent/events/calls/method_rules.h"

#include "agent/bytecode/code.h"
#include "agent/classes/loaded_classes.h"
#include "agent/core/vm_structs.h"
#include "agent/events/calls/probe_class.h"

namespace perf_java::agent {

bool is_glue_class(std::string_view name) {
    return is_hidden_class(name) || name.starts_with(probe_class_prefix) ||
           (name.starts_with("java/lang/invoke/") && name.ends_with("$Holder"));
}

std::string_view reason_to_leave_alone(const bytecode::ClassFile& file, const bytecode::MethodInfo& method,
                                       bool is_of_boot_loader) {
    const std::string_view name = file.name();
    if ((method.flags & bytecode::native_flag) != 0) {
        return native_reason;
    }
    if (const bytecode::Attribute* body = file.find(method.attributes, "Code");
        body != nullptr && method.name == "finalize" && method.descriptor == "()V") {
        if (const auto code = bytecode::read_code(body->body); code && code->size == 1) {
            return "the JVM would begin to finalize its objects";
        }
    }
    if (!is_of_boot_loader) {
        return {};
    }
    if (name == "java/lang/Object" || file.is_annotated(method, "IntrinsicCandidate;")) {
        return intrinsic_reason;
    }
    if (name.starts_with("java/lang/VirtualThread") || name.starts_with("jdk/internal/vm/Continuation") ||
        (name == "java/lang/Thread" && (method.name == "threadId" || method.name == "getName")) ||
        file.is_annotated(method, "/ChangesCurrentThread;")) {
        return "it is part of telling threads apart";
    }
    return {};
}

std::optional<bool> is_intrinsic_in_jdk_8(jmethodID method) {
    static const std::optional<uint64_t> offset = vm_field("Method", "_intrinsic_id");
    if (!offset) {
        return std::nullopt;
    }
    // A jmethodID points at the address of HotSpot's Method. The id takes a byte, and 0 is none.
    return vm_value<uint8_t>(vm_value<uint64_t>(reinterpret_cast<uint64_t>(method)) + *offset) != 0;
}

bool may_run_in_switch(std::string_view class_name) {
    return class_name.starts_with("java/lang/") || class_name.starts_with("java/util/") ||
           class_name.starts_with("jdk/internal/");
}

}  // namespace perf_java::agent
