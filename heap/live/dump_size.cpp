#include "heap/live/dump_size.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/cgroups.h"
#include "os/error.h"
#include "os/fd.h"
#include "os/process_status.h"

namespace perf_java::heap {
namespace {

constexpr uint64_t instance_record_bytes = 25;
constexpr uint64_t number_array_record_bytes = 18;
/// With compact headers. Larger ones only make the bounds looser.
constexpr uint64_t least_header_bytes = 8;
constexpr uint64_t least_array_header_bytes = 12;
/// A dump has every name that the JVM knows: those of its class archive, and those of each class.
constexpr uint64_t archived_name_bytes = 8 << 20;
constexpr uint64_t name_bytes_of_a_class = 4 << 10;

bool is_array_of_numbers(std::string_view name) {
    constexpr std::string_view names[] = {"boolean[]", "byte[]", "char[]",  "short[]",
                                          "int[]",     "long[]", "float[]", "double[]"};
    return std::ranges::count(names, name) > 0;
}

/// Every JVM has nodes of a HashMap, which hold an int and three references.
bool has_wide_references(std::span<const ClassRow> classes) {
    const auto node = std::ranges::find(classes, "java.util.HashMap$Node", &ClassRow::name);
    return node != classes.end() &&
           (node->shallow_bytes == 40 * node->instances || node->shallow_bytes == 48 * node->instances);
}

}  // namespace

uint64_t dump_bound_from_memory(const Jvm& jvm) {
    std::string status = try_read_file(proc_path(jvm.pid, "status")).value_or("");
    std::ranges::replace(status, '\t', ' ');
    const std::optional<uint64_t> resident_kib = number_after(status, "VmRSS:");
    if (!resident_kib) {
        throw Error{fmt::format("JVM {} has exited", jvm.pid)};
    }
    const uint64_t kib = *resident_kib + number_after(status, "VmSwap:").value_or(0) +
                         number_after(status, "HugetlbPages:").value_or(0);
    // Nothing grows more than an object without fields.
    return (kib << 10) / least_header_bytes * instance_record_bytes + archived_name_bytes;
}

uint64_t dump_bound_from_histogram(std::span<const ClassRow> classes) {
    const uint64_t widening = has_wide_references(classes) ? 1 : 2;
    uint64_t bound = archived_name_bytes;
    for (const ClassRow& row : classes) {
        const uint64_t header = row.name.ends_with("[]") ? least_array_header_bytes : least_header_bytes;
        const uint64_t values = row.shallow_bytes - std::min(row.shallow_bytes, row.instances * header);
        bound += is_array_of_numbers(row.name) ? values + row.instances * number_array_record_bytes
                                               : values * widening + row.instances * instance_record_bytes;
        bound += row.name == "java.lang.Class" ? row.instances * name_bytes_of_a_class : 0;
    }
    return bound;
}

}  // namespace perf_java::heap
