#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hotspot/memory.h"
#include "os/mappings.h"

namespace perf_java::hotspot {

/// The mappings of one loaded file, from a process's list that begins with the first of them.
std::vector<Mapping> parts_of_file(std::span<const Mapping> mappings);

/// A 64-bit library or program as a process has it in memory. That needs no file, so it holds in containers,
/// for the vdso, and after an upgrade has replaced the file.
struct LoadedElf {
    /// Where the ELF header lies.
    uint64_t base = 0;
    /// Added to an address in the file, it gives the address in the process.
    uint64_t bias = 0;
    Elf64_Ehdr header{};
    std::vector<Elf64_Phdr> segments;

    /// `parts` come from `parts_of_file`.
    static std::optional<LoadedElf> read(const Memory& memory, std::span<const Mapping> parts);

    const Elf64_Phdr* segment(uint32_t type) const;
};

/// A symbol table with its strings.
class ElfSymbols {
public:
    /// The symbols that `elf` exports. Empty if they cannot be read.
    static ElfSymbols exported(const Memory& memory, const LoadedElf& elf);

    /// The address in the process, or 0.
    uint64_t find(std::string_view name) const;

private:
    uint64_t bias_ = 0;
    std::string symbols_;
    std::string strings_;
};

}  // namespace perf_java::hotspot
