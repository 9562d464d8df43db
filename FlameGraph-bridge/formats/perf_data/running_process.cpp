#include "formats/perf_data/running_process.h"

#include <dirent.h>
#include <fmt/core.h>

#include <memory>

#include "os/fd.h"
#include "os/text.h"

namespace perf_java {

RunningProcess::RunningProcess(pid_t pid) : pid_{pid} {
    const std::string tasks = fmt::format("/proc/{}/task", pid);
    const std::unique_ptr<DIR, int (*)(DIR*)> folder{opendir(tasks.c_str()), closedir};
    while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
        const std::optional<pid_t> tid = parse_integer<pid_t>(entry->d_name);
        const auto name = tid ? try_read_file(fmt::format("{}/{}/comm", tasks, *tid)) : std::nullopt;
        if (!name || name->empty()) {
            continue;
        }
        thread_names_[*tid] = name->substr(0, name->size() - 1);
        // A first thread that has ended before the others shows no mappings.
        if (mappings_.empty()) {
            mappings_ = parse_mappings(try_read_file(fmt::format("{}/{}/maps", tasks, *tid)).value_or(""));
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
