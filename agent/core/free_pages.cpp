#include "agent/core/free_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace perf_java::agent {
namespace {

/// Just under the size from which glibc may map a block afresh.
constexpr size_t reclaimed_block_bytes = 120 << 10;
constexpr size_t most_reclaimed_blocks = 8192;
/// So many blocks in a row without a page in memory show that malloc has no more to give.
constexpr int unused_blocks_at_the_end = 16;

/// False if none was in memory.
bool drop_pages_of(void* block) {
    const uintptr_t page = getpagesize();
    const uintptr_t begin = (reinterpret_cast<uintptr_t>(block) + page - 1) / page * page;
    const uintptr_t end = (reinterpret_cast<uintptr_t>(block) + reclaimed_block_bytes) / page * page;
    std::array<unsigned char, reclaimed_block_bytes / 4096> pages{};
    return begin < end && mincore(reinterpret_cast<void*>(begin), end - begin, pages.data()) == 0 &&
           std::ranges::any_of(
               pages, [](unsigned char state) { return (state & 1) != 0; }) &&
           madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED) == 0;
}

}  // namespace

void give_back_free_pages() {
    std::vector<void*> blocks;
    blocks.reserve(most_reclaimed_blocks);
    for (int unused = 0; unused < unused_blocks_at_the_end && blocks.size() < most_reclaimed_blocks;) {
        void* block = std::malloc(reclaimed_block_bytes);
        if (block == nullptr) {
            break;
        }
        blocks.push_back(block);
        unused = drop_pages_of(block) ? 0 : unused + 1;
    }
    std::ranges::for_each(blocks, std::free);
}

}  // namespace perf_java::agent
