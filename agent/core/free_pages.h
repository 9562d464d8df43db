#pragma once

namespace perf_java::agent {

/// Gives the kernel the pages that this thread has freed and malloc still holds.
///
/// To list its code HotSpot allocates a queue entry for each method, on our thread. Once that is freed, glibc
/// keeps it in the thread's arena. malloc_trim would lock every arena of the program, and leaves the end of a
/// thread's arena alone. So this takes the free memory from malloc in blocks, drops their pages, and frees
/// them again.
void give_back_free_pages();

}  // namespace perf_java::agent
