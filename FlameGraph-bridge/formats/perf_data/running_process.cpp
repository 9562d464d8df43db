#include "formats/perf_data/running_process.h"

#include "os/fd.h"
#include "os/folder_entries.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {

RunningProcess::RunningProcess(pid_t pid) : pid_{pid} {
    for (const std::string& entry : folder_entries(proc_path(pid, "task"))) {
        const std::optional<pid_t> tid = parse_integer<pid_t>(entry);
        const auto name = tid ? try_read_file(proc_path(pid, "task/" + entry + "/comm")) : std::nullopt;
        if (!name || name->empty()) {
            continue;
        }
        thread_names_[*tid] = name->substr(0, name->size() - 1);
        // A first thread that has ended before the others shows no mappings.
        if (mappings_.empty()) {
            mappings_ = parse_mappings(try_read_file(proc_path(pid, "task/" + entry + "/maps")).value_or(""));
        }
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
            const std::string path =
                mapping.path.empty() ? "//anon" : mapping.path + (mapping.deleted ? " (deleted)" : "");
            const MappingRecord code{.pid = pid_,
                                     .start = mapping.start,
                                     .size = mapping.end - mapping.start,
                                     .file_offset = mapping.file_offset,
                                     .inode = mapping.inode,
                                     .path = path};
            handle(make_mapping(body, code, event, 0));
        }
    }
}

}  // namespace perf_java
