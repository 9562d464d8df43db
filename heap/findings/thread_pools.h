#pragma once

#include <string>
#include <vector>

namespace perf_java::heap {

/// For each thread's name, the name under which it holds memory: its own, or with `*` that of its pool.
///
/// Threads that leak have to add up. So many pools that are named alike become one, such as
/// `pool-*-thread-*`, and if hundreds of single threads are left even then, they are all `*`.
std::vector<std::string> pool_names(const std::vector<std::string>& thread_names);

}  // namespace perf_java::heap
