#pragma once

#include <string>
#include <string_view>

namespace perf_java {

/// As much of a name, in valid UTF-8, as has the width of `room` Latin letters, which are at least 3. A
/// letter of Chinese, Japanese or Korean counts as two.
///
/// The package goes first, and the end stays. viewer/shell/names.js does the same after a zoom.
std::string fitted_label(std::string_view name, size_t room);

}  // namespace perf_java
