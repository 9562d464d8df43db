#pragma once

#include <string>

#include "agent/core/system.h"

/// Sends every library's calls of the allocator through the hooks, and takes that back.
///
/// A library calls malloc through a word that the loader has filled, so one atomic write for each such word
/// puts a hook in, and another takes it out. No code is changed. The hooks call the functions that the
/// program's global scope has, which are jemalloc's if that is preloaded.
///
/// A block must never reach another allocator than it would have. So a word is replaced only if it has that
/// very function, or is sure to get it. Any other is left, and its library is reported.
///
/// The allocator's own library is left too: its calls of mmap, and of itself, would count the same bytes
/// twice. glibc is the exception, since its malloc makes those calls directly and the rest of it does not.
namespace perf_java::agent {

/// These are for the agent's thread. The hooks are in from the first `add` to the last `remove`, which must
/// follow even an `add` that fails.
Outcome add_user_of_hooks();
void remove_user_of_hooks();
/// Hooks the libraries that have been loaded since. Those of `System.load` need not wait for it.
void keep_hooks_up();

/// The path of one library whose calls go past the hooks, or nothing.
std::string unhooked_library();

}  // namespace perf_java::agent
