#include "formats/html/write.h"

#include <fmt/core.h>

#include <boost/beast/core/detail/base64.hpp>

#include "formats/html/viewer_data.h"
#include "formats/json_text.h"
#include "generated/viewer_page.h"
#include "generated/viewer_script.h"
#include "generated/viewer_style.h"

namespace perf_java {
namespace {

/// All that comes from the profile is in base64, so no name can end an element or start one.
void write_page(const Profile& profile, const HtmlOptions& options, std::string_view sides_json,
                OutputFile& output) {
    std::string packed;
    GzipWriter gzip{1, [&](std::string_view bytes) { packed += bytes; }};
    write_viewer_data(
        profile,
        fmt::format(R"({{"title":{},"split":{},"absolute":{},"sides":{}}})", json_text(options.title),
                    options.split_threads, !options.normalize, sides_json),
        gzip);
    gzip.finish();
    namespace base64 = boost::beast::detail::base64;
    std::string data(base64::encoded_size(packed.size()), '=');
    base64::encode(data.data(), packed.data(), packed.size());

    output.write(fmt::format(fmt::runtime(embedded::viewer_page), fmt::arg("style", embedded::viewer_style),
                             fmt::arg("data", data), fmt::arg("script", embedded::viewer_script)));
}

}  // namespace

void write_html(const Profile& profile, const HtmlOptions& options, OutputFile& output) {
    write_page(profile, options, "null", output);
}

void write_html_diff(const NamedProfile& before, const NamedProfile& after, const HtmlOptions& options,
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
    write_page(both, options,
               fmt::format(R"({{"before":{},"after":{}}})", json_text(before.name), json_text(after.name)),
               output);
}

}  // namespace perf_java
