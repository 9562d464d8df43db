// A chunk's header, with the highest byte of each number first:
//
//     0 "FLR\0"   4 major   6 minor   8 size   16 offset of the last constants   24 of the metadata
//     32 start and 40 duration, in nanoseconds   48 start in ticks   56 ticks a second   64 state
//
// From JDK 14 on, the JVM updates it every second, and the state is 0 once the chunk is finished. Before
// that, the size is 0 until then. Version 0.9 has only the offset of its metadata, at 8, and ends with that.
#include "formats/jfr/chunk.h"

#include <fmt/core.h>
#include <unistd.h>

#include "formats/jfr/layout.h"
#include "formats/jfr/varint_runs.h"
#include "os/child.h"
#include "os/error.h"
#include "os/regular_file.h"
#include "os/text.h"

namespace perf_java::jfr {
namespace {

constexpr uint64_t old_header_size = 16;
constexpr uint64_t largest_chunk = uint64_t{2} << 30;
constexpr uint64_t unfinished_size_of_async_profiler = uint64_t{1} << 30;
constexpr uint64_t largest_metadata = 16 << 20;
constexpr uint64_t largest_event = 64 << 20;
/// It holds the JDK's chunks, so only those of async-profiler may need a temporary folder.
constexpr uint64_t largest_copy_in_memory = 32 << 20;
constexpr uint64_t window_size = 64 << 10;

uint64_t header_field(std::string_view header, size_t offset, size_t size = 8) {
    return Cursor{header.substr(std::min(offset, header.size()))}.fixed(size);
}

}  // namespace

Chunk::Chunk(Fd file, uint64_t offset, uint64_t size, std::string name)
    : file_{std::move(file)}, offset_{offset}, size_{size}, name_{std::move(name)} {}

std::shared_ptr<const Metadata> Chunk::read_metadata(LastMetadata& last) {
    const std::string header{view(0, std::min(size_, chunk_header_size))};
    is_old_ = header_field(header, 4, 2) == 0;
    first_record_ = is_old_ ? old_header_size : chunk_header_size;
    const uint64_t offset = header_field(header, is_old_ ? 8 : 24);
    if (offset < first_record_ || offset >= size_) {
        throw Damage{"it has no metadata"};
    }
    const Record record = record_at(offset);
    if (record.type != metadata_record || record.size > largest_metadata) {
        throw Damage{record.type != metadata_record ? "it has no metadata" : "its metadata is over 16 MiB"};
    }
    const auto signed_field = [&](size_t at) { return static_cast<int64_t>(header_field(header, at)); };
    clock_ = {signed_field(32), signed_field(40), signed_field(48),
              static_cast<double>(signed_field(56)) / 1e9};
    Cursor cursor{fields_of(record)};
    if (is_old_) {
        last = {{}, std::make_shared<Metadata>(parse_old_metadata(cursor.bytes(cursor.left()), clock_))};
    } else {
        // The time, the duration and a serial number.
        skip_varints(cursor, 3);
        if (const std::string_view tree = cursor.bytes(cursor.left()); tree.empty() || tree != last.bytes) {
            last = {std::string{tree}, std::make_shared<Metadata>(parse_metadata(tree))};
        }
    }
    clock_.check();
    return last.parsed;
}

void Chunk::move_window(uint64_t offset, uint64_t size) {
    if (size > largest_event) {
        throw Error{fmt::format("{} has an event of over 64 MiB", name_), "It is damaged. Copy it again."};
    }
    window_offset_ = offset;
    window_filled_ = std::max(size, std::min(window_size, size_ - offset));
    window_.resize(window_filled_ + 16);
    read_into(std::span{window_}.first(window_filled_), offset);
}

void Chunk::read_into(std::span<char> bytes, uint64_t offset) const {
    if (read_file_part(file_.get(), offset_ + offset, bytes, name_).size() < bytes.size()) {
        throw Error{fmt::format("{} became shorter while it was read", name_), "Read a copy of it."};
    }
}

void Chunk::throw_bad_record(uint64_t offset) const {
    throw Damage{fmt::format("it is damaged at its byte {}", with_commas(offset))};
}

ChunkSource::ChunkSource(Input& input) : input_{input}, file_{input.plain_file()} {
    // The standard input may have been handed over in the middle of a file.
    if (file_ >= 0) {
        offset_ = lseek(file_, 0, SEEK_CUR) - input.peek(0).size();
    }
}

std::string ChunkSource::head(size_t size) {
    std::string bytes(size, '\0');
    return std::string{file_ >= 0 ? read_file_part(file_, offset_, bytes, input_.name())
                                  : input_.peek(size).substr(0, size)};
}

uint64_t ChunkSource::take(uint64_t size) {
    if (file_ >= 0) {
        struct stat status{};
        fstat(file_, &status);
        return std::min(size, std::max<uint64_t>(status.st_size, offset_) - offset_);
    }
    if (!copy_) {
        copy_ = size <= largest_copy_in_memory ? memory_file() : temporary_file();
    }
    while (copied_ < size && !input_.peek(1).empty()) {
        const std::string_view part = input_.peek(0).substr(0, size - copied_);
        write_all(copy_.get(), part, "a temporary copy of " + input_.name());
        input_.skip(part.size());
        copied_ += part.size();
    }
    return copied_;
}

uint64_t ChunkSource::size_of_old_chunk(uint64_t metadata_offset) {
    if (metadata_offset < old_header_size || metadata_offset > largest_chunk) {
        return metadata_offset;
    }
    take(metadata_offset + 4);
    std::string size(4, '\0');
    read_file_part(file_ >= 0 ? file_ : copy_.get(), (file_ >= 0 ? offset_ : 0) + metadata_offset, size,
                   input_.name());
    return metadata_offset + std::max<uint64_t>(header_field(size, 0, 4), 4);
}

std::nullopt_t ChunkSource::stop(std::string fault) {
    fault_ = std::move(fault);
    return std::nullopt;
}

std::optional<Chunk> ChunkSource::next() {
    if (!fault_.empty()) {
        return std::nullopt;
    }
    copied_ = 0;
    const std::string chunk = fmt::format("chunk {}", ++number_);
    const std::string header = head(chunk_header_size);
    if (header.empty()) {
        return stop(number_ == 1 ? "it is empty" : input_.is_cut() ? "it is cut before " + chunk : "");
    }
    if (!header.starts_with(chunk_magic.substr(0, header.size()))) {
        return stop(number_ == 1 ? "it is no JFR file"
                                 : fmt::format("what follows chunk {} is no chunk", number_ - 1));
    }
    if (header.size() < chunk_header_size) {
        return stop("it is cut in the header of " + chunk);
    }
    const uint64_t major = header_field(header, 4, 2);
    const uint64_t minor = header_field(header, 6, 2);
    if (major > 2 || (major == 0 && minor != 9)) {
        return stop(
            fmt::format("{} has the version {}.{}, and only 0.9, 1 and 2 are known", chunk, major, minor));
    }
    const uint64_t size = major == 0 ? size_of_old_chunk(header_field(header, 8)) : header_field(header, 8);
    if (size <= chunk_header_size) {
        return stop(fmt::format("the profiler has not finished {}", chunk));
    }
    if (size > largest_chunk) {
        return stop(fmt::format("{} claims {} bytes, and the limit is 2 GiB", chunk, with_commas(size)));
    }
    if (const uint64_t there = take(size); there < size) {
        if (size == unfinished_size_of_async_profiler) {
            return stop(fmt::format("the profiler has not finished {}", chunk));
        }
        return stop(fmt::format("it is cut in {}, after {} of that chunk's {} bytes", chunk,
                                with_commas(there), with_commas(size)));
    }
    const uint64_t start = std::exchange(offset_, offset_ + size);
    if (major == 2 && header[64] != 0 && head(chunk_magic.size()) != chunk_magic) {
        stop(fmt::format("the JVM has not finished {}, so what came after its last flush is not there",
                         chunk));
    }
    if (file_ < 0) {
        return Chunk{std::move(copy_), 0, size, input_.name()};
    }
    return Chunk{Fd{fcntl(file_, F_DUPFD_CLOEXEC, 0)}, start, size, input_.name()};
}

}  // namespace perf_java::jfr
