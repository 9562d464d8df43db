#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "hotspot/layout.h"
#include "hotspot/loaded_elf.h"
#include "hotspot/memory.h"

namespace perf_java::hotspot {

using Clock = std::function<std::chrono::nanoseconds()>;

/// The counters that jstat shows: the address of each one's value, by its name.
class Counters {
public:
    /// 0 if there is no such counter, which then reads as 0 or as an empty text.
    uint64_t address_of(std::string_view name) const;
    bool empty() const { return addresses_.empty(); }

private:
    friend struct Vm;
    std::map<std::string, uint64_t, std::less<>> addresses_;
};

/// What every reader needs to know of one JVM.
struct Vm {
    Layout layout;
    LoadedElf libjvm;

    /// Throws if the process has no libjvm, may not be read, or has an unknown layout.
    static Vm open(pid_t pid, const ProcessMemory& memory);

    /// The value of a boolean -XX flag.
    std::optional<bool> flag(const Memory& memory, std::string_view name) const;
    /// None with -XX:-UsePerfData, and not all early in the start-up.
    Counters counters(const Memory& memory) const;
};

}  // namespace perf_java::hotspot
