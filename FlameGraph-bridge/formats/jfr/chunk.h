#pragma once

#include <memory>
#include <optional>

#include "formats/input.h"
#include "formats/jfr/metadata.h"

/// A file is chunks, one after the other, and each stands alone: a header, and then records in any order.
/// A record is its size, its type and its fields. The metadata and the constants that an event needs may come
/// after it, so a chunk is read twice, through a small window.
namespace perf_java::jfr {

struct Record {
    uint64_t type = 0;
    /// Of its fields, in the chunk.
    uint64_t offset = 0;
    uint64_t size = 0;
};

/// A JVM's chunks mostly have the same metadata.
struct LastMetadata {
    std::string bytes;
    std::shared_ptr<const Metadata> parsed;
};

class Chunk {
public:
    /// The chunk is `size` bytes of `file` from `offset`, and its header is whole.
    Chunk(Fd file, uint64_t offset, uint64_t size, std::string name);

    /// Throws Damage, as do the others. `last` is replaced, unless it is what this chunk has too.
    std::shared_ptr<const Metadata> read_metadata(LastMetadata& last);
    uint64_t size() const { return size_; }
    /// It is known once the metadata is read.
    const ChunkClock& clock() const { return clock_; }

    template <typename Visit>
    void for_each_record(Visit visit) {
        for (uint64_t offset = first_record_; offset < size_;) {
            // Nearly every record has one byte each for its size and its type.
            const char* head = size_ - offset >= 128 && !is_old_ ? view(offset, 2).data() : "\0";
            const auto size = static_cast<int8_t>(head[0]);
            const auto type = static_cast<int8_t>(head[1]);
            const Record record = size >= 2 && type >= 0 ? Record{static_cast<uint64_t>(type), offset + 2,
                                                                  static_cast<uint64_t>(size - 2)}
                                                         : record_at(offset);
            visit(record);
            offset = record.offset + record.size;
        }
    }

    /// It lasts until the next call. The 16 bytes after it can be read too.
    std::string_view fields_of(const Record& record) { return view(record.offset, record.size); }
    void copy(const Record& record, std::span<char> bytes) const { read_into(bytes, record.offset); }

private:
    std::string_view view(uint64_t offset, uint64_t size) {
        if (offset < window_offset_ || offset + size > window_offset_ + window_filled_) {
            move_window(offset, size);
        }
        return {window_.data() + (offset - window_offset_), size};
    }
    void move_window(uint64_t offset, uint64_t size);

    Record record_at(uint64_t offset) {
        Cursor cursor{view(offset, std::min<uint64_t>(18, size_ - offset))};
        const char* start = cursor.position();
        const uint64_t size = is_old_ ? cursor.fixed(4) : cursor.varint();
        const uint64_t type = is_old_ ? cursor.fixed(4) : cursor.varint();
        const size_t head = cursor.since(start).size();
        if (!cursor.is_good() || size < head || size > size_ - offset) {
            throw_bad_record(offset);
        }
        return {type, offset + head, size - head};
    }
    [[noreturn]] void throw_bad_record(uint64_t offset) const;
    void read_into(std::span<char> bytes, uint64_t offset) const;

    Fd file_;
    uint64_t offset_;
    uint64_t size_;
    std::string name_;
    bool is_old_ = false;
    uint64_t first_record_ = 0;
    ChunkClock clock_;
    std::string window_;
    uint64_t window_offset_ = 0;
    uint64_t window_filled_ = 0;
};

/// Cuts an input into its chunks. One that cannot be read twice is copied, a chunk at a time.
class ChunkSource {
public:
    explicit ChunkSource(Input& input);

    /// Nothing at the end, or where the rest cannot be read.
    std::optional<Chunk> next();
    /// Of the last chunk, from 1.
    uint64_t number() const { return number_; }
    /// Why the rest cannot be read, as the end of a sentence. Empty if all was.
    const std::string& fault() const { return fault_; }

private:
    /// Up to `size` bytes from the start of the chunk.
    std::string head(size_t size);
    /// Makes the chunk's first `size` bytes readable, and tells how many of them there are.
    uint64_t take(uint64_t size);
    uint64_t size_of_old_chunk(uint64_t metadata_offset);
    std::nullopt_t stop(std::string fault);

    Input& input_;
    /// The input's own file, or -1.
    int file_;
    uint64_t offset_ = 0;
    uint64_t number_ = 0;
    Fd copy_;
    uint64_t copied_ = 0;
    std::string fault_;
};

}  // namespace perf_java::jfr
