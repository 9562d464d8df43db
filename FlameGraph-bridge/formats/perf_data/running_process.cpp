#include "formats/perf_data/running_process.h"

#include "os/fd.h"
#include "os/folder_entries.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {

std::string path_as_perf_has_it(const Mapping& mapping) {
    return mapping.path.empty() ? "//anon" : mapping.path + (mapping.deleted ? " (deleted)" : "");
}

MappingRecord code_record(pid_t pid, const Mapping& mapping, std::string_view path) {
    return {.pid = pid,
            .start = mapping.start,
            .size = mapping.end - mapping.start,
            .file_offset = mapping.file_offset,
            .inode = mapping.inode,
            .is_executable = true,
            .path = path};
}

RunningProcess::RunningProcess(pid_t pid)
    : pid_{pid}, mappings_{parse_mappings(try_read_file(proc_path(pid, "maps")).value_or(""))} {
    for (const std::string& entry : folder_entries(proc_path(pid, "task"))) {
        const std::optional<pid_t> tid = parse_integer<pid_t>(entry);
        const auto name = tid ? try_read_file(proc_path(pid, "task/" + entry + "/comm")) : std::nullopt;
        if (!name || name->empty()) {
            continue;
        }
        thread_names_[*tid] = name->substr(0, name->size() - 1);
    }
}

void RunningProcess::make_records(const PerfEvent& event,
                                  const std::function<void(const PerfRecord&)>& handle) const {
    std::string body;
    for (const auto& [tid, name] : thread_names_) {
        handle(make_name(body, {pid_, tid, name}, event, 0));
    }
    for (const Mapping& mapping : mappings_) {
        if (mapping.executable) {
            handle(make_mapping(body, code_record(pid_, mapping, path_as_perf_has_it(mapping)), event, 0));
        }
    }
}

}  // namespace perf_java
