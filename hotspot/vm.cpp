#include "hotspot/vm.h"

#include <fmt/core.h>

#include <algorithm>

#include "hotspot/cached_memory.h"
#include "os/error.h"
#include "os/mappings.h"

namespace perf_java::hotspot {

Vm Vm::open(const ProcessMemory& memory, std::vector<Mapping> mappings) {
    const pid_t pid = memory.pid();
    if (mappings.empty()) {
        mappings = read_mappings(pid).value_or(std::vector<Mapping>{});
    }
    for (const Mapping& mapping : mappings) {
        if (mapping.file_offset != 0 || !mapping.path.ends_with("/libjvm.so")) {
            continue;
        }
        memory.require_access(mapping.start);
        const std::optional<LoadedElf> libjvm =
            LoadedElf::read(memory, parts_of_file({&mapping, mappings.data() + mappings.size()}));
        if (!libjvm) {
            throw Error{fmt::format("JVM {} is not a 64-bit HotSpot, so its memory cannot be read", pid)};
        }
        const VmStructs structs = VmStructs::read(memory, ElfSymbols::exported(memory, *libjvm));
        memory.require_access(mapping.start);
        if (structs.fields.empty()) {
            throw Error{fmt::format("JVM {} has not finished loading", pid), "Try again in a moment."};
        }
        return {Layout::from(structs, memory), *libjvm};
    }
    throw mappings.empty() ? memory.refusal() : Error{fmt::format("Process {} has no libjvm.so loaded", pid)};
}

std::optional<bool> Vm::flag(const Memory& process, std::string_view name) const {
    const CachedMemory memory{process};
    const FlagLayout& table = layout.flag;
    const uint64_t count = std::min<uint64_t>(table.count.read(memory), 10'000);
    const uint64_t first = table.flags.read(memory);
    for (uint64_t index = 0; index < count; index++) {
        const uint64_t flag = first + index * table.size;
        if (memory.text(table.name.read(memory, flag)) == name) {
            return memory.value<uint8_t>(table.address.read(memory, flag)) != 0;
        }
    }
    return std::nullopt;
}

CounterAddresses Vm::counters(const Memory& process) const {
    const CachedMemory memory{process};
    const CounterLayout& table = layout.counter;
    const uint64_t start = table.start.read(memory);
    const uint64_t count = std::min<uint64_t>(table.entry_count.read(memory, start), 10'000);
    uint64_t entry = start + table.first_entry.read(memory, start);
    CounterAddresses counters;
    for (uint64_t index = 0; index < count; index++) {
        counters.emplace(memory.text(entry + table.name_offset.read(memory, entry)),
                         entry + table.data_offset.read(memory, entry));
        entry += table.entry_length.read(memory, entry);
    }
    return counters;
}

}  // namespace perf_java::hotspot
