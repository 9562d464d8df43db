#include "stacks/symbols/frameless_code.h"

#include <elfutils/libdw.h>

#include <array>
#include <cstdlib>

namespace perf_java {

FramelessCode::FramelessCode(std::optional<ElfFile> file)
    : file_{std::move(file)}, rules_{file_ ? file_->frame_rules() : nullptr, dwarf_cfi_end} {}

bool FramelessCode::contains(uint64_t file_offset) const {
    constexpr int dwarf_lr = 30;
    Dwarf_Frame* found = nullptr;
    if (!rules_ || dwarf_cfi_addrframe(rules_.get(), file_->address_of(file_offset), &found) != 0) {
        return false;
    }
    const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> frame{found, std::free};
    std::array<Dwarf_Op, 3> space{};
    Dwarf_Op* ops = nullptr;
    size_t count = 0;
    // No operations, and a null pointer to them, is libdw's way to say "the same value".
    return dwarf_frame_info(found, nullptr, nullptr, nullptr) == dwarf_lr &&
           dwarf_frame_register(found, dwarf_lr, space.data(), &ops, &count) == 0 && count == 0 &&
           ops == nullptr;
}

}  // namespace perf_java
