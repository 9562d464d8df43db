#include "cli/heap_diff.h"

#include <sys/stat.h>

#include "cli/output_flags.h"
#include "formats/hprof/read.h"
#include "heap/output/class_list.h"
#include "heap/output/write.h"
#include "os/error.h"
#include "os/own_memory.h"
#include "os/status.h"

namespace perf_java {
namespace {

/// Empty for a pipe, which can be read only once.
std::string head_of_file(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? std::string{Input{path}.peek(4096)}
                                                                       : "";
}

heap::Snapshot snapshot_of_classes(heap::HeapReport report, const std::string& path) {
    for (const std::string& warning : report.dump.warnings) {
        print_warning(path + ": " + warning);
    }
    return {std::move(report.dump), std::move(report.classes)};
}

heap::Snapshot snapshot_of_list(const std::string& path) {
    Input input{path};
    size_t size = 1 << 20;
    while (input.peek(size).size() >= size) {
        size *= 2;
    }
    return snapshot_of_classes(heap::parse_class_list(input.peek(size), path), path);
}

/// `wants_holders` becomes false if they do not fit in memory.
heap::Snapshot snapshot_of_dump(const std::string& path, heap::LabelTable& labels, bool& wants_holders) {
    const heap::Dump dump{heap::open_dump(path), path};
    heap::Snapshot snapshot = snapshot_of_classes(heap::shallow_report(dump, {.nodes = SIZE_MAX}), path);
    try {
        if (wants_holders) {
            snapshot.holders.emplace(heap::Analysis{dump, labels, {free_memory()}}.holders());
        }
    } catch (const heap::TooLarge& error) {
        print_error(error.what(), error.fix());
        wants_holders = false;
    }
    return snapshot;
}

void check_flags_fit_heaps(const DiffRequest& request) {
    if (request.narrows) {
        throw UsageError{"Events, filters and spellings are for profiles, and these are heaps",
                         "Leave those flags out."};
    }
    if (request.options.fail_above) {
        throw UsageError{
            "--fail-above is for profiles, and these are heaps",
            "Give --json, and test the figures with jq. Or compare recordings of `-e alloc --live`."};
    }
    if (request.inputs().size() > 2 || request.comparing.basis || request.comparing.drift ||
        request.options.shows_all) {
        throw UsageError{"Several runs, --all, --per and --drift are for profiles, and these are heaps",
                         "Give two heaps, and leave those flags out."};
    }
}

}  // namespace

bool is_heap_file(const std::string& path) {
    const std::string head = head_of_file(path);
    return (heap::starts_as_hprof(head) && !looks_like_hprof_text(head)) || heap::starts_as_class_list(head);
}

int diff_heaps(const DiffRequest& request) {
    check_flags_fit_heaps(request);
    const std::vector<std::string> inputs = request.inputs();
    std::vector<heap::HeapOutput> outputs;
    for (const auto& [path, format] : request.outputs) {
        outputs.push_back(heap::heap_output(path, format));
        check_inputs_are_kept(inputs, {{path}});
    }
    const auto is_list = [](const std::string& path) {
        return heap::starts_as_class_list(head_of_file(path));
    };
    for (const std::string& path : inputs) {
        if (!is_list(path)) {
            // The second file's fault is told before the long work on the first.
            const heap::DumpFile file{heap::open_dump(path), path};
            heap::DumpCursor cursor{file};
            heap::read_file_header(cursor);
        }
    }
    const bool are_dumps = std::ranges::none_of(inputs, is_list);
    bool wants_holders = are_dumps;
    heap::LabelTable labels;
    const auto snapshot_of = [&](const std::string& path) {
        return is_list(path) ? snapshot_of_list(path) : snapshot_of_dump(path, labels, wants_holders);
    };
    const heap::Snapshot before = snapshot_of(inputs.front());
    const heap::Snapshot after = snapshot_of(inputs.back());
    for (const heap::HeapOutput& output : outputs) {
        heap::write_growth(before, after, output, request.options);
    }
    return wants_holders == are_dumps ? 0 : 1;
}

}  // namespace perf_java
