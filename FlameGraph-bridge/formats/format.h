#pragma once

#include <string>
#include <string_view>

#include "profile/profile.h"

namespace perf_java {

/// `perf_data` is the recorder's to write: a Profile cannot become one.
enum class Format : uint8_t { text, folded, svg, html, pprof, speedscope, perf_data };

struct Output {
    /// "-" is stdout.
    std::string path = "-";
    Format format = Format::text;

    /// How much of each sample the format shows.
    Detail detail() const;
};

/// Takes the format from `format_name` or, if that is empty, from the path's ending. Throws UsageError.
Output output_for(const std::string& path, std::string_view format_name = {});

}  // namespace perf_java
