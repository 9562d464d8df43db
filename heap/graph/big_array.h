#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace perf_java::heap {

inline void fetch_early(const void* address) {
    __builtin_prefetch(address);
    // Without this, GCC takes a function that only prefetches for one with no effect, and drops its calls.
    asm volatile("");
}

/// An array of zeros with an item for each object. Pages that are never touched cost nothing, and the others
/// are huge where the kernel allows, since a graph is walked at random.
template <typename Item>
class BigArray {
public:
    BigArray() = default;
    explicit BigArray(size_t size) : items_{static_cast<Item*>(std::calloc(size + 1, sizeof(Item)))} {
        if (!items_) {
            throw std::bad_alloc{};
        }
        constexpr uintptr_t huge_page = 2 << 20;
        const uintptr_t start =
            (reinterpret_cast<uintptr_t>(items_.get()) + huge_page - 1) & ~(huge_page - 1);
        const uintptr_t end = reinterpret_cast<uintptr_t>(items_.get() + size) & ~(huge_page - 1);
        if (start < end) {
            madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
        }
    }

    Item& operator[](size_t index) { return items_.get()[index]; }
    const Item& operator[](size_t index) const { return items_.get()[index]; }

private:
    struct Free {
        void operator()(Item* items) const { std::free(items); }
    };

    std::unique_ptr<Item, Free> items_;
};

}  // namespace perf_java::heap
