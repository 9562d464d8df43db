#include "heap/output/views.h"

#include <fmt/core.h>

#include "formats/text/table.h"
#include "heap/findings/suspects.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

std::string title_of(const DumpFacts& dump) {
    return fmt::format(
        "{}: {} in {} objects of {} classes{}{}\n\n", dump.name, bytes_text(dump.bytes),
        with_commas(dump.objects), with_commas(dump.classes), dump.time.empty() ? "" : ", at " + dump.time,
        dump.is_cut ? "\nThe dump is cut, so counts and retained sizes are lower bounds." : "");
}

std::string more_text(const Omitted& omitted, std::string_view what) {
    return fmt::format("({} more {}with {})", with_commas(omitted.count), what, bytes_text(omitted.bytes));
}

std::string class_table(const HeapReport& report) {
    const bool has_retained = !report.classes.empty() && report.classes.front().retained_bytes;
    const auto cells = [&](std::vector<std::string> all) {
        all.erase(all.begin() + 3, all.begin() + (has_retained ? 3 : 4));
        return all;
    };
    TextTable table{cells({"instances", "shallow", "share", "retained", "class"})};
    for (const ClassRow& row : report.classes) {
        const bool is_ambiguous = report.classes.size() <= 1000 &&
                                  std::ranges::count(report.classes, row.name, &ClassRow::name) > 1;
        table.add(cells({with_commas(row.instances), bytes_text(row.shallow_bytes),
                         share_text(row.shallow_bytes, report.dump.bytes),
                         bytes_text(row.retained_bytes.value_or(0)),
                         row.name + (is_ambiguous && !row.loader.empty() ? " (" + row.loader + ")" : "")}));
    }
    return table.text(report.omitted_classes.count);
}

std::string classes_text(const HeapReport& report) {
    return title_of(report.dump) + class_table(report);
}

std::string with_contents(const std::string& name, const std::string& contents) {
    return contents.empty() ? name : fmt::format("{} \"{}\"", name, contents);
}

void add_dominators(TextTable& table, const Dominator& parent, const std::string& indent, uint64_t total) {
    for (const Dominator& row : parent.children) {
        table.add({bytes_text(row.retained_bytes), share_text(row.retained_bytes, total),
                   row.id.empty() ? "" : bytes_text(row.shallow_bytes),
                   indent + with_contents(step_text(row.field, row.name) + ' ' + row.id, row.contents)});
        if (!row.children.empty()) {
            add_dominators(table, row, indent + "  ", total);
        }
    }
    if (parent.omitted.count > 0) {
        table.add({bytes_text(parent.omitted.bytes), share_text(parent.omitted.bytes, total), "",
                   fmt::format("{}({} more)", indent, with_commas(parent.omitted.count))});
    }
}

/// The fields alone, on one line.
std::string short_path(const std::vector<Step>& path) {
    std::vector<std::string> fields;
    fields.reserve(path.size());
    for (const Step& step : path) {
        fields.push_back(step.field.empty() ? step.name : step.field);
    }
    if (fields.size() > 1 && path[1].field.starts_with("static ")) {
        fields.erase(fields.begin());
    }
    return join(fields, " > ");
}

std::string dominators_text(const HeapReport& report) {
    TextTable tree{{"retained", "share", "shallow", "object"}};
    add_dominators(tree, report.dominators, "", report.dump.bytes);
    TextTable largest{{"shallow", "retained", "<largest objects", "held by"}};
    for (const Dominator& row : report.largest_objects) {
        largest.add({bytes_text(row.shallow_bytes), bytes_text(row.retained_bytes),
                     with_contents(row.name + ' ' + row.id, row.contents), short_path(row.path)});
    }
    return title_of(report.dump) + tree.text() + '\n' + largest.text();
}

std::string paths_text(const HeapReport& report) {
    std::string text = title_of(report.dump);
    for (const ClassPaths& paths : report.paths) {
        for (const Path& path : paths.paths) {
            text += fmt::format("{} {} with {}:\n{}\n", with_commas(path.objects), paths.name,
                                bytes_text(path.shallow_bytes), path_text(path.steps, "    "));
        }
        if (paths.omitted.count > 0) {
            text += more_text(paths.omitted, paths.name + " on other paths, ") + "\n\n";
        }
    }
    text.pop_back();
    return text;
}

std::string reachability_table(const HeapReport& report, bool shows_classes) {
    TextTable table{{"objects", "bytes", "share", "reachability"}};
    for (const ReachabilityRow& row : report.reachability) {
        table.add({with_commas(row.objects), bytes_text(row.bytes), share_text(row.bytes, report.dump.bytes),
                   row.name});
        for (const ClassRow& type : shows_classes ? std::span{row.classes} : std::span<const ClassRow>{}) {
            table.add({with_commas(type.instances), bytes_text(type.shallow_bytes), "", "  " + type.name});
        }
    }
    return table.text();
}

std::string reachability_text(const HeapReport& report) {
    return title_of(report.dump) + reachability_table(report, true);
}

std::string loaders_text(const HeapReport& report) {
    TextTable loaders{{"classes", "instances", "retained", "loader"}};
    std::string leaks;
    for (const LoaderRow& row : report.loaders) {
        loaders.add({with_commas(row.classes), with_commas(row.instances), bytes_text(row.retained_bytes),
                     row.name + (!row.leak.empty()              ? " (looks leaked)"
                                 : row.reachability == "strong" ? ""
                                                                : " (" + row.reachability + ")")});
        if (!row.leak.empty()) {
            leaks += fmt::format("\n{} is still held, though {}:\n{}", row.name, row.leak,
                                 path_text(row.path, "    "));
        }
    }
    TextTable duplicates{{"copies", "class that several loaders define"}};
    for (const DuplicateClass& row : report.duplicate_classes) {
        duplicates.add({with_commas(row.copies), row.name});
    }
    return title_of(report.dump) + loaders.text(report.omitted_loaders.count) + leaks + '\n' +
           (report.duplicate_classes.empty() ? "No class is defined twice.\n"
                                             : duplicates.text(report.omitted_duplicate_classes.count));
}

std::string threads_text(const HeapReport& report) {
    std::string text = title_of(report.dump);
    for (const ThreadRow& thread : report.threads) {
        text += fmt::format("\"{}\" {}{} retains {}{}\n", thread.name, thread.is_virtual ? "virtual " : "",
                            thread.id, bytes_text(thread.retained_bytes),
                            thread.thread_local_bytes == 0
                                ? ""
                                : ", of which thread locals " + bytes_text(thread.thread_local_bytes));
        for (const FrameRow& frame : thread.frames) {
            text += fmt::format("    at {}\n", frame.name);
            for (const Local& local : frame.locals) {
                text += fmt::format("        {:>9}  {}\n", bytes_text(local.retained_bytes),
                                    trim(local.name + ' ' + local.id));
            }
        }
        text += thread.omitted_frames == 0
                    ? "\n"
                    : fmt::format("    ({} more frames)\n\n", with_commas(thread.omitted_frames));
    }
    if (report.threads.empty()) {
        return text + "The dump has no threads.\n";
    }
    text.pop_back();
    return text + (report.omitted_threads.count == 0
                       ? ""
                       : '\n' + more_text(report.omitted_threads, "threads, ") + '\n');
}

std::string inspections_text(const HeapReport& report) {
    std::string text = title_of(report.dump);
    for (const Inspection& inspection : report.inspections) {
        if (inspection.objects == 0) {
            text += inspection.name + ": none\n\n";
            continue;
        }
        TextTable table{{"to gain", "objects", "<what", "held by"}};
        for (const Waste& row : inspection.rows) {
            table.add({bytes_text(row.bytes), with_commas(row.objects), with_contents(row.what, row.contents),
                       row.where});
        }
        text += fmt::format("{}: {} to gain in {} object{}. {}\n{}\n", inspection.name,
                            bytes_text(inspection.bytes), with_commas(inspection.objects),
                            inspection.objects == 1 ? "" : "s", inspection.advice,
                            table.text(inspection.omitted.count));
    }
    text.pop_back();
    return text;
}

std::string summary_text(const HeapReport& report) {
    std::string text = title_of(report.dump);
    text += report.suspects.empty()
                ? fmt::format("No leak suspect: no holder has {}% of the live heap.\n\n", suspect_percent)
                : "Leak suspects\n\n";
    for (size_t index = 0; index < report.suspects.size(); ++index) {
        const Suspect& suspect = report.suspects[index];
        text +=
            fmt::format("{:>2}. {}\n{}\n", index + 1, suspect.sentence, path_text(suspect.path, "      "));
    }
    TextTable waste{{"to gain", "share", "objects", "inspection"}};
    for (const Inspection& inspection : report.inspections) {
        waste.add({bytes_text(inspection.bytes), share_text(inspection.bytes, report.dump.bytes),
                   with_commas(inspection.objects), inspection.name});
    }
    return text + class_table(report) + '\n' + reachability_table(report, false) + '\n' + waste.text();
}

}  // namespace

const HeapView& heap_view(std::string_view name) {
    static const std::array views{
        HeapView{"summary",
                 {Part::suspects, Part::classes, Part::reachability, Part::inspections},
                 10,
                 summary_text},
        HeapView{"classes", {Part::classes}, 40, classes_text, {"classes"}},
        HeapView{"dominators", {Part::dominators}, 30, dominators_text, {"dominators", "largest_objects"}},
        HeapView{"paths", {Part::paths}, 20, paths_text, {"paths"}},
        HeapView{"reachability", {Part::reachability}, 20, reachability_text, {"reachability"}},
        HeapView{"loaders",
                 {Part::loaders},
                 20,
                 loaders_text,
                 {"loaders", "omitted_loaders", "duplicate_classes", "omitted_duplicate_classes"}},
        HeapView{"threads", {Part::threads}, 20, threads_text, {"threads", "omitted_threads"}},
        HeapView{"inspections", {Part::inspections}, 10, inspections_text, {"inspections"}},
    };
    std::vector<std::string> names;
    for (const HeapView& view : views) {
        if (view.name == name) {
            return view;
        }
        names.emplace_back(view.name);
    }
    throw UsageError{fmt::format("There is no view '{}' of a heap", name),
                     fmt::format("The views are {}.", prose_list(names))};
}

std::string step_text(std::string_view field, std::string_view name) {
    return field.empty() ? std::string{name} : fmt::format("{}{} {}", field, field == "..." ? "" : ":", name);
}

std::string path_text(const std::vector<Step>& steps, std::string_view indent) {
    std::string text;
    for (const Step& step : steps) {
        text += fmt::format("{}{}{}{}\n", indent, text.empty() ? "" : "> ", step_text(step.field, step.name),
                            step.repeats ? " (and more in a chain)" : "");
    }
    return text;
}

}  // namespace perf_java::heap
