#include "stacks/processes.h"

#include <algorithm>

namespace perf_java {
namespace {

constexpr uint64_t time_kept_after_exit = 2'000'000'000;
constexpr size_t most_process_warnings = 8;

void add_jit_warnings(const RecordedProcess& process, std::vector<std::string>& warnings) {
    for (std::string& line : process.jit_files->warnings()) {
        if (warnings.size() < most_process_warnings && std::ranges::find(warnings, line) == warnings.end()) {
            warnings.push_back(std::move(line));
        }
    }
}

}  // namespace

RecordedProcess& RecordedProcesses::process(pid_t pid) {
    const auto [entry, is_new] = processes_.try_emplace(pid);
    if (is_new) {
        entry->second.pid = pid;
        entry->second.jit_files = std::make_shared<JitFiles>(pid, std::chrono::nanoseconds{});
    }
    return entry->second;
}

RecordedThread& RecordedProcesses::thread(pid_t pid, pid_t tid) {
    if (const auto found = threads_.find(tid); found != threads_.end() && found->second.process->pid == pid) {
        return found->second;
    }
    remove_thread(tid);
    RecordedProcess& owner = process(pid);
    ++owner.thread_count;
    return threads_[tid] = {.tid = tid, .process = &owner, .name = tid == 0 ? "swapper" : ""};
}

void RecordedProcesses::retire_jit_files(RecordedProcess& process) {
    add_jit_warnings(process, warnings_of_ended_);
    process.source = nullptr;
    process.asked_in_drain = UINT64_MAX;
    process.known = {};
}

void RecordedProcesses::remove_thread(pid_t tid) {
    if (const auto removed = threads_.extract(tid)) {
        if (RecordedProcess& owner = *removed.mapped().process; --owner.thread_count == 0) {
            retire_jit_files(owner);
            processes_.erase(pid_t{owner.pid});
        }
    }
}

void RecordedProcesses::map(const MappingRecord& mapping) {
    Module* module = mapping.is_executable || mapping.is_kernel ? &modules_.add(mapping) : nullptr;
    if (!mapping.is_kernel) {
        RecordedProcess& owner = process(mapping.pid);
        if (owner.mappings.map({mapping.start, mapping.start + mapping.size, mapping.file_offset, module})) {
            owner.known.by_address.clear();
        }
    }
}

void RecordedProcesses::rename(const NameRecord& name, uint64_t time) {
    RecordedThread& renamed = thread(name.pid, name.tid);
    renamed.name = name.name;
    renamed.full_name.clear();
    renamed.id_is_good_until = 0;
    // The old mappings stay, as in perf: until exec returns, samples have the old program's addresses.
    if (name.is_exec) {
        renamed.exit_time = 0;
        retire_jit_files(*renamed.process);
        renamed.process->jit_files = std::make_shared<JitFiles>(name.pid, std::chrono::nanoseconds{time});
    }
}

void RecordedProcesses::fork(const TaskRecord& task, uint64_t time, bool inherits_mappings) {
    const auto parent = threads_.find(task.parent_tid);
    const std::string inherited_name = parent != threads_.end() ? parent->second.name : "";
    // Records with no time describe what was there before the recording.
    if (time != 0) {
        remove_thread(task.tid);
    }
    RecordedThread& child = thread(task.pid, task.tid);
    child.name = child.name.empty() ? inherited_name : child.name;
    const auto origin = processes_.find(task.parent_pid);
    if (task.pid != task.parent_pid && inherits_mappings && origin != processes_.end()) {
        retire_jit_files(*child.process);
        child.process->mappings = origin->second.mappings;
        child.process->jit_files = origin->second.jit_files;
        child.process->has_saved_names_mapped = false;
    }
}

void RecordedProcesses::exit(const TaskRecord& task, uint64_t time) {
    if (const auto found = threads_.find(task.tid); found != threads_.end()) {
        found->second.exit_time = time;
        exits_.emplace_back(time, task.tid);
    }
    for (; !exits_.empty() && exits_.front().first + time_kept_after_exit < time; exits_.pop_front()) {
        const auto [exit_time, tid] = exits_.front();
        if (const auto found = threads_.find(tid);
            found != threads_.end() && found->second.exit_time == exit_time) {
            remove_thread(tid);
        }
    }
}

std::vector<std::string> RecordedProcesses::warnings() const {
    std::vector<std::string> lines = warnings_of_ended_;
    for (const auto& [pid, process] : processes_) {
        add_jit_warnings(process, lines);
    }
    std::ranges::sort(lines);
    return lines;
}

}  // namespace perf_java
