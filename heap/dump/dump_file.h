#pragma once

#include <zlib.h>

#include <memory>
#include <string>
#include <vector>

#include "os/error.h"
#include "os/fd.h"

/// A dump is read several times, in parts and on many threads, and is never mapped or held whole.
namespace perf_java::heap {

/// Thrown by a cursor that needs bytes past the end of the dump.
struct EndOfDump {};

/// The state of zlib at one place in a gzipped file.
class Inflater {
public:
    Inflater();
    Inflater(const Inflater& other);
    Inflater& operator=(const Inflater&) = delete;
    ~Inflater() { inflateEnd(&stream); }

    z_stream stream{};
    /// Of the next byte that goes in, and of the next that comes out.
    uint64_t packed_offset = 0;
    uint64_t offset = 0;
};

/// "-" is stdin. It never waits for the writer of a pipe.
Fd open_dump(const std::string& path);

/// A regular file, gzipped or not. Offsets count unpacked bytes.
class DumpFile {
public:
    /// `name` stands for the file in messages. Throws unless it is a regular file.
    DumpFile(Fd fd, std::string name);

    const std::string& name() const { return name_; }
    uint64_t size_on_disk() const { return size_on_disk_; }
    bool is_gzipped() const { return is_gzipped_; }
    /// A cursor goes to a multiple of this at no cost, even in a gzipped file that has been read once.
    uint64_t stride() const { return stride_; }

    /// The error for bytes that are no heap dump's.
    Error damage(uint64_t offset, std::string_view what) const;

private:
    friend class DumpCursor;

    Fd fd_;
    std::string name_;
    uint64_t size_on_disk_ = 0;
    bool is_gzipped_ = false;
    uint64_t stride_ = 0;
    /// One for each stride. Only the first cursor adds to them, and it is alone.
    mutable std::vector<std::unique_ptr<Inflater>> checkpoints_;
};

/// A buffered place in a DumpFile.
class DumpCursor {
public:
    explicit DumpCursor(const DumpFile& file);

    const DumpFile& file() const { return *file_; }
    uint64_t offset() const { return end_offset_ - (end_ - next_); }
    /// How far into the file on disk it has read.
    uint64_t offset_on_disk() const { return inflater_ ? inflater_->packed_offset : end_offset_; }
    /// Nothing is read ahead past `stop`.
    void seek(uint64_t offset, uint64_t stop = UINT64_MAX);

    /// The next `size` bytes, which last until the next call. It stays before them.
    const uint8_t* peek(size_t size) {
        if (static_cast<size_t>(end_ - next_) < size && !fill(size)) [[unlikely]] {
            throw EndOfDump{};
        }
        return next_;
    }
    const uint8_t* take(size_t size) {
        peek(size);
        return std::exchange(next_, next_ + size);
    }
    void skip(uint64_t size) {
        if (size <= static_cast<size_t>(end_ - next_)) [[likely]] {
            next_ += size;
        } else {
            skip_far(size);
        }
    }
    /// Up to `size` bytes, fewer only at the end. It stays before them.
    std::string_view look(size_t size);

private:
    bool fill(size_t size);
    void skip_far(uint64_t size);
    size_t read_at(uint64_t offset, std::span<uint8_t> into);
    size_t inflate_some(std::span<uint8_t> into);

    const DumpFile* file_;
    std::vector<uint8_t> buffer_;
    const uint8_t* next_ = nullptr;
    const uint8_t* end_ = nullptr;
    uint64_t end_offset_ = 0;
    uint64_t stop_ = UINT64_MAX;
    size_t read_size_ = 0;
    std::unique_ptr<Inflater> inflater_;
    std::vector<char> packed_;
};

}  // namespace perf_java::heap
