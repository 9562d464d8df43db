#include "heap/live/histogram.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "attach/load/attach.h"
#include "heap/dump/class_table.h"
#include "heap/findings/dump_facts.h"
#include "heap/findings/largest.h"
#include "os/clock.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

/// Takes "   4:    146    196992  [Ljava.lang.String; (java.base@21)". The module is there from JDK 9 on
/// (KlassInfoEntry::print_on in memory/heapInspection.cpp). A class's name may have spaces.
std::optional<ClassRow> parse_histogram_row(std::string_view line, int jdk_version) {
    const std::vector<std::string_view> words = split(line, " ");
    if (words.size() < 4 || !words[0].ends_with(':')) {
        return std::nullopt;
    }
    const auto instances = parse_integer<uint64_t>(words[1]);
    const auto bytes = parse_integer<uint64_t>(words[2]);
    if (!instances || !bytes) {
        return std::nullopt;
    }
    std::string name{line.substr(words[3].data() - line.data())};
    name = name.ends_with(')') ? name.substr(0, name.rfind(" (")) : name;
    // Before hidden classes, a lambda's class got a number after a slash only when its name was printed.
    if (const size_t slash = name.find('/');
        slash != std::string::npos && jdk_version > 0 && jdk_version < 15) {
        name.erase(slash, name.find(';', slash) - slash);
    }
    return ClassRow{.name = class_name_of(name), .instances = *instances, .shallow_bytes = *bytes};
}

}  // namespace

std::optional<std::vector<ClassRow>> parse_class_histogram(std::string_view text, int jdk_version) {
    std::vector<ClassRow> rows;
    uint64_t bytes = 0;
    std::optional<uint64_t> total;
    for (const std::string_view line : split(text, "\n")) {
        if (std::optional<ClassRow> row = parse_histogram_row(line, jdk_version)) {
            bytes += row->shallow_bytes;
            rows.push_back(std::move(*row));
        } else if (line.starts_with("Total ")) {
            total = parse_integer<uint64_t>(split(line, " ").back());
        }
    }
    // A JVM that is short of native memory warns above the table that it has left classes out.
    if (total != bytes || contains(text.substr(0, text.find("#instances")), "undercounted")) {
        return std::nullopt;
    }
    return rows;
}

std::vector<ClassRow> count_objects(const Jvm& jvm, Objects objects) {
    const LongRequest request{jvm};
    const auto start = monotonic_now();
    const AttachReply reply = request.ask(
        {"jcmd", objects == Objects::all ? "GC.class_histogram -all" : "GC.class_histogram"}, [&] {
            show_progress(fmt::format("JVM {} counts its objects: {:.0f} s", jvm.pid,
                                      in_seconds(monotonic_now() - start)));
        });
    clear_progress();
    std::optional<std::vector<ClassRow>> rows = parse_class_histogram(reply.text, jvm.version);
    if (reply.status != 0 || !rows) {
        throw Error{fmt::format("JVM {} gave no whole histogram, but: {}", jvm.pid, excerpt_of(reply.text)),
                    "Try again, and see what the JVM has printed."};
    }
    return std::move(*rows);
}

HeapReport take_histogram(const Jvm& jvm, Objects objects) {
    refuse_unattachable(jvm);
    announce_pause(jvm, objects, "counts its objects");
    const PauseClock clock{jvm};
    HeapReport report{.classes = count_objects(jvm, objects)};
    print_status(clock.sentence());
    report.dump = facts_of(report.classes, heap_name_of(jvm), std::time(nullptr));
    return report;
}

HeapReport narrowed_histogram(HeapReport histogram, const ReportOptions& options) {
    if (!options.class_name.empty()) {
        const auto dotted = [](std::string name) {
            std::ranges::replace(name, '$', '.');
            return '.' + name;
        };
        const std::string ending = dotted(class_name_of(trim(options.class_name)));
        std::erase_if(histogram.classes,
                      [&](const ClassRow& row) { return !dotted(row.name).ends_with(ending); });
        if (histogram.classes.empty()) {
            throw Error{fmt::format("The heap has no object of a class '{}'", options.class_name),
                        "Without --class, `--limit 0` lists those that it has."};
        }
    }
    histogram.omitted_classes = keep_largest(histogram.classes, options.nodes, &ClassRow::shallow_bytes);
    return histogram;
}

std::string heap_name_of(const Jvm& jvm) {
    return printable(fmt::format("JVM {} ({})", jvm.pid, jvm.main_class));
}

}  // namespace perf_java::heap
