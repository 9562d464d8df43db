#include <cstdlib>

#include "heap/output/json.h"
#include "heap/output/views.h"
#include "os/child.h"

/// Any bytes are refused or analysed, and then every object is in the tree of holders once.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace perf_java;
    try {
        const heap::Dump dump{memory_file({reinterpret_cast<const char*>(data), size}), "input"};
        heap::LabelTable labels;
        heap::Analysis analysis{dump, labels, {{0, 1 << 30, "the fuzzer"}}};
        const heap::HeapReport report = analysis.report({.shows_contents = true});
        if (report.holders.retained_bytes != dump.bytes() ||
            report.dominators.retained_bytes != dump.bytes()) {
            std::abort();
        }
        heap::report_json(report);
        for (const char* view :
             {"summary", "dominators", "paths", "reachability", "loaders", "threads", "inspections"}) {
            heap::heap_view(view).text(report);
        }
        const heap::Snapshot snapshot{report.dump, report.classes, analysis.holders()};
        if (!heap::compare_heaps(snapshot, snapshot).holders->empty()) {
            std::abort();
        }
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
