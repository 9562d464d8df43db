#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perf_java {

/// One line of /proc/PID/maps.
struct Mapping {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t file_offset = 0;
    uint64_t inode = 0;
    bool executable = false;
    bool deleted = false;
    /// Without " (deleted)". Empty for anonymous memory.
    std::string path;

    bool operator==(const Mapping&) const = default;
};

std::vector<Mapping> parse_mappings(std::string_view maps);
/// The mappings that have a file or hold code. That leaves out the threads' stacks, which may be tens of
/// thousands. Nothing if the process may not be read, and none if it has exited.
std::optional<std::vector<Mapping>> read_mappings(pid_t pid);

/// Stands for a file's path while it is not known which of two libraries lay there.
constexpr std::string_view unknown_library_name = "[unknown library]";

/// Whether an address that both have means the same byte of the same file.
bool is_same_file_and_place(const Mapping& one, const Mapping& other);

/// Takes microseconds, for any number of threads. True if the kernel refuses to tell.
bool is_still_mapped(pid_t pid, const Mapping& mapping);

/// From a path as /proc and perf give it.
void take_path(std::string_view path, Mapping& mapping);

}  // namespace perf_java
