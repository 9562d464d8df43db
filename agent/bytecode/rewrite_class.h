#pragma once

#include <functional>

#include "agent/bytecode/class_file.h"

namespace perf_java::bytecode {

/// A method that was chosen, and is left as it was.
struct Refusal {
    const MethodInfo* method = nullptr;
    /// Completes "It is left alone, since".
    std::string_view reason;
};

struct RewrittenClass {
    /// Empty if no method was changed.
    std::string bytes;
    std::vector<Refusal> refusals;
};

/// Gives the number for a method's `enter` probe, or nothing to leave it as it is.
using MethodChoice = std::function<std::optional<uint32_t>(const MethodInfo& method)>;

/// Has each chosen method that has code call the probes of agent/bytecode/probes.h. A class that passed
/// verification still does, and only code changes, so the JVM takes the result in the place of a loaded
/// class.
RewrittenClass rewrite_class(ClassFile& file, std::string_view probe_class, const MethodChoice& choose);

}  // namespace perf_java::bytecode
