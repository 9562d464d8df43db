#pragma once

#include "formats/format.h"

namespace perf_java {

/// The viewer and the profile as one page that makes no request. It has a timeline if the profile has
/// `Detail::times`. The options say how it opens, and its reader can change all but the title.
void write_html(const Profile& profile, const WriteOptions& options, OutputFile& output);
void write_html_diff(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options,
                     OutputFile& output);

}  // namespace perf_java
