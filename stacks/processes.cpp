#include "stacks/processes.h"

#include <algorithm>

namespace perf_java {
namespace {

constexpr uint64_t time_kept_after_exit = 2'000'000'000;
constexpr size_t most_process_warnings = 8;

void add_jit_warnings(const RecordedProcess& process, std::vector<std::string>& warnings) {
    for (std::string& line : process.code.files().warnings()) {
        if (warnings.size() < most_process_warnings && std::ranges::find(warnings, line) == warnings.end()) {
            warnings.push_back(std::move(line));
        }
    }
}

}  // namespace

RecordedProcess& RecordedProcesses::process(pid_t pid) {
    const auto found = processes_.find(pid);
    return (found != processes_.end() ? found : processes_.emplace(pid, RecordedProcess{pid}).first)->second;
}

void RecordedProcesses::forget_ids() {
    for (auto& [pid, process] : processes_) {
        process.known = {};
        if (JvmUnwinder* unwinder = process.code.unwinder()) {
            unwinder->forget_frames();
        }
    }
    for (auto& [tid, thread] : threads_) {
        thread.id = 0;
    }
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

void RecordedProcesses::replace_code(RecordedProcess& process, JvmCode code) {
    add_jit_warnings(process, warnings_of_ended_);
    process.code = std::move(code);
    process.code.source = nullptr;
    process.known = {};
}

void RecordedProcesses::remove_thread(pid_t tid) {
    if (const auto removed = threads_.extract(tid)) {
        if (RecordedProcess& owner = *removed.mapped().process; --owner.thread_count == 0) {
            add_jit_warnings(owner, warnings_of_ended_);
            processes_.erase(pid_t{owner.pid});
        }
    }
}

void RecordedProcesses::map(const MappingRecord& mapping) {
    Module* module = mapping.is_executable || mapping.is_kernel ? &modules_.add(mapping) : nullptr;
    const MappedRange range{mapping.start, mapping.start + mapping.size, mapping.file_offset - mapping.start,
                            module};
    if (mapping.is_kernel || range.end <= range.start) {
        return;
    }
    RecordedProcess& owner = process(mapping.pid);
    for (auto old = owner.mappings.upper_bound(range.start);
         old != owner.mappings.end() && old->second.start < range.end; ++old) {
        if (old->second.module != module ||
            (module->kind != ModuleKind::generated && old->second.to_offset != range.to_offset)) {
            owner.known.by_address.clear();
        }
    }
    paint_over(owner.mappings, range);
    if (module == nullptr) {
        owner.mappings.erase(range.end);
    }
}

void RecordedProcesses::rename(const NameRecord& name, uint64_t time) {
    RecordedThread& renamed = thread(name.pid, name.tid);
    if (name.is_sighting && renamed.name == name.name) {
        return;
    }
    renamed.renamed_at = renamed.name.empty() || name.is_exec ? 0 : time;
    renamed.name = name.name;
    renamed.full_name.clear();
    renamed.was_sighted = false;
    renamed.next_question = 0;
    // The old mappings stay, as in perf: until exec returns, samples have the old program's addresses.
    if (name.is_exec) {
        renamed.exit_time = 0;
        replace_code(*renamed.process, {name.pid, std::chrono::nanoseconds{time}});
    }
}

void RecordedProcesses::fork(const ForkRecord& task, uint64_t time) {
    const auto parent = threads_.find(task.parent_tid);
    const std::string inherited_name = parent != threads_.end() ? parent->second.name : "";
    // Records with no time describe what was there before the recording.
    if (time != 0) {
        remove_thread(task.tid);
    }
    RecordedThread& child = thread(task.pid, task.tid);
    child.name = child.name.empty() ? inherited_name : child.name;
    const auto origin = processes_.find(task.parent_pid);
    if (task.pid != task.parent_pid && task.inherits_mappings && origin != processes_.end()) {
        replace_code(*child.process, origin->second.code);
        child.process->mappings = origin->second.mappings;
    }
}

void RecordedProcesses::exit(const ExitRecord& task, uint64_t time) {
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
