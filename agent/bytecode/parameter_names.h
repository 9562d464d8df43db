#pragma once

#include <map>

#include "agent/bytecode/class_file.h"

namespace perf_java::bytecode {

constexpr std::string_view parameters_attribute = "MethodParameters";

struct Parameter {
    /// Empty if it has none.
    std::string name;
    uint16_t flags = 0;
};

/// By a method's name and descriptor, run together.
using ParameterNames = std::map<std::string, std::vector<Parameter>>;

/// The class with these as the MethodParameters of the methods that lack theirs. It uses only constants that
/// are there, since the JVMs that need this do not renumber that attribute's. Empty if nothing was added.
std::string with_parameter_names(std::string_view bytes, const ParameterNames& names);

}  // namespace perf_java::bytecode
