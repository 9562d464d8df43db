#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hotspot/memory.h"

namespace perf_java::hotspot {

struct CacheSize {
    /// A power of two.
    size_t page_bytes = 4096;
    /// The first use of each costs a page fault, which takes as long as to read the page.
    uint8_t pages = 128;
};

/// Keeps recent pages, for many small reads of memory that is taken not to change meanwhile.
///
/// The pages lie in a ring, where each new one replaces the oldest. So those that are fetched together lie
/// together, one call to the kernel fills them all, and none of them pushes out another.
class CachedMemory final : public Memory {
public:
    explicit CachedMemory(const Memory& source, CacheSize size = {});

    size_t read_some(uint64_t address, std::span<char> buffer) const override;

    /// The same without a copy. It lasts until the next use of this object. The caller bounds `size`.
    std::string_view view(uint64_t address, size_t size) const {
        const uint64_t offset = address & (page_size_ - 1);
        const size_t slot = slot_of(address - offset);
        return slots_[slot].page == address - offset && offset + size <= slots_[slot].size
                   ? std::string_view{bytes_of(slot) + offset, size}
                   : view_of_copy(address, size);
    }
    uint64_t word(uint64_t address) const { return load<uint64_t>(view(address, 8), 0); }

    /// As Memory::text, and it lasts as a view does.
    std::string_view text_view(uint64_t address) const;
    uint64_t page_of(uint64_t address) const { return address & ~(page_size_ - 1); }

    /// Makes later reads of `size` bytes at these addresses faster, and changes no result. A call to the
    /// kernel costs more than the copy of a page, so this asks for all pages that are missing at once.
    void prefetch(std::span<const uint64_t> addresses, size_t size) const;

private:
    static constexpr int index_bits = 12;

    struct Slot {
        uint64_t page = UINT64_MAX;
        /// How much of the page could be read.
        size_t size = 0;
    };

    /// The slot that has `page`, if any has.
    uint8_t& slot_of(uint64_t page) const {
        // Multiplying by 2^64 over the golden ratio spreads the addresses over the index.
        return index_[page * 0x9e3779b97f4a7c15 >> (64 - index_bits)];
    }
    bool has(uint64_t page) const { return slots_[slot_of(page)].page == page; }
    char* bytes_of(size_t slot) const { return ring_.get() + slot * page_size_; }
    std::string_view view_of_copy(uint64_t address, size_t size) const;
    /// Gives the oldest slot to `page`.
    size_t claim_slot(uint64_t page) const;
    /// Reads the pages of slots that have just been claimed.
    void fill_slots(size_t first, size_t count) const;

    const Memory& source_;
    size_t page_size_;
    std::unique_ptr<char[]> ring_;
    mutable std::vector<Slot> slots_;
    mutable std::array<uint8_t, 1 << index_bits> index_{};
    mutable size_t oldest_slot_ = 0;
    mutable std::string copy_;
};

}  // namespace perf_java::hotspot
