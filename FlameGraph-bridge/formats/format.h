#pragma once

#include "formats/input.h"
#include "formats/options.h"
#include "os/output_file.h"
#include "profile/merge.h"
#include "profile/recording.h"

namespace perf_java {

struct Comparison;

/// A row of the format table. A function is null where the format cannot do that.
struct Format {
    /// For --format. Empty if it is only read.
    std::string_view name;
    std::string_view ending;
    /// How much of each sample it shows.
    Detail detail = Detail::totals;
    /// Tells the format from the start of an input: 4 KiB of it, and then more and more whole lines.
    bool (*sniff)(std::string_view head) = nullptr;
    /// Throws if the input has no sample.
    Recording (*read)(Input& input, const ReadOptions& options) = nullptr;
    /// Both take spelled profiles.
    void (*write)(const Profile& profile, const WriteOptions& options, OutputFile& file) = nullptr;
    void (*write_diff)(const Comparison& comparison, const DiffOptions& options, OutputFile& file) = nullptr;
    /// Such a format is told by its first bytes, before any guess at text.
    bool is_binary = false;
    /// In place of `write`, for a format that holds several events.
    void (*write_tracks)(Tracks tracks, const WriteOptions& options, OutputFile& file) = nullptr;
};

/// The row of the text views comes first.
std::span<const Format> all_formats();

struct Output {
    /// "-" is stdout.
    std::string path = "-";
    const Format* format = all_formats().data();

    bool is_text() const { return format == all_formats().data(); }
    /// It shows what --view names, as text or as JSON.
    bool is_view() const { return is_text() || format->name == "json"; }
    /// A perf.data is written by the sampler as it goes, since a Profile cannot become one.
    bool is_perf_data() const { return format->write == nullptr && format->write_tracks == nullptr; }
};

/// Takes the format from `format_name` or, if that is empty, from the path's ending. Throws UsageError.
Output output_for(const std::string& path, std::string_view format_name = {});

/// Writes the whole file or nothing. The output is no perf.data.
void write_tracks(Tracks tracks, const Output& output, const WriteOptions& options = {});
inline void write_profile(const Profile& profile, const Output& output, const WriteOptions& options = {}) {
    write_tracks({&profile, 1}, output, options);
}

}  // namespace perf_java
