// Writes the page of a profile, or of a comparison.
#include <fmt/core.h>

#include "formats/comparison_words.h"
#include "formats/html/pack.h"
#include "formats/html/page.h"
#include "formats/json_writer.h"
#include "formats/writers.h"
#include "generated/profile_body.h"
#include "generated/profile_help.h"
#include "generated/profile_script.h"
#include "generated/profile_style.h"
#include "profile/inlined_code.h"

namespace perf_java {
namespace {

void write_page(Tracks tracks, PageKind kind, std::string_view settings, OutputFile& file) {
    const std::optional<std::vector<Profile>> told_apart = with_inlined_code_told_apart(tracks);
    const PageParts parts{.subject = "profile",
                          .body = embedded::profile_body,
                          .help = embedded::profile_help,
                          .style = embedded::profile_style,
                          .script = embedded::profile_script};
    file.write(viewer_page(parts, packed_tracks(told_apart ? *told_apart : tracks, kind, settings)));
}

/// What viewer/profile/noise.js takes.
std::string page_noise(const Comparison& comparison, const DiffOptions& options) {
    if (!comparison.has_noise()) {
        return "null";
    }
    std::vector<std::string> rows;
    for (const auto& [name, self, total] : comparison.methods) {
        const std::vector noises{noise_per_root(self.share), noise_per_root(total.share),
                                 noise_per_root(self.amount), noise_per_root(total.amount)};
        if (std::isfinite(std::ranges::min(noises))) {
            JsonWriter row{"[" + json_text(name) + ","};
            add_json(row, noises);
            rows.push_back(row.text + "]");
        }
    }
    return fmt::format(R"({{"shown":{},"totalChanged":{},"methods":[{}]}})", options.shows_all,
                       comparison.total.is_beyond_noise(), join(rows, ","));
}

}  // namespace

void write_html(Tracks tracks, const WriteOptions& options, OutputFile& file) {
    const std::string settings = fmt::format(R"({{"title":{},"split":{},"absolute":false,"sides":null}})",
                                             json_text(options.title), options.threads);
    write_page(tracks, PageKind::recording, settings, file);
}

void write_html_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file) {
    Profile both = compared(comparison.before.profile, comparison.after.profile, false);
    both.info.event = comparison.after.profile.info.event;
    for (const Side* side : {&comparison.before, &comparison.after}) {
        const ProfileInfo& info = side->profile.info;
        both.info.lost_samples += info.lost_samples;
        both.info.cut_stacks += info.cut_stacks;
        both.info.unnamed_frames += info.unnamed_frames;
        std::ranges::copy(info.warnings, std::back_inserter(both.info.warnings));
    }
    JsonWriter findings;
    add_json(findings, picture_findings(comparison, options));
    const std::string settings = fmt::format(
        R"({{"title":{},"split":false,"absolute":{},"sides":{{"before":{},"after":{}}},"findings":{},"noise":{}}})",
        json_text(options.title), !options.normalize, json_text(side_name(comparison.before)),
        json_text(side_name(comparison.after)), findings.text, page_noise(comparison, options));
    write_page({&both, 1}, PageKind::comparison, settings, file);
}

}  // namespace perf_java
