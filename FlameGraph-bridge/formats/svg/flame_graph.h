#pragma once

#include "formats/format.h"

namespace perf_java {

/// The pictures of `report` and `diff`, which choose the options of `write_svg` themselves.
void write_flame_graph(const Profile& profile, const WriteOptions& options, OutputFile& file);
void write_flame_graph_diff(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options,
                            OutputFile& file);

}  // namespace perf_java
