#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hotspot/layout.h"
#include "hotspot/memory.h"

namespace perf_java::hotspot {

/// What every reader needs to know of one JVM.
struct Vm {
    Layout layout;
    /// The address of `StubCodeDesc::_list`, which names single stubs. 0 if libjvm is stripped.
    uint64_t stub_list = 0;

    /// Throws if the process has no libjvm, may not be read, or has an unknown layout.
    static Vm open(pid_t pid, const ProcessMemory& memory, const std::string& root);

    /// The value of a boolean -XX flag.
    std::optional<bool> flag(const Memory& memory, std::string_view name) const;
    /// The address of a 64-bit counter that jstat shows. 0 with -XX:-UsePerfData, and early in the start-up.
    uint64_t counter(const Memory& memory, std::string_view name) const;
};

}  // namespace perf_java::hotspot
