#pragma once

#include <cstdint>
#include <memory>

#include "stacks/symbols/elf_file.h"

struct Dwarf_CFI_s;

namespace perf_java {

/// Tells where an arm64 library's code has its return address in lr alone.
///
/// A function that calls no other makes no frame there, so a chain of frame pointers skips its caller.
/// Elsewhere lr is stale, and still looks like a return address.
class FramelessCode {
public:
    /// Without a file or its `.eh_frame`, no code is known to be so.
    explicit FramelessCode(std::optional<ElfFile> file);

    bool contains(uint64_t file_offset) const;

private:
    std::optional<ElfFile> file_;
    std::unique_ptr<Dwarf_CFI_s, int (*)(Dwarf_CFI_s*)> rules_;
};

}  // namespace perf_java
