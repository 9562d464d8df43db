// A page fault costs as much as filling the page several times over. By default malloc gives each large block
// back to the kernel, and each thread a heap of its own. Here one heap keeps what is freed, so a table that
// grows leaves its old pages to the next. Huge pages would be faster still, but in a virtual machine whose
// host takes free memory back, they can double a report's time.
#include "os/short_run.h"

#include <malloc.h>

namespace perf_java {

void tune_malloc_for_short_run() {
    constexpr int largest_block_in_heap = 32 << 20;
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, largest_block_in_heap);
    mallopt(M_TRIM_THRESHOLD, 2 * largest_block_in_heap);
    mallopt(M_TOP_PAD, 1 << 20);
}

}  // namespace perf_java
