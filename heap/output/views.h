#pragma once

#include "heap/findings/analysis.h"
#include "heap/findings/growth.h"

/// Reports as plain text, for a terminal or a ticket.
namespace perf_java::heap {

/// A row of the table of views.
struct HeapView {
    std::string_view name;
    std::vector<Part> parts;
    /// Without --limit.
    size_t usual_rows = 0;
    std::string (*text)(const HeapReport& report) = nullptr;
    /// The members of the report that are its JSON: one by itself, several as an object, or none for all.
    std::vector<std::string_view> members;
};

/// Throws UsageError.
const HeapView& heap_view(std::string_view name);

/// A line for each step, each after `indent`.
std::string path_text(const std::vector<Step>& steps, std::string_view indent);
/// "table: java.util.HashMap$Node[]".
std::string step_text(std::string_view field, std::string_view name);

std::string growth_text(const Growth& growth, size_t most_rows);

}  // namespace perf_java::heap
