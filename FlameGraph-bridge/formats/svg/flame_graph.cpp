#include <fmt/core.h>

#include "formats/comparison_words.h"
#include "formats/svg/write.h"
#include "formats/writers.h"
#include "profile/calls.h"
#include "profile/inlined_code.h"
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

void write_flame_graph_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file) {
    // Scaled counts keep two decimals, or a stack with one sample could round to none and read as new.
    const bool is_count = comparison.metric.unit != "nanoseconds" && comparison.metric.unit != "bytes";
    Profile both =
        compared(comparison.before.profile, comparison.after.profile, options.normalize, is_count ? 2 : 0);
    SvgOptions svg{.tree = {.has_baseline = true},
                   .comparison = SvgComparison::by_total,
                   .title = options.title.empty() ? "Differential Flame Graph" : options.title,
                   .subtitle = fmt::format("From {} to {}{}. Widths are of both together.",
                                           side_text(comparison.before), side_text(comparison.after),
                                           options.normalize ? ", scaled to one total" : ""),
                   .findings = picture_findings(comparison, options),
                   .name_type = "Frame:",
                   .background = "#e4e4e4"};
    if (comparison.has_noise() && !options.shows_all) {
        if (std::optional<Profile> told_apart = with_inlined_code_told_apart(both)) {
            both = std::move(*told_apart);
        }
        const double weight_of_amount = std::pow(10.0, both.metrics()[0].decimals);
        const double weight_of_shown =
            options.normalize ? static_cast<double>(both.total()) : weight_of_amount;
        if (options.normalize && comparison.total.before > 0) {
            svg.baseline_scale = comparison.total.after / comparison.total.before;
        }
        svg.noise_by_name.emplace();
        for (const auto& [name, self, total] : comparison.methods) {
            svg.noise_by_name->emplace_back(
                name, MethodNoise{.drawn = noise_per_root(shown_difference(total, options)) *
                                           std::sqrt(weight_of_shown),
                                  .amount = noise_per_root(total.amount) * std::sqrt(weight_of_amount)});
        }
    }
    write_svg(both, svg, file);
}

}  // namespace perf_java
