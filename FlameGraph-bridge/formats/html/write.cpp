#include "formats/html/write.h"

#include <fmt/core.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "formats/html/viewer_data.h"
#include "formats/json_text.h"
#include "generated/viewer_page.h"
#include "generated/viewer_script.h"
#include "generated/viewer_style.h"
#include "profile/filter.h"

namespace perf_java {
namespace {

/// All that comes from the profile is in base64, so no name can end an element or start one.
void write_page(const Profile& profile, const std::string& title, std::string_view other_settings,
                OutputFile& output) {
    std::string packed;
    GzipWriter gzip{1, [&](std::string_view bytes) { packed += bytes; }};
    write_viewer_data(profile, fmt::format(R"({{"title":{},{}}})", json_text(title), other_settings), gzip);
    gzip.finish();
    // A browser needs no padding.
    using Base64 = boost::archive::iterators::base64_from_binary<
        boost::archive::iterators::transform_width<const char*, 6, 8>>;
    const std::string data{Base64{packed.data()}, Base64{packed.data() + packed.size()}};
    output.write(fmt::format(fmt::runtime(embedded::viewer_page), fmt::arg("style", embedded::viewer_style),
                             fmt::arg("data", data), fmt::arg("script", embedded::viewer_script)));
}

}  // namespace

void write_html(const Profile& profile, const WriteOptions& options, OutputFile& output) {
    const std::string settings = fmt::format(R"("split":{},"absolute":false,"sides":null)", options.threads);
    if (std::ranges::any_of(profile.samples(),
                            [](const Sample& sample) { return sample.length > timeline_resolution; })) {
        write_page(with_waits_in_pieces(profile), options.title, settings, output);
    } else {
        write_page(profile, options.title, settings, output);
    }
}

void write_html_diff(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options,
                     OutputFile& output) {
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
    write_page(both, options.title,
               fmt::format(R"("split":false,"absolute":{},"sides":{{"before":{},"after":{}}})",
                           !options.normalize, json_text(before.name), json_text(after.name)),
               output);
}

}  // namespace perf_java
