#include "os/mappings.h"

#include <fmt/core.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <map>
#include <mutex>
#include <ranges>

#include "os/clock.h"
#include "os/error.h"
#include "os/fd.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {

namespace {

/// procmap_query of linux/fs.h, from Linux 6.11 on. Unlike the text, it passes over mappings quickly.
struct MappingQuery {
    enum Flag : uint64_t { executable = 0x04, or_the_next = 0x10, has_file = 0x20 };

    uint64_t size = sizeof(MappingQuery);
    uint64_t wanted = 0;
    uint64_t address = 0;
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t flags = 0;
    uint64_t page_size = 0;
    uint64_t file_offset = 0;
    uint64_t inode = 0;
    uint64_t device = 0;
    uint32_t name_size = 0;
    uint32_t build_id_size = 0;
    char* name = nullptr;
    char* build_id = nullptr;
};

/// Root in a container lacks CAP_SYS_PTRACE, and gets another user's list only in that user's name. These two
/// calls change the calling thread alone.
Fd open_maps(pid_t pid) {
    const std::string path = proc_path(pid, "maps");
    Fd maps{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (const auto owner =
            !maps && errno == EACCES && geteuid() == 0 ? read_process_status(pid) : std::nullopt) {
        const int own_group = setfsgid(owner->gid);
        const int own_user = setfsuid(owner->uid);
        maps = Fd{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
        setfsuid(own_user);
        setfsgid(own_group);
    }
    return maps;
}

/// False if the kernel does not answer.
bool query_mappings(const Fd& maps, MappingQuery::Flag wanted, std::map<uint64_t, Mapping>& found) {
    std::array<char, PATH_MAX> name;
    for (uint64_t address = 0;;) {
        MappingQuery query{.wanted = wanted | MappingQuery::or_the_next,
                           .address = address,
                           .name_size = name.size(),
                           .name = name.data()};
        if (ioctl(maps.get(), _IOWR('f', 17, MappingQuery), &query) != 0) {
            return errno == ENOENT;
        }
        Mapping& mapping = found[query.start] = {query.start, query.end, query.file_offset, query.inode,
                                                 (query.flags & MappingQuery::executable) != 0};
        take_path(query.name_size == 0 ? "" : name.data(), mapping);
        address = query.end;
    }
}

std::vector<Mapping> mappings_in(const Fd& maps) {
    std::map<uint64_t, Mapping> found;
    if (query_mappings(maps, MappingQuery::has_file, found) &&
        query_mappings(maps, MappingQuery::executable, found)) {
        const auto mappings = std::views::values(found);
        return std::vector<Mapping>{mappings.begin(), mappings.end()};
    }
    std::string text;
    failure_of([&] { text = read_to_end(maps.get(), "a process's mappings"); });
    std::vector<Mapping> mappings = parse_mappings(text);
    std::erase_if(mappings, [](const Mapping& mapping) {
        return !mapping.executable && !mapping.path.starts_with('/');
    });
    return mappings;
}

}  // namespace

std::vector<Mapping> parse_mappings(std::string_view maps) {
    std::vector<Mapping> mappings;
    for (std::string_view line : split(maps, "\n")) {
        const auto take_field = [&line](char separator) {
            const std::string_view field = line.substr(0, line.find(separator));
            line.remove_prefix(std::min(field.size() + 1, line.size()));
            return field;
        };
        Mapping& mapping = mappings.emplace_back();
        mapping.start = parse_integer<uint64_t>(take_field('-'), 16).value_or(0);
        mapping.end = parse_integer<uint64_t>(take_field(' '), 16).value_or(0);
        mapping.executable = contains(take_field(' '), "x");
        mapping.file_offset = parse_integer<uint64_t>(take_field(' '), 16).value_or(0);
        take_field(' ');  // the device
        mapping.inode = parse_integer<uint64_t>(take_field(' ')).value_or(0);
        take_path(line, mapping);
    }
    return mappings;
}

std::optional<std::vector<Mapping>> read_mappings(pid_t pid) {
    const Fd maps = open_maps(pid);
    if (!maps) {
        return std::nullopt;
    }
    if (thread_count(pid) <= 500) {
        return mappings_in(maps);
    }
    // Several parts ask as a recording starts, and with thousands of threads each answer takes many
    // milliseconds. So there it serves again for a moment, unless a library has come or gone.
    static struct {
        std::mutex mutex;
        std::pair<pid_t, uint64_t> process_and_library_bytes;
        std::chrono::nanoseconds good_until{};
        std::vector<Mapping> mappings;
    } last;
    const std::pair state{pid, read_library_bytes(pid)};
    const auto start = monotonic_now();
    if (const std::scoped_lock lock{last.mutex};
        state == last.process_and_library_bytes && start < last.good_until) {
        return last.mappings;
    }
    std::vector<Mapping> mappings = mappings_in(maps);
    const std::scoped_lock lock{last.mutex};
    last.mappings = mappings;
    last.process_and_library_bytes = state;
    last.good_until = start + 20 * (monotonic_now() - start);
    return mappings;
}

void take_path(std::string_view path, Mapping& mapping) {
    constexpr std::string_view deleted_mark = " (deleted)";
    mapping.deleted = path.ends_with(deleted_mark);
    path.remove_suffix(mapping.deleted ? deleted_mark.size() : 0);
    mapping.path = trim(path);
}

bool is_same_file_and_place(const Mapping& one, const Mapping& other) {
    // perf leaves the inode out where it gives a build id.
    return one.path == other.path && (one.inode == other.inode || one.inode == 0 || other.inode == 0) &&
           one.start - one.file_offset == other.start - other.file_offset;
}

bool is_still_mapped(pid_t pid, const Mapping& mapping) {
    std::array<char, PATH_MAX> path;
    const ssize_t size =
        readlink(proc_path(pid, fmt::format("map_files/{:x}-{:x}", mapping.start, mapping.end)).c_str(),
                 path.data(), path.size());
    if (size < 0) {
        return !mapping.path.starts_with('/') ||
               ((errno == EACCES || errno == EPERM) && read_library_bytes(pid) != 0);
    }
    Mapping now = mapping;
    take_path({path.data(), size_t(size)}, now);
    return now == mapping;
}

}  // namespace perf_java
