#pragma once

#include <string>

#include "os/output_file.h"
#include "profile/merge.h"
#include "profile/profile.h"

namespace perf_java {

/// How the page opens. Its reader can change all but the title.
struct HtmlOptions {
    /// By default, from the profile's command.
    std::string title;
    bool split_threads = false;
    /// For a diff: scales `before` to the total of `after`.
    bool normalize = true;
};

/// The viewer and the profile as one page that makes no request. It has a timeline if the profile has
/// `Detail::times`.
void write_html(const Profile& profile, const HtmlOptions& options, OutputFile& output);

/// A page that compares two profiles by their first metrics, which must have the same unit.
void write_html_diff(const NamedProfile& before, const NamedProfile& after, const HtmlOptions& options,
                     OutputFile& output);

}  // namespace perf_java
