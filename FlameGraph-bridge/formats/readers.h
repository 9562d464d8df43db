#pragma once

#include "formats/format.h"

/// The readers in the format table, and what tells their inputs apart. perf.data's are in perf_data/read.h.
namespace perf_java {

enum class TextFormat : uint8_t { perf_script, dtrace, folded };

/// Tells the format from the first lines. Nothing if they are in none of them.
std::optional<TextFormat> text_format_of(std::string_view head);
/// Whether a line ends in a count, as those of folded text do.
bool ends_with_count(std::string_view line);
/// Whether an input is pprof, by its first few kilobytes after unpacking.
bool looks_like_pprof(std::string_view head);
/// Throws, with the format's name, if `head` is the start of a file that people hand to a profiler by
/// mistake. Many have lines that end in a number, and would pass for folded stacks.
void refuse_foreign_format(std::string_view head, std::string_view input_name);

/// Has the metrics of `metrics_of_event`, or only the samples if the text has no periods.
Recording read_perf_script(Input& input, const ReadOptions& options);
/// What DTrace prints for an aggregation that is keyed by stacks.
Recording read_dtrace(Input& input, const ReadOptions& options);
/// `root;caller;leaf COUNT`. With two counts a line, the metrics are "after" and "before", in that order.
Recording read_folded(Input& input, const ReadOptions& options);
/// pprof from any program. The file's default sample type becomes the first metric. The readers of text count
/// what they cannot read, but this one throws if the input is damaged, cut or past the limits in
/// docs/pprof.md.
Recording read_pprof(Input& input, const ReadOptions& options);

}  // namespace perf_java
