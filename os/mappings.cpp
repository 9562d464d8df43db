#include "os/mappings.h"

#include <fmt/core.h>

#include "os/fd.h"
#include "os/text.h"

namespace perf_java {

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
        constexpr std::string_view deleted_mark = " (deleted)";
        mapping.deleted = line.ends_with(deleted_mark);
        line.remove_suffix(mapping.deleted ? deleted_mark.size() : 0);
        mapping.path = trim(line);
    }
    return mappings;
}

std::vector<Mapping> read_mappings(pid_t pid) {
    return parse_mappings(read_file(fmt::format("/proc/{}/maps", pid)));
}

}  // namespace perf_java
