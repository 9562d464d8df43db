#pragma once

#include <functional>

#include "formats/format.h"

/// The writers that are reached through the format table alone.
namespace perf_java {

/// For an output that shows one event: the first track with samples that `fits`, with a warning if there are
/// more, or else the very first. The warning is also added to `warnings`.
const Profile& only_track(Tracks tracks, const std::function<bool(const Profile&)>& fits,
                          std::vector<std::string>* warnings = nullptr);

/// One view, as plain text for a terminal or a ticket.
void write_text(Tracks tracks, const WriteOptions& options, OutputFile& file);
/// The same findings, as one line of JSON.
void write_json(Tracks tracks, const WriteOptions& options, OutputFile& file);
/// Tables of the methods that changed most, by self and by total, and of those that are new or vanished.
void write_text_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file);

/// The same findings, for programs.
void write_json_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file);

/// The pictures of `report` and `diff`, which choose the options of `write_svg` themselves.
void write_flame_graph(const Profile& profile, const WriteOptions& options, OutputFile& file);
void write_flame_graph_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file);

/// The viewer and the profile as one page that makes no request. It has a timeline if the profile has
/// `Detail::times`. The options say how it opens, and its reader can change all but the title.
void write_html(Tracks tracks, const WriteOptions& options, OutputFile& file);
void write_html_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file);

/// speedscope's JSON, weighed by the first metric: one profile of all threads, then one for each thread.
/// Samples are in the order of their times.
void write_speedscope(const Profile& profile, const WriteOptions& options, OutputFile& file);

}  // namespace perf_java
