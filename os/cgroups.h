#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perf_java {

/// How much there is of something that a process can run out of, under one limit.
struct Supply {
    uint64_t used = 0;
    uint64_t limit = UINT64_MAX;
    /// Such as "RLIMIT_NOFILE", or the path of a cgroup's file. Empty if there is no limit.
    std::string source;

    uint64_t left() const { return limit - std::min(used, limit); }
    bool operator==(const Supply&) const = default;
};

inline Supply scarcer(const Supply& one, const Supply& other) {
    return other.left() < one.left() ? other : one;
}

/// A process's cgroups, of version 1 or 2, as far as one mount namespace shows them. A limit on any cgroup
/// above the process's own binds it too. See Documentation/admin-guide/cgroup-v2.rst and cgroup-v1/ in Linux.
class Cgroups {
public:
    /// Takes the texts of /proc/PID/cgroup, and of the mountinfo of a process whose root folder is `root`.
    Cgroups(std::string membership, std::string mounts, std::string root)
        : membership_{std::move(membership)}, mounts_{std::move(mounts)}, root_{std::move(root)} {}

    /// Whether any cgroup of the process is in sight.
    bool are_visible() const { return !folders_of("memory").empty(); }
    Supply threads() const;
    /// In bytes. Files in the page cache count as free, since the kernel drops them before it kills, except
    /// for 64 MiB of mapped ones.
    Supply memory() const;
    /// How many processors its quota of time would keep busy, rounded up. Nothing if it has no quota.
    std::optional<uint64_t> processors() const;

private:
    /// The process's own, then those above it.
    std::vector<std::string> folders_of(std::string_view controller) const;
    std::string text_of(const std::string& path) const;

    std::string membership_;
    std::string mounts_;
    std::string root_;
};

/// The number after `key` in a text with one key on each line, such as memory.stat or /proc/meminfo.
std::optional<uint64_t> number_after(std::string_view text, std::string_view key);

}  // namespace perf_java
