#pragma once

#include <map>
#include <ostream>

#include "tests/support/every_jdk.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

/// Runs tests/workloads/Allocator.java under libhprof.so, and reads the heap's sections of its file.
namespace perf_java::test {

struct LiveOf {
    uint64_t live = 0;
    uint64_t allocated = 0;

    bool operator==(const LiveOf&) const = default;
    friend std::ostream& operator<<(std::ostream& out, const LiveOf& objects) {
        return out << objects.live << " live of " << objects.allocated;
    }
};

struct SiteRow {
    std::string type;
    uint32_t trace = 0;
    LiveOf objects;
    LiveOf bytes;
};

struct DumpedObject {
    /// "OBJ", "ARR" or "CLS", and what its line has after the id.
    std::string kind;
    std::string details;
    uint32_t trace = 0;
    /// Ids by their labels.
    std::map<std::string, std::string> references;
};

struct HeapText {
    explicit HeapText(const std::string& path);

    /// These look at the last dump.
    std::vector<SiteRow> rows_of(const std::string& type) const;
    LiveOf objects_of(const std::string& type) const;
    size_t dumped_instances_of(const std::string& type) const;
    const DumpedObject& dumped_class(const std::string& name) const;

    std::map<uint32_t, std::vector<std::string>> traces;
    std::map<uint32_t, uint32_t> threads_of_traces;
    /// One for each dump.
    std::vector<std::vector<SiteRow>> sites;
    size_t heap_dumps = 0;
    std::map<std::string, DumpedObject> objects;
    /// Each id, and the rest of its line.
    std::multimap<std::string, std::string> roots;
};

/// One JVM's folder, in which `file` is the profile.
struct AllocatorRun : TempFolder {
    /// `arguments` are the JVM's flags, "Allocator" and its steps.
    Words command(const Jdk& jdk, const std::string& options, const Words& arguments) const;
    /// Expects status 0 and nothing on stdout. Gives stderr.
    std::string run(const Jdk& jdk, const std::string& options, const Words& arguments) const;
    /// The same with a SIGQUIT at the step "wait".
    void run_with_signal(const Jdk& jdk, const std::string& options, const Words& arguments) const;

    const std::string file = *this / "profile";
};

}  // namespace perf_java::test
