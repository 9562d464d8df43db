#include "formats/svg/flame_graph.h"

#include <fmt/core.h>

#include "formats/svg/write.h"
#include "formats/text/write.h"
#include "profile/units.h"

namespace perf_java {

namespace {

/// "1,485 samples of cpu-clock in 15.0 s, OpenJDK 17"
std::string picture_subtitle(const Profile& profile) {
    const ProfileInfo& info = profile.info;
    return fmt::format(
        "{}{}{}{}", amount_with_unit(profile.total(), profile.metrics()[0]),
        info.event.empty() ? "" : " of " + info.event,
        info.duration.count() > 0 ? " in " + short_amount(info.duration.count(), {"", "nanoseconds"}) : "",
        info.jvm.empty() ? "" : ", " + info.jvm);
}

}  // namespace

void write_flame_graph(const Profile& profile, const WriteOptions& options, OutputFile& file) {
    write_svg(profile,
              {.tree = {.thread_root = options.threads ? named_thread_roots(profile) : nullptr,
                        .annotate = options.annotate},
               .shows_suffixes = options.annotate,
               .title = options.title.empty() ? "Flame Graph" : options.title,
               .subtitle = picture_subtitle(profile),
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
    write_svg(compared(before.profile, after.profile, options.normalize, is_count ? 2 : 0),
              {.tree = {.has_baseline = true},
               .comparison = SvgComparison::by_total,
               .title = options.title.empty() ? "Differential Flame Graph" : options.title,
               .subtitle = fmt::format("From {} to {}{}. Widths are of both together.", side_text(before),
                                       side_text(after), options.normalize ? ", scaled to one total" : ""),
               .name_type = "Frame:",
               .background = "#f1f1f1"},
              file);
}

}  // namespace perf_java
