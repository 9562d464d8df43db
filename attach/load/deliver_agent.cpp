#include "attach/load/deliver_agent.h"

#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>

#include "attach/load/attach.h"
#include "attach/load/library_holder.h"
#include "os/child.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr std::string_view agent_name_prefix = "perf-java-agent-";
constexpr size_t largest_agent = 16 << 20;

bool has_content(const std::optional<Fd>& file, std::string_view bytes) {
    return file && read_at_most(*file, bytes.size() + 1) == bytes;
}

/// Anyone may have put a file at that name. It serves only if just root or the JVM's user can change it.
bool is_good_copy(const Jvm& jvm, const TmpFolder& tmp, const std::string& name,
                  const AgentLibrary& library) {
    const std::optional<struct stat> status = tmp.status_of(name);
    return status && (status->st_mode & 0777) == 0644 &&
           has_content(tmp.open_regular(name, jvm.uid), library.bytes);
}

/// The target controls its mappings, so only a few of their files are read.
std::vector<Mapping> possible_agents(const std::vector<Mapping>& mappings) {
    constexpr size_t most_agents = 32;
    std::vector<Mapping> found;
    for (const Mapping& mapping : mappings) {
        if (mapping.executable && found.size() < most_agents &&
            (contains(mapping.path, agent_name_prefix) || mapping.path.ends_with("/libperfmap.so"))) {
            found.push_back(mapping);
        }
    }
    return found;
}

/// Once a file is deleted, anyone may put another at its name.
std::optional<Fd> open_mapped_file(const Jvm& jvm, const Mapping& mapping) {
    return mapping.deleted ? std::nullopt : open_in_jvm_root(jvm, path_in_jvm_root(jvm, mapping.path));
}

}  // namespace

std::string installed_file(const std::string& name) {
    const std::string folder = own_folder();
    const std::string parent = folder.substr(0, folder.rfind('/'));
    for (const std::string& place : {folder, parent + "/lib", parent + "/out"}) {
        const std::string path = fmt::format("{}/{}", place, name);
        struct stat link{};
        struct stat program{};
        if (lstat(path.c_str(), &link) != 0) {
            continue;
        }
        // This program may have been copied to a folder where anyone can write, such as /tmp.
        if (link.st_uid != 0 && link.st_uid != geteuid() &&
            (stat("/proc/self/exe", &program) != 0 || link.st_uid != program.st_uid)) {
            throw Error{
                fmt::format("{} belongs to {}, and this program does not", path, user_name(link.st_uid)),
                "Put the two in a folder that other users cannot write."};
        }
        return path;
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

bool has_agent(const Jvm& jvm, const std::vector<Mapping>& mappings) {
    return std::ranges::any_of(possible_agents(mappings), [&](const Mapping& mapping) {
        if (contains(mapping.path, agent_name_prefix)) {
            return true;
        }
        // perf-map-agent's library has this name too, but lacks the text of our option.
        const std::optional<Fd> file = open_mapped_file(jvm, mapping);
        return file && contains(read_at_most(*file, largest_agent), "journal_kb");
    });
}

std::optional<std::string> find_loaded_copy(const Jvm& jvm, const AgentLibrary& library) {
    for (const Mapping& mapping : possible_agents(read_mappings(jvm.pid).value_or(std::vector<Mapping>{}))) {
        if (mapping.path.starts_with("/memfd:") && contains(mapping.path, library.name)) {
            return held_library_path(mapping.path);
        }
        if (has_content(open_mapped_file(jvm, mapping), library.bytes)) {
            return path_in_jvm_root(jvm, mapping.path);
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
