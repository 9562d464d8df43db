#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "os/fd.h"
#include "stacks/symbols/symbol_table.h"

struct Dwarf_CFI_s;
struct Elf;

namespace perf_java {

/// An ELF file of either class. It is read, not mapped, so that nobody can crash us by cutting it short.
class ElfFile {
public:
    /// Nothing if `file` is not open or is no ELF file.
    static std::optional<ElfFile> open(Fd file);

    /// Raw bytes. Empty if it has none.
    std::string build_id() const;
    /// The file name in .gnu_debuglink, or empty.
    std::string debug_link() const;
    bool has_full_symbols() const;
    /// Empty if there is no such section.
    std::string_view section(std::string_view name) const;

    /// The functions by their offset in this file, with `debug_file`'s too if it is not null.
    ///
    /// Among the names of one address the choice is perf's: with a size, not weak, global, with few leading
    /// underscores, long.
    SymbolTable symbols(const ElfFile* debug_file) const;

    /// Reads `.eh_frame` and closes the file, after which only `address_of` works. Null if there is none. The
    /// caller must end it before this object goes.
    Dwarf_CFI_s* frame_rules();
    /// Where the file means this byte to be loaded, or 0.
    uint64_t address_of(uint64_t file_offset) const;

private:
    ElfFile(Fd file, Elf* elf);

    Fd file_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

/// The build id among ELF notes, such as those in /sys/kernel/notes. Empty if there is none.
std::string build_id_in_notes(std::string_view notes);

}  // namespace perf_java
