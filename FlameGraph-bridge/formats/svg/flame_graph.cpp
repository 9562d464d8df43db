#include <fmt/core.h>

#include "formats/svg/write.h"
#include "formats/writers.h"
#include "profile/calls.h"
#include "profile/units.h"

namespace perf_java {

void write_flame_graph(const Profile& profile, const WriteOptions& options, OutputFile& file) {
    // "1,485 samples of cpu-clock in 15.0 s, OpenJDK 17"
    const ProfileInfo& info = profile.info;
    std::string subtitle = amount_with_unit(profile.total(), profile.metrics()[0]);
    subtitle += info.event.empty() || is_weighed_by_calls(profile) ? "" : " of " + info.event;
    subtitle +=
        info.duration.count() > 0 ? " in " + short_amount(info.duration.count(), {"", "nanoseconds"}) : "";
    subtitle += info.jvm.empty() ? "" : ", " + info.jvm;
    subtitle += is_weighed_by_calls(profile) ? ". A frame includes the counted calls that it led to." : "";
    write_svg(profile,
              {.tree = tree_options(profile, options),
               .shows_suffixes = options.annotate,
               .title = options.title.empty() ? "Flame Graph" : options.title,
               .subtitle = subtitle,
               .name_type = "Frame:",
               .palette = Palette::java,
               .background = "grey"},
              file);
}

void write_flame_graph_diff(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options,
                            OutputFile& file) {
    // Scaled counts keep two decimals, or a stack with one sample could round to none and read as new.
    const bool is_count =
        after.profile.metrics()[0].unit != "nanoseconds" && after.profile.metrics()[0].unit != "bytes";
    write_svg(
        compared(before.profile, after.profile, options.normalize, is_count ? 2 : 0),
        {.tree = {.has_baseline = true},
         .comparison = SvgComparison::by_total,
         .title = options.title.empty() ? "Differential Flame Graph" : options.title,
         .subtitle = fmt::format("From {} to {}{}. Widths are of both together.", name_and_total(before),
                                 name_and_total(after), options.normalize ? ", scaled to one total" : ""),
         .name_type = "Frame:",
         .background = "#f1f1f1"},
        file);
}

}  // namespace perf_java
