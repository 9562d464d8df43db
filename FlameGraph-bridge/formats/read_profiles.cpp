#include "formats/read_profiles.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "formats/jfr/read.h"
#include "formats/line_reader.h"
#include "formats/readers.h"
#include "os/error.h"
#include "os/status.h"
#include "os/text.h"
#include "profile/tracks.h"

namespace perf_java {
namespace {

constexpr size_t first_look_size = size_t{1} << 15;

[[noreturn]] void throw_unknown_format(const Input& input, std::string_view head) {
    const std::string_view content = trim(clean_line(head));
    if (content.empty()) {
        throw Error{fmt::format("There is nothing in {}", input.name()), "Check the step that wrote it."};
    }
    const std::vector<std::string_view> lines = split(content, "\n");
    const auto shown =
        std::ranges::find_if(lines, [](auto line) { return !trim(line).empty() && !line.starts_with('#'); });
    if (shown == lines.end()) {
        throw Error{fmt::format("There are only comments, and no samples, in {}", input.name()),
                    "Check the step that wrote it. A program that is idle gives no samples."};
    }
    throw Error{fmt::format("Cannot tell the format of {}, which starts: {}", input.name(),
                            printable(trim(*shown).substr(0, 40))),
                "Give a perf.data, a JFR or pprof file, `perf script` text, HPROF's text, DTrace stacks or "
                "folded stacks."};
}

const Format* find_format(std::string_view head, bool is_binary) {
    const auto found = std::ranges::find_if(all_formats(), [&](const Format& format) {
        return format.sniff != nullptr && format.is_binary == is_binary && format.sniff(head);
    });
    return found != all_formats().end() ? &*found : nullptr;
}

Recording read_any_format(Input& input, const ReadOptions& options) {
    if (const Format* format = find_format(input.peek(4096), true)) {
        return format->read(input, options);
    }
    refuse_foreign_format(input.peek(first_look_size).substr(0, first_look_size), input.name());
    // Comments, or one deep stack, can fill the first look.
    for (size_t size = first_look_size;; size *= 8) {
        std::string_view head = input.peek(size).substr(0, size);
        const bool is_all = head.size() < size;
        // The names in folded text may hold a few zeros.
        const bool is_binary =
            std::ranges::count(head.substr(0, 512), '\0') > (contains(head.substr(0, 512), ";") ? 8 : 0);
        if (const size_t newline = head.find('\n'), cr = head.find('\r');
            newline == std::string_view::npos && cr < trim(head).size()) {
            throw Error{fmt::format("The lines of {} end in a bare carriage return", input.name()),
                        "Convert it: tr '\\r' '\\n'."};
        }
        const std::string_view whole_lines = is_all ? head : head.substr(0, head.rfind('\n') + 1);
        if (const Format* format = is_binary ? nullptr : find_format(whole_lines, false)) {
            return format->read(input, options);
        }
        // The folded reader names the limit that an endless line breaks.
        if (size >= max_line_length && !contains(head.substr(size / 16), "\n")) {
            return read_folded(input, options);
        }
        if (is_all || is_binary || size >= max_line_length) {
            throw_unknown_format(input, head);
        }
    }
}

void require_samples(const Profile& profile, const std::string& name) {
    if (profile.samples().empty()) {
        throw Error{fmt::format("There are no samples in {}. {}", name, join(profile.info.warnings, " ")),
                    "Record for longer, or while the program is busy."};
    }
}

std::vector<std::string> paths_or_stdin(const std::vector<std::string>& paths) {
    if (paths.empty() && isatty(STDIN_FILENO) != 0) {
        throw UsageError{"No input was given", "Name a file, or pipe one in. See --help."};
    }
    return paths.empty() ? std::vector<std::string>{"-"} : paths;
}

struct NamedRecording {
    std::string name;
    Recording recording;
};

NamedRecording read_path(const std::string& path, const ReadOptions& options) {
    if (struct stat status{}; path != "-" && stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
        return {path, read_jfr_repository(path, options)};
    }
    Input input{path};
    return {input.name(), read_any_format(input, options)};
}

/// Hands `take` each input's recording. One whose samples were all in earlier inputs is passed over.
template <typename Take>
void read_each(const std::vector<std::string>& paths, ReadOptions options, Take take) {
    SeenChunks seen;
    options.seen_chunks = &seen;
    for (const std::string& path : paths_or_stdin(paths)) {
        if (NamedRecording input = read_path(path, options); input.recording.tracks.empty()) {
            std::ranges::for_each(input.recording.info.warnings, print_warning);
        } else {
            take(std::move(input));
        }
    }
}

NamedProfile chosen_track(NamedRecording input, const ReadOptions& options) {
    Profile profile = choose_track(std::move(input.recording), options.event, input.name);
    require_samples(profile, input.name);
    return {std::move(input.name), std::move(profile)};
}

NamedTracks chosen_tracks(NamedRecording input, const ReadOptions& options) {
    NamedTracks chosen{input.name};
    if (options.event.empty()) {
        chosen.tracks = all_tracks(std::move(input.recording));
        require_samples(chosen.tracks.front(), chosen.name);
    } else {
        chosen.tracks.push_back(chosen_track(std::move(input), options).profile);
    }
    return chosen;
}

}  // namespace

Profile read_profile(Input& input, const ReadOptions& options) {
    return chosen_track({input.name(), read_any_format(input, options)}, options).profile;
}

Profile read_profiles(const std::vector<std::string>& paths, const ReadOptions& options) {
    std::vector<NamedProfile> parts;
    ReadOptions of_one_track = options;
    of_one_track.needs_other_tracks = false;
    read_each(paths, of_one_track,
              [&](NamedRecording input) { parts.push_back(chosen_track(std::move(input), options)); });
    return merged(std::move(parts), options.placing);
}

Profile read_compared_profile(const std::string& path, const ReadOptions& options) {
    ReadOptions of_one_track = options;
    of_one_track.needs_other_tracks = false;
    NamedRecording input = read_path(path, of_one_track);
    if (const std::optional<size_t> quiet = quiet_track(input.recording, options.event)) {
        return std::move(input.recording.completed(*quiet));
    }
    return chosen_track(std::move(input), options).profile;
}

std::vector<Profile> read_tracks(Input& input, const ReadOptions& options) {
    return chosen_tracks({input.name(), read_any_format(input, options)}, options).tracks;
}

std::vector<Profile> read_tracks(const std::vector<std::string>& paths, const ReadOptions& options) {
    std::vector<NamedTracks> inputs;
    read_each(paths, options,
              [&](NamedRecording input) { inputs.push_back(chosen_tracks(std::move(input), options)); });
    return merged_tracks(std::move(inputs), options.placing);
}

}  // namespace perf_java
