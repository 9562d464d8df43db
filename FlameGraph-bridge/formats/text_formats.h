#pragma once
#include "formats/format.h"

/// The readers of text. Each counts the lines that it cannot read, and throws if there is no sample.
namespace perf_java {

enum class TextFormat : uint8_t { perf_script, dtrace, folded };

/// Tells the format from the first lines. Nothing if they are in none of them.
std::optional<TextFormat> text_format_of(std::string_view head);

/// Has the metrics of `metrics_of_event`, or only the samples if the text has no periods.
Recording read_perf_script(Input& input, const ReadOptions& options);

/// What DTrace prints for an aggregation that is keyed by stacks.
Recording read_dtrace(Input& input, const ReadOptions& options);

/// `root;caller;leaf COUNT`. With two counts a line, the metrics are "after" and "before", in that order.
Recording read_folded(Input& input, const ReadOptions& options);

/// Whether a line ends in a count, as those of folded text do.
bool ends_with_count(std::string_view line);

}  // namespace perf_java
