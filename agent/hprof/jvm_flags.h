#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

/// HotSpot's flags. Set one only in Agent_OnLoad, when the JVM has neither a heap nor a compiler.
namespace perf_java::agent {

struct JvmFlag {
    std::string_view name;
    uint64_t address = 0;
    bool is_default = false;
};

/// Empty if this JVM is laid out in another way.
std::vector<JvmFlag> jvm_flags();

/// For a boolean flag. One that the user has set stays as it is.
void change_default_of_flag(std::string_view name, bool value);

}  // namespace perf_java::agent
