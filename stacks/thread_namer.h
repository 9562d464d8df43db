#pragma once

#include "profile/stack_tables.h"
#include "stacks/processes.h"

namespace perf_java {

/// Gives each sample its thread, under the name that this had at the sample's time.
class ThreadNamer {
public:
    /// With `keeps_kernel_names`, HotSpot's own threads are called as `perf script` calls them.
    ThreadNamer(const StackTables& tables, const Modules& modules, bool keeps_kernel_names)
        : tables_{tables}, modules_{modules}, keeps_kernel_names_{keeps_kernel_names} {}

    /// `identity` is what came with the sample, which may be nothing.
    ThreadId id_of(RecordedThread& thread, uint64_t time, const hotspot::ThreadIdentity& identity);

    /// Whether so many names came that later ones were put together.
    bool has_overflowed() const;

private:
    void ask_for_name(RecordedThread& thread, uint64_t time) const;
    ThreadId id_of_virtual(pid_t pid, const hotspot::ThreadIdentity& identity);
    std::string group_of(std::string_view name, std::string_view last_resort) const;

    StackTables tables_;
    const Modules& modules_;
    bool keeps_kernel_names_;
    /// By the process and Java's id.
    std::map<std::pair<pid_t, int64_t>, ThreadId> virtual_threads_;
};

}  // namespace perf_java
