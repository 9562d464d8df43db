#include "hotspot/cached_memory.h"

#include <algorithm>
#include <utility>

namespace perf_java::hotspot {

CachedMemory::CachedMemory(const Memory& source, CacheSize size)
    : source_{source},
      page_size_{size.page_bytes},
      ring_{std::make_unique_for_overwrite<char[]>(size.pages * size.page_bytes)},
      slots_(size.pages) {}

size_t CachedMemory::claim_slot(uint64_t page) const {
    slots_[oldest_slot_] = {page, page_size_};
    slot_of(page) = oldest_slot_;
    return std::exchange(oldest_slot_, oldest_slot_ + 1 < slots_.size() ? oldest_slot_ + 1 : 0);
}

size_t CachedMemory::read_some(uint64_t address, std::span<char> buffer) const {
    if (buffer.size() > 2 * page_size_) {
        return source_.read_some(address, buffer);
    }
    size_t done = 0;
    while (done < buffer.size()) {
        const uint64_t offset = (address + done) & (page_size_ - 1);
        const uint64_t page = address + done - offset;
        if (!has(page)) {
            const size_t slot = claim_slot(page);
            slots_[slot].size = source_.read_some(page, {bytes_of(slot), page_size_});
        }
        const size_t slot = slot_of(page);
        if (offset >= slots_[slot].size) {
            // A page here may span several of the kernel's, and a mapping may begin at any of those.
            return done + source_.read_some(address + done, buffer.subspan(done));
        }
        const size_t count = std::min(buffer.size() - done, slots_[slot].size - offset);
        std::memcpy(buffer.data() + done, bytes_of(slot) + offset, count);
        done += count;
    }
    return done;
}

std::string_view CachedMemory::view_of_copy(uint64_t address, size_t size) const {
    copy_.resize(size);
    return {copy_.data(), read_some(address, copy_)};
}

std::string_view CachedMemory::text_view(uint64_t address) const {
    std::string_view bytes = view(address, std::min(longest_text, page_of(address) + page_size_ - address));
    if (bytes.find('\0') == std::string_view::npos) {
        bytes = view(address, longest_text);
    }
    return bytes.substr(0, bytes.find('\0'));
}

void CachedMemory::prefetch(std::span<const uint64_t> addresses, size_t size) const {
    size_t first = oldest_slot_;
    const auto want = [&](uint64_t page) {
        if (page != 0 && !has(page) && claim_slot(page) == slots_.size() - 1) {
            fill_slots(first, slots_.size() - first);
            first = 0;
        }
    };
    uint64_t last_page = 0;
    for (const uint64_t address : addresses) {
        for (const uint64_t page : {page_of(address), page_of(address + size - 1)}) {
            if (page != last_page) {
                want(page);
                last_page = page;
            }
        }
    }
    if (oldest_slot_ > first) {
        fill_slots(first, oldest_slot_ - first);
    }
}

void CachedMemory::fill_slots(size_t first, size_t count) const {
    const std::span slots = std::span{slots_}.subspan(first, count);
    // The kernel takes neighbouring pages faster as one piece.
    std::array<iovec, UINT8_MAX> pieces;
    size_t piece_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || slots[i].page != slots[i - 1].page + page_size_) {
            pieces[piece_count++] = {reinterpret_cast<void*>(slots[i].page), 0};
        }
        pieces[piece_count - 1].iov_len += page_size_;
    }
    const size_t size =
        source_.read_pieces(std::span{pieces}.first(piece_count), {bytes_of(first), count * page_size_});
    // The first unreadable page and those after it are left to `read_some`.
    std::ranges::fill(slots.subspan(size / page_size_), Slot{});
}

}  // namespace perf_java::hotspot
