#include "formats/perf_data/file_sections.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "os/fd.h"

namespace perf_java {

Error damaged_header(const std::string& name) {
    return Error{fmt::format("The header of {} is damaged or cut short, so it has no samples to read", name),
                 "Copy the file again, or record again."};
}

DataSection read_file_sections(int fd, const std::string& name, RecordingHeader& header) {
    struct stat status{};
    fstat(fd, &status);
    const uint64_t file_size = status.st_size;
    // Far above what the events and features of the largest machines take together.
    uint64_t bytes_allowed = 256 << 20;
    const auto read = [&](FileSection section) -> std::optional<std::string> {
        if (section.offset > file_size ||
            section.size > std::min(file_size - section.offset, bytes_allowed)) {
            return std::nullopt;
        }
        bytes_allowed -= section.size;
        std::string bytes(section.size, '\0');
        read_file_part(fd, section.offset, bytes, name);
        return bytes;
    };

    const auto head = ByteReader{read({0, sizeof(FileHeader)}).value_or("")}.read<FileHeader>();
    const std::optional<std::string> attrs = read(head.attrs);
    if (head.data.offset > file_size || !attrs ||
        head.attr_size < PERF_ATTR_SIZE_VER0 + sizeof(FileSection) || head.attr_size > attrs->size()) {
        throw damaged_header(name);
    }
    for (ByteReader reader{*attrs}; reader.rest().size() >= head.attr_size;) {
        const std::string_view attr = reader.bytes(head.attr_size - sizeof(FileSection));
        const std::optional<std::string> ids = read(reader.read<FileSection>());
        if (!ids) {
            throw damaged_header(name);
        }
        header.add_event(attr, *ids);
    }
    if (head.has(feature::folder_format)) {
        throw Error{fmt::format("{} is one part of a recording made with perf record --threads", name),
                    "Run: perf script -i FOLDER | perf-java report -"};
    }

    // perf writes the size of the data last.
    const uint64_t present = file_size - head.data.offset;
    if (head.data.size == 0 || head.data.size > present) {
        return {head.data.offset, present, true};
    }
    FileSection entry{head.data.offset + head.data.size, sizeof(FileSection)};
    for (uint64_t id = 0; id < feature::count; ++id) {
        if (head.has(id)) {
            const std::optional<std::string> place = read(entry);
            const auto bytes = place ? read(ByteReader{*place}.read<FileSection>()) : std::nullopt;
            if (!bytes) {
                return {head.data.offset, head.data.size, true};
            }
            header.add_feature(id, *bytes);
            entry.offset += entry.size;
        }
    }
    return {head.data.offset, head.data.size};
}

}  // namespace perf_java
