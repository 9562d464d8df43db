#pragma once

#include <optional>
#include <string>

#include "formats/format.h"
#include "profile/merge.h"

namespace perf_java {

/// Tables of the methods that changed most, by self and by total, and of those that are new or vanished.
std::string diff_text(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options);

/// "before.pb.gz (1,485 samples)"
std::string side_text(const NamedProfile& side);

void write_text(const Profile& profile, const WriteOptions& options, OutputFile& file);
void write_text_diff(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options,
                     OutputFile& file);

}  // namespace perf_java
