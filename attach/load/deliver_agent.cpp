#include "attach/load/deliver_agent.h"

#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "attach/load/library_holder.h"
#include "os/child.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {

namespace embedded {
std::string_view libperfmap();
}  // namespace embedded

namespace {

constexpr std::string_view agent_name_prefix = "perf-java-agent-";
constexpr size_t largest_agent = 16 << 20;

bool has_content(const std::optional<Fd>& file, std::string_view bytes) {
    return file && read_at_most(*file, bytes.size() + 1) == bytes;
}

/// Anyone may have put a file at that name. It serves only if just root or the JVM's user can change it.
bool is_good_copy(const TmpFolder& tmp, uid_t user, const std::string& name, const AgentLibrary& library) {
    const std::optional<struct stat> status = tmp.status_of(name);
    return status && (status->st_mode & 0777) == 0644 &&
           has_content(tmp.open_regular(name, user), library.bytes);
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

/// Makes or finds a copy in `folder`, and gives its name.
std::optional<std::string> copy_into(const TmpFolder& folder, uid_t user, const AgentLibrary& library) {
    if (folder.has_mount_flag(ST_NOEXEC)) {
        return std::nullopt;
    }
    for (const std::string& suffix : {std::to_string(geteuid()), random_name()}) {
        std::string name = fmt::format(".{}-{}.so", library.name, suffix);
        try {
            if (!folder.status_of(name)) {
                folder.write(name, library.bytes, {.keeps_existing = true});
            }
        } catch (const Error&) {
            return std::nullopt;
        }
        if (is_good_copy(folder, user, name, library)) {
            return name;
        }
    }
    return std::nullopt;
}

bool is_open_to_all(std::string path) {
    for (mode_t needed = S_IROTH; !path.empty(); needed = S_IXOTH) {
        struct stat status{};
        if (!path.starts_with('/') || stat(path.c_str(), &status) != 0 || (status.st_mode & needed) == 0) {
            return false;
        }
        path.resize(path.rfind('/'));
    }
    return true;
}

/// The JVM ends the path of -agentpath at the first '='.
bool fits_agentpath(std::string_view path) {
    return !contains(path, "=");
}

std::optional<std::string> copy_for_own_jvms(const std::string& folder) {
    if (!fits_agentpath(folder) || access(folder.c_str(), X_OK) != 0) {
        return std::nullopt;
    }
    const std::optional<std::string> name = copy_into(TmpFolder{folder}, geteuid(), AgentLibrary{});
    return name ? std::optional{(std::filesystem::path{folder} / *name).string()} : std::nullopt;
}

}  // namespace

AgentLibrary::AgentLibrary()
    : bytes{embedded::libperfmap()},
      name{fmt::format("{}{:016x}", agent_name_prefix, std::hash<std::string_view>{}(bytes))} {}

std::optional<std::string> installed_agent() {
    const std::filesystem::path folder = own_folder();
    const uid_t programs_owner = status_of_fd(Fd{open("/proc/self/exe", O_PATH | O_CLOEXEC)}).st_uid;
    for (const std::filesystem::path& place : {folder, folder.parent_path() / "lib"}) {
        std::string path = place / "libperfmap.so";
        std::optional<Fd> file = open_regular_file("", path, O_NOFOLLOW);
        // This program may have been copied to a folder where anyone can write, such as /tmp.
        const uid_t owner = status_of_fd(*file).st_uid;
        if (*file && (owner == 0 || owner == geteuid() || owner == programs_owner) &&
            has_content(file, embedded::libperfmap())) {
            return path;
        }
    }
    return std::nullopt;
}

std::string agent_for_starting_jvms() {
    std::optional<std::string> installed = installed_agent();
    if (installed && !fits_agentpath(*installed)) {
        installed.reset();
    }
    if (installed && is_open_to_all(*installed)) {
        return *installed;
    }
    std::optional<std::string> path = copy_for_own_jvms("/tmp");
    if (!path) {
        path = installed ? installed : copy_for_own_jvms(own_folder());
    }
    if (!path) {
        throw Error{
            fmt::format("Neither /tmp nor {} can take a copy of the agent for a starting JVM", own_folder()),
            "Move perf-java to a folder that you may write and that has no '=' in its path, or give /tmp "
            "room and mount it without noexec."};
    }
    return *path;
}

bool has_agent(const Jvm& jvm, const std::vector<Mapping>& mappings) {
    const auto has_our_name = [](const Mapping& mapping) {
        return contains(mapping.path, agent_name_prefix);
    };
    // perf-map-agent's library is called libperfmap.so too, but lacks the text of our option.
    const auto has_our_content = [&](const Mapping& mapping) {
        const std::optional<Fd> file = open_mapped_file(jvm, mapping);
        return file && contains(read_at_most(*file, largest_agent), "journal_kb");
    };
    const std::vector<Mapping> agents = possible_agents(mappings);
    return std::ranges::any_of(agents, has_our_name) || std::ranges::any_of(agents, has_our_content);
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
    const std::optional<std::string> name = copy_into(tmp, jvm.uid, library);
    return name ? std::optional{"/tmp/" + *name} : std::nullopt;
}

}  // namespace perf_java
