#pragma once

#include "formats/format.h"
#include "heap/output/views.h"

namespace perf_java::heap {

enum class HeapFormat : uint8_t { text, json, html, svg };

struct HeapOutput {
    /// "-" is stdout.
    std::string path = "-";
    HeapFormat format = HeapFormat::text;
};

/// Takes the format from `format_name` or, if that is empty, from the path's ending. Throws unless the file
/// can be written.
HeapOutput heap_output(const std::string& path, std::string_view format_name);

/// About the most that a report for one of them takes, with its text.
uint64_t memory_for_outputs(const std::vector<HeapOutput>& outputs);

struct HeapWriteOptions {
    const HeapView* view = nullptr;
    /// The most rows in a list of text or JSON. 0 is all.
    std::optional<int> limit;
    std::string class_name;
    bool shows_contents = false;
    std::string title;
};

/// Makes as much of a report as an output asks for.
using ReportSource = std::function<HeapReport(const ReportOptions& options)>;

/// Writes the whole file or nothing.
void write_report(const ReportSource& source, const HeapOutput& output, const HeapWriteOptions& options);
/// The pictures are those of two profiles, and need holders.
void write_growth(const Snapshot& before, const Snapshot& after, const HeapOutput& output,
                  const DiffOptions& options);

}  // namespace perf_java::heap
