#include <fmt/core.h>

#include "cli/command.h"
#include "cli/output_flags.h"
#include "heap/findings/class_rows.h"
#include "heap/findings/dump_facts.h"
#include "heap/output/write.h"
#include "os/status.h"

namespace perf_java {
namespace {

struct HeapRequest {
    std::vector<heap::HeapOutput> outputs;
    heap::HeapWriteOptions options;
    bool is_shallow = false;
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
    for (const std::string& warning : heap::facts_of(dump).warnings) {
        print_warning(warning);
    }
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
        heap::Analysis analysis{dump, labels, heap::free_memory()};
        for (const heap::HeapOutput& output : request.outputs) {
            heap::write_report([&](const heap::ReportOptions& options) { return analysis.report(options); },
                               output, request.options);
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

int heap_command_body(Arguments arguments) {
    Flags flags{
        "perf-java heap [flags] FILE\n\n"
        "Tells who holds the memory of a heap dump, gzipped or not. Writes .txt, .json, .html or .svg; by\n"
        "default, the leak suspects on stdout."};
    HeapRequest request;
    std::vector<std::string> paths;
    std::string format;
    std::string view;
    flags.add("output,o", "FILE", paths, "Where to write; - is stdout. May be repeated.")
        .add("format", "NAME", format, "text, json, html or svg, whatever the file's ending.")
        .add("view", "NAME", view,
             "For text and JSON: summary, classes, dominators, paths, reachability, loaders, threads or "
             "inspections.")
        .add("class", "NAME", request.options.class_name,
             "The class for paths (the default then), dominators or classes.")
        .add("limit", "ROWS", request.options.limit, "The most rows in a list; 0 for all.")
        .add("shallow", request.is_shallow,
             "Only list the classes, without retained sizes. Needs little memory.")
        .add("contents", request.options.shows_contents,
             "Show the start of strings and arrays, which may be secrets.")
        .add("title", "TEXT", request.options.title, "The title of a picture or page.");
    const std::vector<std::string> inputs = parse_flags(flags, arguments);
    if (inputs.size() != 1 || request.options.limit.value_or(0) < 0) {
        throw UsageError{inputs.size() != 1 ? "Name one heap dump" : "--limit is negative",
                         "Usage: perf-java heap [flags] FILE"};
    }
    request.options.view = &heap::heap_view(!view.empty()                        ? view
                                            : request.is_shallow                 ? "classes"
                                            : request.options.class_name.empty() ? "summary"
                                                                                 : "paths");
    for (const std::string& path : paths.empty() ? std::vector<std::string>{"-"} : paths) {
        request.outputs.push_back(heap::heap_output(path, format));
        check_inputs_are_kept(inputs, {{path}});
    }
    if (request.is_shallow &&
        (request.options.view->name != "classes" ||
         std::ranges::count(request.outputs, heap::HeapFormat::svg, &heap::HeapOutput::format) > 0)) {
        throw UsageError{"--shallow gives only the list of classes",
                         "Leave it out for another view, or for an .svg."};
    }
    return analyse(heap::Dump{heap::open_dump(inputs.front()), inputs.front()}, request);
}

const Command heap_command{"heap", "Tell who holds the memory of a heap", heap_command_body};

}  // namespace
}  // namespace perf_java
