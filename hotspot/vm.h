#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hotspot/layout.h"
#include "hotspot/loaded_elf.h"
#include "hotspot/memory.h"

namespace perf_java::hotspot {

using Clock = std::function<std::chrono::nanoseconds()>;

/// The counters that jstat shows: the address of each one's value, by its name. For any other name `[]` gives
/// the address 0, which reads as 0 or as an empty text.
using CounterAddresses = std::map<std::string, uint64_t>;

/// What every reader needs to know of one JVM.
struct Vm {
    Layout layout;
    LoadedElf libjvm;

    /// Throws if the process has no libjvm, may not be read, or has an unknown layout.
    /// A caller that has the process's `mappings`, or only libjvm's, saves the time to read them.
    static Vm open(const ProcessMemory& memory, std::vector<Mapping> mappings = {});

    /// The value of a boolean -XX flag.
    std::optional<bool> flag(const Memory& memory, std::string_view name) const;
    /// None with -XX:-UsePerfData, and not all early in the start-up.
    CounterAddresses counters(const Memory& memory) const;
};

}  // namespace perf_java::hotspot
