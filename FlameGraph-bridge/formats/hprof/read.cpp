// HPROF's text is a preamble and then records. A section's rows refer to traces by their numbers:
//
//     TRACE 300150: (thread=200001)
//         W.spin(W.java:5)
//         W.main(W.java:9)
//     CPU SAMPLES BEGIN (total = 33) Fri Jan  1 05:30:33 2027
//     rank   self  accum   count trace method
//        1 18.18% 18.18%       6 300150 W.spin
//     CPU SAMPLES END
//
// Which traces are cut shows only when all are known, so the rows wait for the end of the file.
#include "formats/hprof/read.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/hprof/read_tracks.h"
#include "formats/line_reader.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace hprof_text {
namespace {

/// In the order of SectionKind.
constexpr std::string_view section_names[] = {"CPU SAMPLES", "CPU TIME (ms)", "SITES", "MONITOR TIME"};
constexpr std::string_view skipped_sections[] = {"HEAP DUMP", "MONITOR DUMP"};
/// Records that tell nothing about a profile.
constexpr std::string_view skipped_records[] = {
    "THREAD END", "WAIT: ", "WAITED: ", "SLEEP: ", "SLEPT: ", "EXIT: ", "# "};

bool is_first_line(std::string_view line) {
    constexpr std::string_view version = "JAVA PROFILE 1.0.1";
    return line.starts_with(version) && line.substr(version.size()).starts_with(',');
}

/// A file of `cpu=old` has no preamble, and the records of other options may come before its rows.
bool may_open_old_layout(std::string_view line) {
    return is_old_heading(line) || parse_old_row(line) || parse_trace_line(line) ||
           line.starts_with("WAIT: MONITOR ");
}

/// Whether it is the section's name and then `word`.
bool is_edge(std::string_view line, std::string_view section, std::string_view word) {
    return line.starts_with(section) && line.substr(section.size()).starts_with(word);
}

class TextReader {
public:
    explicit TextReader(Input& input) : lines_{input}, contents_{input.name()} {}

    Recording read() {
        while (const std::optional<std::string_view> line = lines_.next()) {
            if (const std::string_view text = trim(*line); !text.empty()) {
                read_line(text);
            }
        }
        if (place_ == Place::trace || place_ == Place::section) {
            note_cut(place_ == Place::trace ? "a TRACE" : open_section_name());
        }
        add_tracks(contents_, traces_, recording_);
        lines_.add_warnings(recording_.info);
        if (std::ranges::all_of(recording_.tracks,
                                [](const Profile& track) { return track.samples().empty(); })) {
            throw_nothing_to_read();
        }
        return std::move(recording_);
    }

private:
    enum class Place : uint8_t { preamble, between_records, trace, section };

    std::string_view open_section_name() const {
        return section_names[static_cast<size_t>(contents_.sections.back().kind)];
    }

    void note_cut(std::string_view where) {
        recording_.info.warn(
            fmt::format("{} is cut short in {}. All that is whole was read.", contents_.name, where));
    }

    /// Our agent says so what a dump leaves out. A file may have thousands of dumps.
    void note_remark(std::string_view text) {
        constexpr size_t most_remarks = 20;
        if (++remark_count_ <= most_remarks) {
            recording_.info.warn(fmt::format("{} says: {}", contents_.name, printable(text)));
        } else {
            recording_.info.warn(fmt::format("{} has more lines of REMARK.", contents_.name));
        }
    }

    void read_line(std::string_view line) {
        if (place_ == Place::section && read_section_line(line)) {
            return;
        }
        const Place before = place_;
        if (begin_record(line)) {
            if (before == Place::section) {
                recording_.info.warn(fmt::format(
                    "{} has a section without its END. All that is whole was read.", contents_.name));
            }
        } else if (place_ == Place::preamble) {
            contents_.is_by_the_original |= contains(line, "(JDK 5.0 JVMTI based)");
            place_ = line.starts_with("--------") ? Place::between_records : place_;
        } else if (is_first_line(line)) {
            throw Error{
                fmt::format("{} holds the files of several runs, whose numbers clash", contents_.name),
                "To merge files, name them all in one command."};
        } else if (constexpr std::string_view remark = "REMARK: "; line.starts_with(remark)) {
            note_remark(line.substr(remark.size()));
        } else if (place_ == Place::trace && traces_.add_frame(line)) {
            lines_.check_depth(traces_.depth());
        } else if (std::ranges::none_of(skipped_records,
                                        [&](auto start) { return line.starts_with(start); })) {
            lines_.reject();
        }
    }

    /// False if no record that we read begins with the line.
    bool begin_record(std::string_view line) {
        if (const std::optional<TraceLine> trace = parse_trace_line(line)) {
            traces_.begin(*trace);
            place_ = Place::trace;
        } else if (const std::optional<ThreadLine> thread = parse_thread_line(line)) {
            traces_.add_thread(*thread);
            place_ = Place::between_records;
        } else if (is_old_heading(line) || read_old_row(line)) {
            place_ = Place::between_records;
        } else {
            return begin_section(line);
        }
        return true;
    }

    bool begin_section(std::string_view line) {
        for (const std::string_view name : skipped_sections) {
            if (is_edge(line, name, " BEGIN")) {
                skip_section(name);
                return true;
            }
        }
        for (size_t index = 0; index < std::size(section_names); ++index) {
            const auto kind = static_cast<SectionKind>(index);
            if (!is_edge(line, section_names[index], " BEGIN")) {
                continue;
            }
            if (const std::optional<uint64_t> total = parse_section_total(line);
                total || kind == SectionKind::sites) {
                contents_.sections.push_back({kind, total.value_or(0)});
                place_ = Place::section;
                return true;
            }
        }
        return false;
    }

    void skip_section(std::string_view name) {
        has_heap_dump_ |= name == skipped_sections[0];
        place_ = Place::between_records;
        while (const std::optional<std::string_view> line = lines_.next()) {
            if (line->ends_with(" END") && is_edge(trim(*line), name, " END")) {
                return;
            }
        }
        note_cut(name);
    }

    bool read_section_line(std::string_view line) {
        Section& section = contents_.sections.back();
        if (is_edge(line, open_section_name(), " END")) {
            section.has_end = true;
            place_ = Place::between_records;
            return true;
        }
        // A row that the file ends in may have lost some of its digits.
        if (line.starts_with("rank ") || line.starts_with("percent ") || !lines_.raw_line().ends_with('\n')) {
            return true;
        }
        std::optional<RankedRow> row =
            section.kind == SectionKind::sites ? parse_site_row(line) : parse_ranked_row(line);
        if (row) {
            section.rows.push_back(std::move(*row));
        }
        return row.has_value();
    }

    bool read_old_row(std::string_view line) {
        std::optional<OldRow> row = parse_old_row(line);
        if (!row) {
            return false;
        }
        contents_.old_rows.push_back(std::move(*row));
        if (!lines_.raw_line().ends_with('\n')) {
            recording_.info.warn(
                fmt::format("{} may be cut short: its last row has no end of line.", contents_.name));
        }
        return true;
    }

    [[noreturn]] void throw_nothing_to_read() const {
        const std::vector<std::string>& warnings = recording_.info.warnings;
        throw Error{
            fmt::format(
                "{} is HPROF's text, but has no row of CPU SAMPLES, CPU TIME, SITES or MONITOR TIME{}{}",
                contents_.name, warnings.empty() ? "" : ". ", join(warnings, " ")),
            has_heap_dump_ ? "A HEAP DUMP in text cannot be read. With format=b the agent writes one for "
                             "`perf-java heap`."
            : contents_.sections.empty() ? "The agent writes them when the JVM exits or gets SIGQUIT, given "
                                           "cpu=, heap=sites or monitor=y."
                                         : "Run it for longer, or while the program is busy."};
    }

    LineReader lines_;
    Contents contents_;
    Recording recording_;
    Traces traces_{recording_};
    Place place_ = Place::preamble;
    bool has_heap_dump_ = false;
    size_t remark_count_ = 0;
};

}  // namespace
}  // namespace hprof_text

bool looks_like_hprof_text(std::string_view head) {
    // A mail or a ticket may have put some lines above it.
    constexpr size_t most_lines = 10;
    const std::vector<std::string_view> lines = split(head.substr(0, 4096), "\n");
    return std::ranges::any_of(std::span{lines}.first(std::min(lines.size(), most_lines)), [](auto raw) {
        const std::string_view line = trim(clean_line(raw));
        return hprof_text::is_first_line(line) || hprof_text::may_open_old_layout(line);
    });
}

Recording read_hprof_text(Input& input, const ReadOptions& /*options*/) {
    return hprof_text::TextReader{input}.read();
}

}  // namespace perf_java
