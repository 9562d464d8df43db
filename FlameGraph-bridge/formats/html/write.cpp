// Writes the page of a profile, or of a comparison.
#include <fmt/core.h>

#include "formats/html/pack.h"
#include "formats/html/page.h"
#include "formats/json_text.h"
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

}  // namespace

void write_html(Tracks tracks, const WriteOptions& options, OutputFile& file) {
    const std::string settings = fmt::format(R"({{"title":{},"split":{},"absolute":false,"sides":null}})",
                                             json_text(options.title), options.threads);
    write_page(tracks, PageKind::recording, settings, file);
}

void write_html_diff(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options,
                     OutputFile& file) {
    Profile both = compared(before.profile, after.profile, false);
    both.info.event = after.profile.info.event;
    for (const NamedProfile* side : {&before, &after}) {
        const ProfileInfo& info = side->profile.info;
        both.info.lost_samples += info.lost_samples;
        both.info.cut_stacks += info.cut_stacks;
        both.info.unnamed_frames += info.unnamed_frames;
        for (const std::string& warning : info.warnings) {
            both.info.warnings.push_back(fmt::format("{}: {}", side->name, warning));
        }
    }
    const std::string settings = fmt::format(
        R"({{"title":{},"split":false,"absolute":{},"sides":{{"before":{},"after":{}}}}})",
        json_text(options.title), !options.normalize, json_text(before.name), json_text(after.name));
    write_page({&both, 1}, PageKind::comparison, settings, file);
}

}  // namespace perf_java
