#include "stacks/walk_ahead.h"

#include <algorithm>
#include <map>

#include "os/clock.h"
#include "os/parallel.h"

namespace perf_java {

void WalkAhead::walk(std::span<RawRecord> records, RecordedProcesses& processes) {
    // Samples come about ten times a second, and naming them takes as long again as walking them.
    constexpr std::chrono::milliseconds share_of_a_thread{20};
    constexpr size_t fewest_samples = 200;
    constexpr int64_t most_threads = 8;
    if (records.size() < fewest_samples) {
        return;
    }
    std::map<JvmUnwinder*, std::vector<RawRecord*>> by_jvm;
    for (RawRecord& record : records) {
        // After these, another program may have the pid, or another library an address.
        const auto* mapping = std::get_if<MappingRecord>(&record.content);
        const auto* name = std::get_if<NameRecord>(&record.content);
        const auto* fork = std::get_if<ForkRecord>(&record.content);
        if ((name != nullptr && name->is_exec) || (fork != nullptr && fork->pid != fork->parent_pid) ||
            (mapping != nullptr && record.time != 0 && mapping->path != "//anon")) {
            break;
        }
        const auto* sample = std::get_if<RawSample>(&record.content);
        const auto process =
            processes.processes().find(sample != nullptr && sample->registers != nullptr ? sample->pid : -1);
        if (process != processes.processes().end() && process->second.code.unwinder() != nullptr) {
            by_jvm[process->second.code.unwinder()].push_back(&record);
        }
    }
    const auto processors = static_cast<int64_t>(usable_processors(most_threads));
    for (const auto& [unwinder, samples] : by_jvm) {
        std::vector<JvmUnwinder::Job> jobs;
        for (const RawRecord* record : samples) {
            const auto& sample = std::get<RawSample>(record->content);
            jobs.push_back({std::chrono::nanoseconds{record->time}, sample.registers, &sample.stack});
        }
        const int64_t threads = std::min({1 + cost_ * std::ssize(jobs) / share_of_a_thread, processors});
        const auto start = monotonic_now();
        const std::span<const UnwoundStack> walked = unwinder->unwind_all(jobs, threads - 1);
        cost_ = (cost_ + (monotonic_now() - start) * threads / std::ssize(jobs)) / 2;
        for (size_t index = 0; index < samples.size(); ++index) {
            std::get<RawSample>(samples[index]->content).unwound = &walked[index];
        }
    }
}

}  // namespace perf_java
