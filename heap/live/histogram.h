#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "heap/findings/analysis.h"
#include "heap/live/pause.h"

namespace perf_java::heap {

/// The rows of `GC.class_histogram`, with the names that a dump's class list has. Nothing unless the text is
/// such a table, whole, and its rows add up to its total.
std::optional<std::vector<ClassRow>> parse_class_histogram(std::string_view text, int jdk_version);

/// Has the JVM count its objects, which pauses it. The caller has said so.
std::vector<ClassRow> count_objects(const Jvm& jvm, Objects objects);

/// The same as a report, with the words on the pause before and after.
HeapReport take_histogram(const Jvm& jvm, Objects objects);

/// The rows of that which the options ask for. Throws if they name a class that it lacks.
HeapReport narrowed_histogram(HeapReport histogram, const ReportOptions& options);

/// What a report calls the JVM's heap: "JVM 42 (Shop)".
std::string heap_name_of(const Jvm& jvm);

}  // namespace perf_java::heap
