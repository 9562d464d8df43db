#pragma once

#include <string>

#include "formats/format.h"
#include "formats/text/views.h"
#include "profile/profile.h"

namespace perf_java {

struct WriteOptions {
    std::string title;
    /// Puts each thread's name at the root of its stacks.
    bool threads = false;
    /// Adds the kind suffixes, such as `_[j]`.
    bool annotate = false;
    ViewOptions view;
};

/// Writes the whole file or nothing.
void write_profile(const Profile& profile, const Output& output, const WriteOptions& options = {});

}  // namespace perf_java
