#pragma once

#include "agent/bytecode/class_file.h"

namespace perf_java::bytecode {

struct RewrittenCode {
    /// Of the new Code attribute. Empty if there is a refusal.
    std::string body;
    std::string_view refusal;
};

/// Adds what the new code needs to the class's constants.
RewrittenCode rewrite_method(ClassFile& file, const MethodInfo& method, std::string_view code_body,
                             std::string_view probe_class, uint32_t number);

}  // namespace perf_java::bytecode
