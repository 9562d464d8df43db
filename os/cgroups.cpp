#include "os/cgroups.h"

#include <unistd.h>

#include <algorithm>

#include "os/regular_file.h"
#include "os/text.h"

namespace perf_java {
namespace {

bool lists_controller(std::string_view list, std::string_view controller) {
    return std::ranges::count(split(list, ","), controller) > 0;
}

struct Membership {
    std::string_view path;
    bool is_version_1 = false;
};

/// A line is `ID:CONTROLLERS:PATH`. Version 2's line names none, and stands for every controller that no
/// other line names.
Membership membership_in(std::string_view lines, std::string_view controller) {
    Membership found;
    for (std::string_view line : split(lines, "\n")) {
        line.remove_prefix(line.find(':') + 1);
        const std::string_view controllers = line.substr(0, line.find(':'));
        const std::string_view path = line.substr(line.find(':') + 1);
        if (lists_controller(controllers, controller)) {
            return {path, true};
        }
        found.path = controllers.empty() ? path : found.path;
    }
    return found;
}

std::string_view without_last_slash(std::string_view path) {
    return path.substr(0, path.size() - (path.ends_with('/') ? 1 : 0));
}

std::optional<uint64_t> number_in(const std::string& text) {
    return parse_integer<uint64_t>(trim(text));
}

/// The names that one version gives to the same things.
struct MemoryFiles {
    const char* limit;
    const char* used;
    const char* inactive_files;
    const char* active_files;
    const char* mapped_files;
};

constexpr MemoryFiles memory_files[] = {
    {"/memory.max", "/memory.current", "inactive_file", "active_file", "file_mapped"},
    {"/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_inactive_file", "total_active_file",
     "total_mapped_file"},
    {"/memory.memsw.limit_in_bytes", "/memory.memsw.usage_in_bytes", "total_inactive_file",
     "total_active_file", "total_mapped_file"},
};

}  // namespace

std::optional<uint64_t> number_after(std::string_view text, std::string_view key) {
    for (const std::string_view line : split(text, "\n")) {
        if (line.starts_with(key) && line.substr(key.size()).starts_with(' ')) {
            const std::vector<std::string_view> words = split(line.substr(key.size()), " ");
            return words.empty() ? std::nullopt : parse_integer<uint64_t>(words.front());
        }
    }
    return std::nullopt;
}

std::vector<std::string> Cgroups::folders_of(std::string_view controller) const {
    const Membership member = membership_in(membership_, controller);
    std::vector<std::string> longest;
    for (const std::string_view line : split(member.path.empty() ? "" : std::string_view{mounts_}, "\n")) {
        // The fourth word is the cgroup that is mounted and the fifth its place. The type and the controllers
        // are the third last and the last.
        const std::vector<std::string_view> words = split(line, " ");
        if (words.size() < 10 || words[words.size() - 3] != (member.is_version_1 ? "cgroup" : "cgroup2") ||
            (member.is_version_1 && !lists_controller(words.back(), controller))) {
            continue;
        }
        const std::string top = std::string{without_last_slash(words[3])} + '/';
        const std::string path = std::string{without_last_slash(member.path)} + '/';
        if (!path.starts_with(top) || contains(path.substr(top.size() - 1), "/../")) {
            continue;
        }
        std::vector<std::string> folders{std::string{words[4]}};
        for (const std::string_view name : split(std::string_view{path}.substr(top.size()), "/")) {
            folders.insert(folders.begin(), folders.front() + '/' + std::string{name});
        }
        longest = folders.size() > longest.size() ? folders : longest;
    }
    return longest;
}

std::string Cgroups::text_of(const std::string& path) const {
    // In a container's own mounts, any file may stand here.
    std::string text(16 << 10, '\0');
    text.resize(std::max<ssize_t>(read(open_regular_file(root_, path).get(), text.data(), text.size()), 0));
    return text;
}

Supply Cgroups::threads() const {
    Supply supply;
    for (const std::string& folder : folders_of("pids")) {
        if (const auto limit = number_in(text_of(folder + "/pids.max"))) {
            supply = scarcer(supply, {number_in(text_of(folder + "/pids.current")).value_or(0), *limit,
                                      folder + "/pids.max"});
        }
    }
    return supply;
}

Supply Cgroups::memory() const {
    // Version 1 says "no limit" with a number near 2^63.
    constexpr uint64_t no_limit = uint64_t{1} << 62;
    // A JVM's own code is within this. More is mapped data, with which a search index fills any limit.
    constexpr uint64_t mapped_code = 64 << 20;
    Supply supply;
    for (const std::string& folder : folders_of("memory")) {
        for (const MemoryFiles& files : memory_files) {
            const uint64_t limit = number_in(text_of(folder + files.limit)).value_or(no_limit);
            if (limit >= no_limit) {
                continue;
            }
            const std::string statistics = text_of(folder + "/memory.stat");
            const auto amount = [&](const char* key) { return number_after(statistics, key).value_or(0); };
            // The mapped pages are on either list, or are shared memory and on neither.
            const uint64_t cached = amount(files.inactive_files) + amount(files.active_files);
            const uint64_t droppable = cached - std::min({amount(files.mapped_files), cached, mapped_code}) +
                                       amount("slab_reclaimable");
            const uint64_t used = number_in(text_of(folder + files.used)).value_or(0);
            supply = scarcer(supply, {used - std::min(used, droppable), limit, folder + files.limit});
        }
    }
    return supply;
}

std::optional<uint64_t> Cgroups::processors() const {
    const bool is_version_1 = membership_in(membership_, "cpu").is_version_1;
    std::optional<uint64_t> fewest;
    for (const std::string& folder : folders_of("cpu")) {
        // The quota, which is "max" or -1 if there is none, and its period.
        const std::string text =
            is_version_1 ? text_of(folder + "/cpu.cfs_quota_us") + text_of(folder + "/cpu.cfs_period_us")
                         : text_of(folder + "/cpu.max");
        const std::vector<std::string_view> words = split(text, " \n");
        const uint64_t quota = words.size() == 2 ? parse_integer<uint64_t>(words[0]).value_or(0) : 0;
        const uint64_t period = words.size() == 2 ? parse_integer<uint64_t>(words[1]).value_or(0) : 0;
        if (quota != 0 && period != 0) {
            fewest = std::min(fewest.value_or(UINT64_MAX), (quota - 1) / period + 1);
        }
    }
    return fewest;
}

}  // namespace perf_java
