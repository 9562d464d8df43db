#include "formats/write_profile.h"

#include <fmt/core.h>

#include "formats/folded/write.h"
#include "formats/html/write.h"
#include "formats/pprof/write.h"
#include "formats/speedscope/write.h"
#include "formats/svg/write.h"
#include "os/error.h"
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

void write_profile(const Profile& profile, const Output& output, const WriteOptions& options) {
    OutputFile file{output.path};
    const TreeOptions tree{.thread_root = options.threads ? named_thread_roots(profile) : nullptr,
                           .annotate = options.annotate};
    switch (output.format) {
        case Format::text:
            file.write(options.title.empty() ? "" : printable(options.title) + "\n\n");
            file.write(text_view(profile, options.view, options.threads, options.annotate));
            break;
        case Format::folded:
            write_folded(profile, tree, file);
            break;
        case Format::svg:
            write_svg(profile,
                      {.tree = tree,
                       .shows_suffixes = options.annotate,
                       .title = options.title.empty() ? "Flame Graph" : options.title,
                       .subtitle = picture_subtitle(profile),
                       .name_type = "Frame:",
                       .palette = Palette::java,
                       .background = "grey"},
                      file);
            break;
        case Format::html:
            write_html(profile, {.title = options.title, .split_threads = options.threads}, file);
            break;
        case Format::pprof:
            write_pprof(profile, file);
            break;
        case Format::speedscope:
            write_speedscope(profile, file);
            break;
        case Format::perf_data:
            throw UsageError{"Only `perf-java record` can write a perf.data",
                             "To keep a profile, write a .pb.gz."};
    }
    file.commit();
}

}  // namespace perf_java
