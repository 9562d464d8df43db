#include "hotspot/vm.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "hotspot/loaded_elf.h"
#include "os/error.h"
#include "os/mappings.h"
#include "os/regular_file.h"

namespace perf_java::hotspot {

Vm Vm::open(pid_t pid, const ProcessMemory& memory, const std::string& root) {
    for (const Mapping& mapping : read_mappings(pid)) {
        if (mapping.file_offset != 0 || !mapping.path.ends_with("/libjvm.so")) {
            continue;
        }
        memory.require_access(mapping.start);
        const std::optional<LoadedElf> libjvm = LoadedElf::read(memory, mapping.start);
        if (!libjvm) {
            throw Error{fmt::format("JVM {} is not a 64-bit HotSpot, so its memory cannot be read", pid)};
        }
        std::future<uint64_t> stub_list = std::async([&] {
            return find_private_variable(memory, *libjvm, open_regular_file(root, mapping.path),
                                         "_ZN12StubCodeDesc5_listE");
        });
        const VmStructs structs = VmStructs::read(memory, ElfSymbols::exported(memory, *libjvm));
        memory.require_access(mapping.start);
        if (structs.fields.empty()) {
            throw Error{fmt::format("JVM {} has not finished loading", pid), "Try again in a moment."};
        }
        return {Layout::from(structs, memory), stub_list.get()};
    }
    throw Error{fmt::format("process {} has no libjvm.so loaded", pid)};
}

std::optional<bool> Vm::flag(const Memory& process, std::string_view name) const {
    const CachedMemory memory{process};
    const FlagLayout& table = layout.flag;
    const uint64_t count = std::min<uint64_t>(table.count.at(memory), 10'000);
    const uint64_t first = table.flags.at(memory);
    for (uint64_t index = 0; index < count; index++) {
        const uint64_t flag = first + index * table.size;
        if (memory.text(table.name.at(memory, flag)) == name) {
            return memory.value<uint8_t>(table.address.at(memory, flag)) != 0;
        }
    }
    return std::nullopt;
}

uint64_t Vm::counter(const Memory& process, std::string_view name) const {
    const CachedMemory memory{process};
    const CounterLayout& table = layout.counter;
    const uint64_t start = table.start.at(memory);
    const uint64_t count = std::min<uint64_t>(table.entry_count.at(memory, start), 10'000);
    uint64_t entry = start + table.first_entry.at(memory, start);
    for (uint64_t index = 0; index < count; index++) {
        if (memory.text(entry + table.name_offset.at(memory, entry)) == name) {
            return entry + table.data_offset.at(memory, entry);
        }
        entry += table.entry_length.at(memory, entry);
    }
    return 0;
}

}  // namespace perf_java::hotspot
