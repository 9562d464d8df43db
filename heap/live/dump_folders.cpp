#include "heap/live/dump_folders.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "attach/load/identity.h"
#include "attach/load/tmp_folder.h"
#include "heap/live/room.h"
#include "os/folder_entries.h"
#include "os/output_file.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

/// 0, or the errno that the JVM would get.
int refusal_to_write(const Jvm& jvm, const DumpFolder& folder) {
    // An argument of an attach request has up to 1,024 bytes.
    constexpr size_t longest_folder = 960;
    if (!S_ISDIR(status_of_fd(folder.handle).st_mode)) {
        return folder.handle ? ENOTDIR : ENOENT;
    }
    int refusal = folder.path.size() > longest_folder ? ENAMETOOLONG : 0;
    as_jvm_user_in_its_groups(jvm, [&] {
        if (geteuid() != jvm.uid) {
            throw Error{fmt::format("Cannot act as {}, the user of JVM {}, who will own the dump",
                                    user_name(jvm.uid), jvm.pid),
                        "Run it as that user, or as root with CAP_SETUID and CAP_SETGID."};
        }
        if (!may_write_in(folder.handle)) {
            refusal = errno;
        }
    });
    return refusal;
}

std::vector<std::string> usual_dump_paths(const Jvm& jvm, const std::string& kept_path) {
    namespace fs = std::filesystem;
    std::vector<std::string> paths;
    std::error_code ignored;
    if (!kept_path.empty()) {
        const std::string beside = fs::canonical(fs::absolute(kept_path, ignored).parent_path(), ignored);
        if (is_same_file(beside, path_of_fd(handle_in_jvm_root(jvm, beside).get()))) {
            paths.push_back(beside);
        }
    }
    const fs::path working = path_in_jvm_root(jvm, link_target(proc_path(jvm.pid, "cwd")) + "/.");
    if (!jvm.flags.heap_dump_path.empty() && !is_stream_path(jvm.flags.heap_dump_path)) {
        // It names a folder or a file.
        const fs::path given = working.parent_path() / jvm.flags.heap_dump_path;
        paths.push_back(S_ISDIR(status_of_fd(handle_in_jvm_root(jvm, given)).st_mode) ? given
                                                                                      : given.parent_path());
    }
    paths.insert(paths.end(), {"/tmp", "/var/tmp", working.parent_path()});
    return paths;
}

}  // namespace

std::vector<DumpFolder> dump_folders(const Jvm& jvm, const std::string& chosen,
                                     const std::string& kept_path) {
    std::error_code ignored;
    const std::vector<std::string> paths =
        chosen.empty() ? usual_dump_paths(jvm, kept_path)
                       : std::vector<std::string>{std::filesystem::absolute(chosen, ignored)};
    std::vector<DumpFolder> folders;
    std::vector<std::string> refusals;
    for (const std::string& path : paths) {
        DumpFolder folder{path, handle_in_jvm_root(jvm, path)};
        if (const int refusal = refusal_to_write(jvm, folder); refusal != 0) {
            refusals.push_back(fmt::format("{} ({})", path, std::strerror(refusal)));
        } else if (std::ranges::count(folders, path, &DumpFolder::path) == 0) {
            folders.push_back(std::move(folder));
        }
    }
    if (folders.empty()) {
        throw Error{fmt::format("JVM {} cannot write a dump to {}", jvm.pid, join(refusals, " or ")),
                    fmt::format("Give --dump-dir a folder that {} may write, by its path as the JVM sees it. "
                                "--histogram needs none.",
                                user_name(jvm.uid))};
    }
    std::ranges::stable_partition(
        folders, [&](const DumpFolder& folder) { return !room_in(folder.handle, jvm.pid).is_in_memory; });
    return folders;
}

std::string path_from_outside(const Jvm& jvm, const DumpFolder& folder) {
    return is_same_file(folder.path, path_of_fd(folder.handle.get())) ? folder.path : jvm.root + folder.path;
}

}  // namespace perf_java::heap
