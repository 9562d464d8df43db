#include "heap/dump/dump_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "os/regular_file.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

/// Small enough to stay in the processor's cache between the read and the parser.
constexpr size_t largest_read = size_t{1} << 18;
/// After a jump, since another often follows.
constexpr size_t smallest_read = size_t{1} << 12;

}  // namespace

Inflater::Inflater() {
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) {
        throw std::bad_alloc{};
    }
}

Inflater::Inflater(const Inflater& other) : packed_offset{other.packed_offset}, offset{other.offset} {
    if (inflateCopy(&stream, const_cast<z_stream*>(&other.stream)) != Z_OK) {
        throw std::bad_alloc{};
    }
    stream.avail_in = 0;
}

Fd open_dump(const std::string& path) {
    return open_file(path == "-" ? "/dev/stdin" : path, O_RDONLY | O_NONBLOCK);
}

DumpFile::DumpFile(Fd fd, std::string name) : fd_{std::move(fd)}, name_{std::move(name)} {
    const struct stat status = status_of_fd(fd_);
    if (!S_ISREG(status.st_mode)) {
        throw S_ISDIR(status.st_mode) ? Error{name_ + " is a folder", "Name the .hprof file in it."}
                                      : Error{name_ + " is no regular file, and a dump is read several times",
                                              "Save it to a file first. It may stay gzipped."};
    }
    size_on_disk_ = status.st_size;
    std::array<char, 2> magic{};
    is_gzipped_ = read_file_part(fd_.get(), 0, magic, name_) == "\x1f\x8b";
    // A checkpoint takes 40 KB, and there are some hundreds at most.
    stride_ = std::max<uint64_t>(4 << 20, is_gzipped_ ? std::bit_ceil(size_on_disk_ / 128) : 0);
    if (is_gzipped_) {
        checkpoints_.push_back(std::make_unique<Inflater>());
    }
}

Error DumpFile::damage(uint64_t offset, std::string_view what) const {
    const std::string head = is_gzipped_ ? fmt::format("gunzip -c {} | head -c {}", shell_word(name_), offset)
                                         : fmt::format("head -c {} {}", offset, shell_word(name_));
    return Error{
        fmt::format("{} is damaged at byte {}: {}", name_, with_commas(offset), what),
        fmt::format("Copy it again, as binary. The part before opens by itself: {} >part.hprof", head)};
}

DumpCursor::DumpCursor(const DumpFile& file) : file_{&file}, buffer_(largest_read) {
    seek(0);
}

void DumpCursor::seek(uint64_t offset, uint64_t stop) {
    stop_ = stop;
    if (next_ != nullptr && offset >= this->offset() && offset <= end_offset_) {
        next_ += offset - this->offset();
        return;
    }
    next_ = end_ = buffer_.data();
    end_offset_ = offset;
    read_size_ = stop == UINT64_MAX ? smallest_read : largest_read;
}

std::string_view DumpCursor::look(size_t size) {
    if (static_cast<size_t>(end_ - next_) < size) {
        fill(size);
    }
    return {reinterpret_cast<const char*>(next_), std::min<size_t>(size, end_ - next_)};
}

bool DumpCursor::fill(size_t size) {
    size_t held = end_ - next_;
    std::memmove(buffer_.data(), next_, held);
    buffer_.resize(std::max(buffer_.size(), size));
    const size_t ahead = std::min<uint64_t>(read_size_, stop_ - std::min(stop_, end_offset_));
    const size_t wanted = std::clamp(held + ahead, size, buffer_.size());
    read_size_ = std::min(read_size_ * 4, largest_read);
    const size_t added = read_at(end_offset_, std::span{buffer_}.subspan(held, wanted - held));
    held += added;
    end_offset_ += added;
    next_ = buffer_.data();
    end_ = next_ + held;
    return held >= size;
}

void DumpCursor::skip_far(uint64_t size) {
    // The last byte shows that all were there.
    seek(offset() + size - 1, stop_);
    read_size_ = smallest_read;
    take(1);
}

size_t DumpCursor::read_at(uint64_t offset, std::span<uint8_t> into) {
    if (!file_->is_gzipped_) {
        return read_file_part(file_->fd_.get(), offset, {reinterpret_cast<char*>(into.data()), into.size()},
                              file_->name_)
            .size();
    }
    const auto& checkpoints = file_->checkpoints_;
    const Inflater& nearest =
        *checkpoints[std::min<uint64_t>(offset / file_->stride_, checkpoints.size() - 1)];
    if (!inflater_ || inflater_->offset > offset || inflater_->offset < nearest.offset) {
        inflater_ = std::make_unique<Inflater>(nearest);
        packed_.resize(largest_read / 4);
    }
    while (inflater_->offset < offset) {
        // A cursor holds no bytes after a jump, so its whole buffer is free.
        if (inflate_some(std::span{buffer_}.first(
                std::min<uint64_t>(buffer_.size(), offset - inflater_->offset))) == 0) {
            return 0;
        }
    }
    size_t done = 0;
    while (const size_t size = done < into.size() ? inflate_some(into.subspan(done)) : 0) {
        done += size;
    }
    return done;
}

size_t DumpCursor::inflate_some(std::span<uint8_t> into) {
    z_stream& stream = inflater_->stream;
    const uint64_t stride = file_->stride_;
    const auto room = static_cast<uInt>(std::min<uint64_t>(into.size(), stride - inflater_->offset % stride));
    stream.next_out = into.data();
    stream.avail_out = room;
    while (stream.avail_out == room) {
        if (stream.avail_in == 0) {
            stream.next_in = reinterpret_cast<Bytef*>(packed_.data());
            stream.avail_in =
                read_file_part(file_->fd_.get(), inflater_->packed_offset, packed_, file_->name_).size();
        }
        const uInt offered = stream.avail_in;
        const int result = inflate(&stream, Z_NO_FLUSH);
        inflater_->packed_offset += offered - stream.avail_in;
        if (result == Z_STREAM_END) {
            inflateReset(&stream);
        } else if (result == Z_BUF_ERROR) {
            break;
        } else if (result != Z_OK) {
            throw Error{fmt::format("The gzip data of {} is damaged: {}", file_->name_,
                                    stream.msg != nullptr ? stream.msg : "zlib refuses it"),
                        "Copy the file again. What `gunzip -c` saves of it opens as a cut dump."};
        }
    }
    const size_t size = room - stream.avail_out;
    inflater_->offset += size;
    if (inflater_->offset == file_->checkpoints_.size() * stride) {
        file_->checkpoints_.push_back(std::make_unique<Inflater>(*inflater_));
    }
    return size;
}

}  // namespace perf_java::heap
