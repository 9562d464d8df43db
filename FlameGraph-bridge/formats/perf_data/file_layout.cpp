#include "formats/perf_data/file_layout.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "os/error.h"
#include "os/fd.h"

namespace perf_java {
namespace {

/// Far above what the events and features of the largest machines take together.
constexpr uint64_t max_header_bytes = 256 << 20;

class SectionReader {
public:
    SectionReader(int fd, const std::string& name) : fd_{fd}, name_{name} {
        struct stat status{};
        if (fstat(fd, &status) != 0) {
            throw errno_error(fmt::format("Cannot read {}", name));
        }
        file_size_ = status.st_size;
    }

    uint64_t file_size() const { return file_size_; }

    /// Nothing if the section does not lie inside the file.
    std::optional<std::string> read(FileSection section) {
        if (section.offset > file_size_ || section.size > file_size_ - section.offset ||
            section.size > bytes_allowed_) {
            return std::nullopt;
        }
        bytes_allowed_ -= section.size;
        std::string bytes(section.size, '\0');
        read_file_part(fd_, section.offset, bytes, name_);
        return bytes;
    }

private:
    int fd_;
    const std::string& name_;
    uint64_t file_size_ = 0;
    uint64_t bytes_allowed_ = max_header_bytes;
};

Error damaged_header(const std::string& name) {
    return Error{fmt::format("The header of {} is damaged or cut short, so it has no samples to read", name),
                 "Copy the file again, or record again."};
}

bool read_events(SectionReader& file, const FileHeader& head, RecordingHeader& header) {
    const std::optional<std::string> attrs = file.read(head.attrs);
    if (!attrs || head.attr_size < PERF_ATTR_SIZE_VER0 + sizeof(FileSection)) {
        return false;
    }
    for (ByteReader reader{*attrs}; reader.rest().size() >= head.attr_size;) {
        const std::string_view attr = reader.bytes(head.attr_size - sizeof(FileSection));
        const std::optional<std::string> ids = file.read(reader.read<FileSection>());
        if (!ids) {
            return false;
        }
        header.add_event(attr, *ids);
    }
    return !header.events().empty();
}

/// False if some are missing.
bool read_features(SectionReader& file, const FileHeader& head, RecordingHeader& header) {
    FileSection entry{head.data.offset + head.data.size, sizeof(FileSection)};
    for (uint64_t id = 0; id < feature::count; ++id) {
        if (head.has(id)) {
            const std::optional<std::string> place = file.read(entry);
            const auto bytes = place ? file.read(ByteReader{*place}.read<FileSection>()) : std::nullopt;
            if (!bytes) {
                return false;
            }
            header.add_feature(id, *bytes);
            entry.offset += entry.size;
        }
    }
    return true;
}

}  // namespace

PerfDataLayout perf_data_layout(std::string_view head, const std::string& name) {
    if (head.empty()) {
        throw Error{fmt::format("There is nothing in {}", name), "See whether perf record printed an error."};
    }
    if (head.starts_with(swapped_perf_data_magic)) {
        throw Error{fmt::format("{} was recorded on a machine of the other byte order", name),
                    "Run `perf script` on that machine, and give its text to perf-java."};
    }
    if (head.starts_with(old_perf_data_magic)) {
        throw Error{fmt::format("{} is in the first version of perf's format", name),
                    "Run `perf script` on it, and give the text to perf-java."};
    }
    if (!perf_data_magic.starts_with(head.substr(0, perf_data_magic.size()))) {
        throw Error{fmt::format("{} is not a perf.data: it does not start with PERFILE2", name),
                    "Give the output of perf record."};
    }
    ByteReader reader{head};
    reader.u64();
    const uint64_t size = reader.u64();
    if (size != pipe_header_size && size != sizeof(FileHeader)) {
        throw damaged_header(name);
    }
    return size == pipe_header_size ? PerfDataLayout::pipe : PerfDataLayout::file;
}

DataSection read_file_sections(int fd, const std::string& name, RecordingHeader& header) {
    SectionReader file{fd, name};
    std::array<char, sizeof(FileHeader)> buffer{};
    const std::string_view start = read_file_part(fd, 0, buffer, name);
    if (perf_data_layout(start, name) == PerfDataLayout::pipe) {
        return {pipe_header_size, file.file_size() - pipe_header_size};
    }
    const auto head = ByteReader{start}.read<FileHeader>();
    if (head.data.offset > file.file_size() || !read_events(file, head, header)) {
        throw damaged_header(name);
    }
    if (head.has(feature::folder_format)) {
        throw Error{fmt::format("{} is one part of a recording made with perf record --threads", name),
                    "Run: perf script -i FOLDER | perf-java report -"};
    }
    // perf writes the size of the data last.
    const uint64_t present = file.file_size() - head.data.offset;
    if (head.data.size == 0 || head.data.size > present) {
        return {head.data.offset, present, true};
    }
    return {head.data.offset, head.data.size, !read_features(file, head, header)};
}

}  // namespace perf_java
