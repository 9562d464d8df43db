#include "formats/read_profiles.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "formats/line_reader.h"
#include "formats/perf_data/read.h"
#include "formats/pprof/read.h"
#include "formats/text_formats.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/merge.h"

namespace perf_java {
namespace {

constexpr size_t first_look_size = size_t{1} << 15;

/// A file that people hand to a profiler by mistake.
struct ForeignFormat {
    std::string_view start;
    const char* name;
    const char* fix;
};

constexpr const char* use_the_recording = "Give the recording that it was made from, or keep one as .pb.gz.";
constexpr const char* save_as_utf8 = "Convert it: iconv -f UTF-16 -t UTF-8.";
constexpr ForeignFormat foreign_formats[] = {
    {"\xff\xfe", "UTF-16 text", save_as_utf8},
    {"\xfe\xff", "UTF-16 text", save_as_utf8},
    {{"FLR\0", 4}, "a Java Flight Recorder file", "Convert it to folded stacks first."},
    {"JAVA PROFILE 1.0", "an HPROF file", "Record with `perf-java record -e alloc` instead."},
    {"\177ELF", "a program", "Give a recording, such as perf.data."},
    {"PK\3\4", "a zip archive", "Unpack it first."},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", "Unpack it first: zstd -dc FILE | perf-java report -."},
    {"\3757zXZ", "compressed with xz", "Unpack it first: xz -dc FILE | perf-java report -."},
    {"BZh91AY", "compressed with bzip2", "Unpack it first: bzip2 -dc FILE | perf-java report -."},
    {"<?xml", "an SVG or other XML", use_the_recording},
    {"<svg", "an SVG", use_the_recording},
    {"<!DOCTYPE", "a web page", use_the_recording},
    {"<!doctype", "a web page", use_the_recording},
    {"{\"", "JSON", use_the_recording},
};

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
                "Give a perf.data, a pprof file, `perf script` text, DTrace stacks or folded stacks."};
}

Profile read_perf_input(Input& input, const ReadOptions& options) {
    PerfStreamOptions stream_options{.input_name = input.name(), .event = options.event};
    stream_options.detail = options.detail == Detail::totals ? Detail::totals : Detail::times;
    stream_options.naming = options.naming;
    if (input.plain_file() >= 0) {
        return read_perf_data(input.plain_file(), stream_options);
    }
    PerfStream stream{stream_options};
    for (std::string_view bytes = input.peek(1); !bytes.empty(); bytes = input.peek(1)) {
        stream.feed(bytes);
        input.skip(bytes.size());
    }
    stream.finish();
    return stream.take();
}

Profile read_text(Input& input, const ReadOptions& options) {
    for (const ForeignFormat& format : foreign_formats) {
        if (input.peek(first_look_size).starts_with(format.start)) {
            throw Error{fmt::format("Cannot read {}, which is {}", input.name(), format.name), format.fix};
        }
    }
    // Comments, or one deep stack, can fill the first look.
    for (size_t size = first_look_size;; size *= 8) {
        std::string_view head = input.peek(size).substr(0, size);
        const bool is_all = head.size() < size;
        const bool is_binary =
            head.substr(0, 512).find('\0') != std::string_view::npos && !contains(head.substr(0, 512), ";");
        if (const size_t newline = head.find('\n'), cr = head.find('\r');
            newline == std::string_view::npos && cr < trim(head).size()) {
            throw Error{fmt::format("The lines of {} end in a bare carriage return", input.name()),
                        "Convert it: tr '\\r' '\\n'."};
        }
        const std::optional<TextFormat> format =
            is_binary ? std::nullopt : text_format_of(is_all ? head : head.substr(0, head.rfind('\n') + 1));
        if (format == TextFormat::perf_script) {
            return read_perf_script(input, options);
        }
        if (format == TextFormat::dtrace) {
            return read_dtrace(input, options);
        }
        // The folded reader names the limit that an endless line breaks.
        if (format == TextFormat::folded ||
            (size >= max_line_length && !contains(head.substr(size / 16), "\n"))) {
            return read_folded(input, options);
        }
        if (is_all || is_binary || size >= max_line_length) {
            throw_unknown_format(input, head);
        }
    }
}

}  // namespace

Profile read_profile(Input& input, const ReadOptions& options) {
    const std::string_view head = input.peek(4096);
    Profile profile = looks_like_perf_data(head) ? read_perf_input(input, options)
                      : looks_like_pprof(head)   ? read_pprof(input, options.detail)
                                                 : read_text(input, options);
    if (profile.samples().empty()) {
        throw Error{
            fmt::format("There are no samples in {}. {}", input.name(), join(profile.info.warnings, " ")),
            "Record for longer, or while the program is busy."};
    }
    return profile;
}

Profile read_profiles(const std::vector<std::string>& paths, const ReadOptions& options) {
    if (paths.empty() && isatty(STDIN_FILENO) != 0) {
        throw UsageError{"No input was given", "Name a file, or pipe one in. See --help."};
    }
    std::vector<NamedProfile> parts;
    for (const std::string& path : paths.empty() ? std::vector<std::string>{"-"} : paths) {
        Input input{path};
        parts.push_back({input.name(), read_profile(input, options)});
    }
    return merged(std::move(parts));
}

}  // namespace perf_java
