#include "formats/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "formats/folded/write.h"
#include "formats/hprof/read.h"
#include "formats/jfr/read.h"
#include "formats/jfr/write.h"
#include "formats/perf_data/read.h"
#include "formats/pprof/write.h"
#include "formats/readers.h"
#include "formats/writers.h"
#include "os/error.h"
#include "os/status.h"
#include "os/text.h"
#include "profile/thread_groups.h"

namespace perf_java {
namespace {

std::string list_formats(std::string_view Format::* column) {
    std::vector<std::string> words;
    for (const Format& format : all_formats()) {
        if (!format.name.empty()) {
            words.emplace_back(format.*column);
        }
    }
    return join(words, ", ");
}

template <TextFormat format>
bool looks_like(std::string_view head) {
    return text_format_of(head) == format;
}

}  // namespace

std::span<const Format> all_formats() {
    using enum Detail;
    static constexpr Format formats[] = {
        {"text", ".txt", totals, nullptr, nullptr, nullptr, write_text_diff, false, write_text},
        // Before the guesses at text, since the rows of `cpu=old` end in a number as folded stacks do.
        {.sniff = looks_like_hprof_text, .read = read_hprof_text},
        {"folded", ".folded", totals, looks_like<TextFormat::folded>, read_folded, write_folded_stacks,
         write_folded_diff},
        {"collapsed", ".collapsed", totals, nullptr, nullptr, write_folded_stacks, write_folded_diff},
        {"svg", ".svg", totals, nullptr, nullptr, write_flame_graph, write_flame_graph_diff},
        {"html", ".html", times, nullptr, nullptr, nullptr, write_html_diff, false, write_html},
        {"pprof", ".pb.gz", times, looks_like_pprof, read_pprof, nullptr, nullptr, true, write_pprof},
        {"jfr", ".jfr", times, looks_like_jfr, read_jfr, nullptr, nullptr, true, write_jfr},
        {"speedscope", ".speedscope.json", times, nullptr, nullptr, write_speedscope},
        {"json", ".json", totals, nullptr, nullptr, nullptr, write_json_diff, false, write_json},
        {"data", ".data", totals, looks_like_perf_data, read_perf_data, nullptr, nullptr, true},
        {.sniff = looks_like<TextFormat::perf_script>, .read = read_perf_script},
        {.sniff = looks_like<TextFormat::dtrace>, .read = read_dtrace},
    };
    return formats;
}

Output output_for(const std::string& path, std::string_view format_name) {
    std::string lowered = path;
    std::ranges::transform(path, lowered.begin(), [](unsigned char c) { return std::tolower(c); });
    for (const Format& row : all_formats()) {
        if (!row.name.empty() &&
            (format_name.empty() ? lowered.ends_with(row.ending)
                                 : format_name == row.name || format_name == row.ending.substr(1))) {
            return {path, &row};
        }
    }
    if (!format_name.empty()) {
        throw UsageError{fmt::format("There is no format '{}'", format_name),
                         fmt::format("Use one of {}.", list_formats(&Format::name))};
    }
    if (path == "-" || path == "/dev/stdout" || path == "/dev/null") {
        return {path};
    }
    throw UsageError{fmt::format("The name '{}' does not say which format to write", path),
                     fmt::format("Give --format, or end it in one of {}.", list_formats(&Format::ending))};
}

const Profile& only_track(Tracks tracks, const std::function<bool(const Profile&)>& fits,
                          std::vector<std::string>* warnings) {
    const auto has_samples = [](const Profile& track) { return !track.samples().empty(); };
    const auto chosen =
        std::ranges::find_if(tracks, [&](const Profile& track) { return has_samples(track) && fits(track); });
    if (chosen == tracks.end()) {
        return tracks.front();
    }
    std::vector<std::string> others;
    for (const Profile& track : tracks) {
        if (&track != &*chosen && has_samples(track) && fits(track)) {
            others.push_back(track.info.event);
        }
    }
    if (!others.empty()) {
        const std::string warning = fmt::format(
            "Kept the first event, {}, and dropped {}. Choose with `report -e`, or put %e in the "
            "output's name.",
            chosen->info.event, join(others, ", "));
        print_warning(warning);
        if (warnings != nullptr) {
            warnings->push_back(warning);
        }
    }
    return *chosen;
}

void write_tracks(Tracks tracks, const Output& output, const WriteOptions& options) {
    OutputFile file{output.path};
    // A binary file is for keeping, and has every thread.
    const bool lists_slow_calls =
        output.is_view() ? options.view.view == View::calls : output.format->write_tracks != nullptr;
    const std::optional<std::vector<Profile>> grouped =
        output.format->is_binary ? std::nullopt
                                 : with_virtual_threads_grouped(
                                       tracks, lists_slow_calls ? SlowCallers::apart : SlowCallers::grouped);
    tracks = grouped ? *grouped : tracks;
    if (output.format->write_tracks != nullptr) {
        output.format->write_tracks(tracks, options, file);
    } else {
        output.format->write(only_track(tracks, [](const Profile&) { return true; }), options, file);
    }
    file.commit();
}

}  // namespace perf_java
