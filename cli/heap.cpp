#include <fmt/core.h>
#include <sys/stat.h>

#include <set>

#include "cli/command.h"
#include "cli/output_flags.h"
#include "heap/findings/class_rows.h"
#include "heap/findings/dump_facts.h"
#include "heap/live/collection_need.h"
#include "heap/live/histogram.h"
#include "heap/live/kept_dump.h"
#include "heap/live/live_dump.h"
#include "heap/output/write.h"
#include "os/output_file.h"
#include "os/own_memory.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java {
namespace {

struct HeapRequest {
    std::vector<heap::HeapOutput> outputs;
    heap::HeapWriteOptions options;
    bool is_shallow = false;
    /// The rest is for a JVM.
    bool is_histogram = false;
    bool keeps_garbage = false;
    std::string dump_folder;
    std::string kept_path;
};

/// The classes go to the outputs that can show them alone, or else to stdout.
void write_class_list(const heap::ReportSource& source, HeapRequest request) {
    std::erase_if(request.outputs, [&](const heap::HeapOutput& output) {
        return output.format == heap::HeapFormat::svg ||
               (output.format == heap::HeapFormat::json && request.options.view->name != "classes");
    });
    request.options.view = &heap::heap_view("classes");
    for (const heap::HeapOutput& output :
         request.outputs.empty() ? std::vector<heap::HeapOutput>(1) : request.outputs) {
        heap::write_report(source, output, request.options);
    }
}

int analyse(const heap::Dump& dump, const HeapRequest& request) {
    std::set<std::string> told;
    const auto warn = [&](const heap::DumpFacts& facts) {
        for (const std::string& warning : facts.warnings) {
            if (told.insert(warning).second) {
                print_warning(warning);
            }
        }
    };
    warn(heap::facts_of(dump));
    // A misspelt class is told before the long work.
    heap::classes_named(dump.classes(), request.options.class_name);
    const auto shallow = [&](const heap::ReportOptions& options) {
        return heap::shallow_report(dump, options);
    };
    if (request.is_shallow) {
        write_class_list(shallow, request);
        return 0;
    }
    try {
        heap::LabelTable labels;
        heap::Analysis analysis{dump, labels, {free_memory(), heap::memory_for_outputs(request.outputs)}};
        const auto whole = [&](const heap::ReportOptions& options) {
            heap::HeapReport report = analysis.report(options);
            warn(report.dump);
            return report;
        };
        for (const heap::HeapOutput& output : request.outputs) {
            heap::write_report(whole, output, request.options);
        }
        return 0;
    } catch (const heap::TooLarge& error) {
        print_error(error.what(), error.fix());
    } catch (const std::bad_alloc&) {
        print_error("The memory ran out",
                    "Run this where more is free. Only the classes can be listed, without retained sizes.");
    }
    write_class_list(shallow, request);
    return 1;
}

/// A jar names the JVM that runs it, though it is a file too.
bool names_dump_file(const std::string& argument) {
    struct stat status{};
    const bool is_file = stat(argument.c_str(), &status) == 0 && !S_ISDIR(status.st_mode);
    return !argument.ends_with(".jar") && (is_file || argument == "-" || contains(argument, "/") ||
                                           heap::is_dump_name(argument) || argument.ends_with(".gz"));
}

int look_into_jvm(const Jvm& jvm, HeapRequest request) {
    const heap::Objects objects =
        heap::affordable_objects(jvm, request.keeps_garbage ? heap::Objects::all : heap::Objects::reachable);
    if (request.is_histogram) {
        const heap::HeapReport histogram = heap::take_histogram(jvm, objects);
        write_class_list(std::bind_front(heap::narrowed_histogram, histogram), request);
        return 0;
    }
    heap::LiveDump dump = heap::take_dump(jvm, {objects, request.dump_folder, request.kept_path});
    if (request.outputs.empty()) {
        return 0;
    }
    const heap::Dump opened{std::move(dump.file), heap::heap_name_of(jvm)};
    if (const auto error =
            failure_of([&] { heap::classes_named(opened.classes(), request.options.class_name); })) {
        // The pause is paid for, so it gives what it can.
        print_error(error->what(), error->fix());
        request.options.class_name.clear();
        analyse(opened, request);
        return 1;
    }
    const int status = analyse(opened, request);
    if (status != 0 && request.kept_path.empty()) {
        print_note("With -o FILE.hprof.gz the dump is kept, and can be analysed on another machine");
    }
    return status;
}

/// `shows_anyway` is whether a flag has asked for something to be shown.
void add_outputs(HeapRequest& request, const std::vector<std::string>& paths, const std::string& format,
                 bool shows_anyway) {
    for (const std::string& path : paths) {
        if (!heap::is_dump_name(path)) {
            request.outputs.push_back(heap::heap_output(path, format));
        } else if (!std::exchange(request.kept_path, path).empty()) {
            throw UsageError{"Only one output can be a dump", "Copy it afterwards."};
        }
    }
    if (request.outputs.empty() && (paths.empty() || shows_anyway)) {
        request.outputs.push_back(heap::heap_output("-", format));
    }
}

/// --json leaves alone a file whose ending names a format. If all are such, the JSON goes to stdout.
void add_json_outputs(HeapRequest& request, const std::vector<std::string>& paths) {
    std::vector<std::string> others;
    for (const std::string& path : paths) {
        if (!heap::is_dump_name(path) &&
            (is_stream_path(path) || failure_of([&] { heap::heap_output(path, ""); }))) {
            request.outputs.push_back(heap::heap_output(path, "json"));
        } else {
            others.push_back(path);
        }
    }
    if (!others.empty()) {
        add_outputs(request, others, "", false);
    }
    if (std::ranges::count(request.outputs, heap::HeapFormat::json, &heap::HeapOutput::format) == 0) {
        request.outputs.push_back(heap::heap_output("-", "json"));
    }
}

void check_request(const HeapRequest& request, bool is_of_file) {
    const bool has_dump_flags = !request.dump_folder.empty() || !request.kept_path.empty();
    if (is_of_file && (has_dump_flags || request.is_histogram || request.keeps_garbage)) {
        throw UsageError{"--histogram, --all, --dump-dir and -o FILE.hprof are for a running JVM",
                         "Give its pid. For the classes of a file, use --shallow."};
    }
    if (request.is_histogram && has_dump_flags) {
        throw UsageError{"--histogram writes no dump",
                         "Leave out either it, or --dump-dir and -o FILE.hprof."};
    }
    if ((request.is_shallow || request.is_histogram) &&
        (request.options.view->name != "classes" ||
         std::ranges::count(request.outputs, heap::HeapFormat::svg, &heap::HeapOutput::format) > 0)) {
        throw UsageError{fmt::format("{} gives only the list of classes",
                                     request.is_shallow ? "--shallow" : "--histogram"),
                         "Leave it out for another view, or for an .svg."};
    }
}

constexpr const char* heap_help = R"(Usage: perf-java heap [flags] PID|FILE

Examples:
  perf-java heap 1234                             # print the leak suspects
  perf-java heap 1234 -o heap.html -o heap.hprof  # write a page, and keep the dump
  perf-java heap 1234 --histogram                 # only count the objects of each class
  perf-java heap heap.hprof --class Order         # show what keeps these objects alive

Shows what holds the memory of a running JVM, or of a heap dump, gzipped or not. A running JVM is
paused while it writes its dump, which can take minutes for a large heap.)";

int heap_command_body(Arguments arguments) {
    Flags flags{heap_help};
    HeapRequest request;
    std::vector<std::string> paths;
    std::string format;
    bool wants_json = false;
    std::string view;
    flags.under("What to show")
        .add("view", "NAME", view,
             "Show this in text or JSON: summary (the default), classes, dominators (the objects that hold "
             "the most), paths (from the GC roots), reachability, loaders, threads or inspections (wasted "
             "memory).")
        .add("class", "NAME", request.options.class_name,
             "Narrow paths, dominators or classes to this class. Without --view, show its paths.")
        .add("limit", "ROWS", request.options.limit, "Show at most this many rows in a list. 0 shows all.")
        .add("shallow", request.is_shallow,
             "Only list the classes, without what they hold. This needs little memory.")
        .add("contents", request.options.shows_contents,
             "Show the start of strings and arrays, which may be secrets.");
    add_output_flags(flags, paths, format,
                     ".txt, .json, .html, .svg, or .hprof and .hprof.gz, which keep a running JVM's dump");
    flags.add("json", wants_json, "Write the findings as JSON, on stdout unless -o names a .json file.")
        .add("title", "TEXT", request.options.title, "Set the title of a picture or page.");
    flags.under("For a running JVM")
        .add("histogram", request.is_histogram,
             "Only count the objects of each class. The JVM writes no dump, and its pause is shorter.")
        .add("all", request.keeps_garbage,
             "Run no garbage collection first, so that unreachable objects count too.")
        .add("dump-dir", "DIR", request.dump_folder,
             "Have the JVM write its dump in this folder, by the path that the JVM sees.");
    const std::vector<std::string> inputs = parse_flags(flags, arguments);
    if (inputs.size() != 1 || request.options.limit.value_or(0) < 0) {
        throw UsageError{inputs.size() != 1 ? "Name one JVM or heap dump" : "--limit is negative",
                         "Usage: perf-java heap [flags] PID|FILE"};
    }
    request.options.view = &heap::heap_view(!view.empty()                                ? view
                                            : request.is_shallow || request.is_histogram ? "classes"
                                            : request.options.class_name.empty()         ? "summary"
                                                                                         : "paths");
    if (wants_json && !format.empty() && format != "json") {
        throw UsageError{fmt::format("--json and --format {} ask for two formats", format),
                         "Give one of them."};
    }
    if (wants_json && format.empty()) {
        add_json_outputs(request, paths);
    } else {
        add_outputs(
            request, paths, format,
            !view.empty() || !format.empty() || !request.options.class_name.empty() || request.is_shallow);
    }
    const bool is_of_file = names_dump_file(inputs.front());
    check_request(request, is_of_file);
    if (!is_of_file) {
        return look_into_jvm(find_jvm(inputs.front()), request);
    }
    for (const heap::HeapOutput& output : request.outputs) {
        check_inputs_are_kept(inputs, {{output.path}});
    }
    return analyse(heap::Dump{heap::open_dump(inputs.front()), inputs.front()}, request);
}

const Command heap_command{"heap", heap_command_body};

}  // namespace
}  // namespace perf_java
