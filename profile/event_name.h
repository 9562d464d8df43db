#pragma once

#include <string>
#include <string_view>

namespace perf_java {

/// perf spells one event in many ways: `cycles:P`, `cpu/cycles/P`, `cpu_atom/cycles/P`.

/// The name without the processor's unit that counted it: `cycles:P`. So the two kinds of core in a hybrid
/// processor have one event.
std::string canonical_event(std::string_view event);

/// The same without its modifiers and settings: `cycles` for `cycles:uD` and for `cycles/period=1000/`.
std::string bare_event(std::string_view event);

/// Whether the user's `wanted` means `event`. Modifiers such as `:u` may be left out.
bool is_wanted_event(std::string_view wanted, std::string_view event);

}  // namespace perf_java
