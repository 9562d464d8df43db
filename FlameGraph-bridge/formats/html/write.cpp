// The page is the viewer's HTML, style and script, with the profile inside as base64 of gzip. So no name can
// end an element or start one.
#include <fmt/core.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "formats/html/pack.h"
#include "formats/json_text.h"
#include "formats/writers.h"
#include "generated/viewer_page.h"
#include "generated/viewer_script.h"
#include "generated/viewer_style.h"
#include "profile/inlined_code.h"

namespace perf_java {
namespace {

void write_page(Tracks tracks, PageKind kind, std::string_view settings, OutputFile& file) {
    const std::optional<std::vector<Profile>> told_apart = with_inlined_code_told_apart(tracks);
    const std::string packed = packed_tracks(told_apart ? *told_apart : tracks, kind, settings);
    // A browser needs no padding.
    using Base64 = boost::archive::iterators::base64_from_binary<
        boost::archive::iterators::transform_width<const char*, 6, 8>>;
    const std::string data{Base64{packed.data()}, Base64{packed.data() + packed.size()}};
    file.write(fmt::format(fmt::runtime(embedded::viewer_page), fmt::arg("style", embedded::viewer_style),
                           fmt::arg("data", data), fmt::arg("script", embedded::viewer_script)));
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
