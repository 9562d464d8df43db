#include "attach/deliver_agent.h"

#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "attach/attach.h"
#include "attach/library_holder.h"
#include "os/child.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr std::string_view agent_name_prefix = "perf-java-agent-";
constexpr size_t largest_agent = 16 << 20;

bool has_content(const std::optional<Fd>& file, std::string_view bytes) {
    return file && read_at_most(*file, bytes.size() + 1) == bytes;
}

/// Anyone may have put a file at that name. It serves only if nobody could change it whom the JVM does not
/// trust.
bool is_good_copy(const Jvm& jvm, const TmpFolder& tmp, const std::string& name,
                  const AgentLibrary& library) {
    const std::optional<struct stat> status = tmp.status_of(name);
    return status && (status->st_mode & 0777) == 0644 &&
           has_content(tmp.open_regular(name, jvm.uid), library.bytes);
}

}  // namespace

std::string installed_file(const std::string& name) {
    const std::string folder = own_folder();
    const std::string parent = folder.substr(0, folder.rfind('/'));
    for (const std::string& place : {folder, parent + "/lib", parent + "/out"}) {
        if (std::string path = fmt::format("{}/{}", place, name); access(path.c_str(), F_OK) == 0) {
            return path;
        }
    }
    throw Error{fmt::format("There is no {} in {} or {}/lib", name, folder, parent),
                "Install perf-java again."};
}

std::string agent_path() {
    return installed_file("libperfmap.so");
}

AgentLibrary::AgentLibrary()
    : bytes{read_file(agent_path())},
      name{fmt::format("{}{:016x}", agent_name_prefix, std::hash<std::string>{}(bytes))} {}

std::optional<std::string> loaded_agent_path(const Jvm& jvm, const Mapping& mapping) {
    if (!mapping.executable) {
        return std::nullopt;
    }
    if (contains(mapping.path, agent_name_prefix)) {
        return mapping.path.starts_with("/memfd:") ? held_library_path(mapping.path)
                                                   : path_in_jvm_root(jvm, mapping.path);
    }
    if (!mapping.path.ends_with("/libperfmap.so") || mapping.deleted) {
        return std::nullopt;
    }
    // perf-map-agent's library has this name too, but not our options.
    const std::string path = path_in_jvm_root(jvm, mapping.path);
    const std::optional<Fd> file = open_in_jvm_root(jvm, path);
    return file && contains(read_at_most(*file, largest_agent), "journal_kb") ? std::optional{path}
                                                                              : std::nullopt;
}

std::optional<std::string> find_loaded_copy(const Jvm& jvm, const AgentLibrary& library) {
    const std::string maps = try_read_file(fmt::format("/proc/{}/maps", jvm.pid)).value_or("");
    for (const Mapping& mapping : parse_mappings(maps)) {
        std::optional<std::string> path = loaded_agent_path(jvm, mapping);
        if (!path) {
            continue;
        }
        // Once a copy in /tmp is deleted, anyone may put another library at its name.
        if (mapping.path.starts_with("/memfd:")
                ? contains(mapping.path, library.name)
                : !mapping.deleted && has_content(open_in_jvm_root(jvm, *path), library.bytes)) {
            return path;
        }
    }
    return std::nullopt;
}

std::optional<std::string> copy_to_tmp(const Jvm& jvm, const TmpFolder& tmp, const AgentLibrary& library) {
    if (tmp.has_mount_flag(ST_NOEXEC)) {
        return std::nullopt;
    }
    for (const std::string& suffix : {std::to_string(geteuid()), random_name()}) {
        const std::string name = fmt::format(".{}-{}.so", library.name, suffix);
        try {
            if (!tmp.status_of(name)) {
                tmp.write(name, library.bytes, {.keeps_existing = true});
            }
        } catch (const Error&) {
            return std::nullopt;
        }
        if (is_good_copy(jvm, tmp, name, library)) {
            return "/tmp/" + name;
        }
    }
    return std::nullopt;
}

}  // namespace perf_java
