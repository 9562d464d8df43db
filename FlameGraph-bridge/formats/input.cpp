#include "formats/input.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "os/error.h"

namespace perf_java {
namespace {

/// Small enough to stay in the processor's cache between the read and the parser.
constexpr size_t input_chunk_size = size_t{1} << 17;

}  // namespace

struct Input::Gunzip {
    explicit Gunzip(std::string_view first_bytes) : packed{first_bytes} {
        packed.resize(std::max(packed.size(), input_chunk_size));
        stream.next_in = reinterpret_cast<Bytef*>(packed.data());
        stream.avail_in = first_bytes.size();
        if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) {
            throw std::bad_alloc{};
        }
    }
    Gunzip(const Gunzip&) = delete;
    Gunzip& operator=(const Gunzip&) = delete;
    ~Gunzip() { inflateEnd(&stream); }

    std::string packed;
    z_stream stream{};
};

Input::Input(const std::string& path)
    : name_{path == "-" ? "the standard input" : path},
      path_{path == "-" ? "" : path},
      fd_{path == "-" ? Fd{fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)} : open_file(path)} {
    detect_gzip();
}

Input::Input(Fd fd, std::string name) : name_{std::move(name)}, fd_{std::move(fd)} {
    detect_gzip();
}

Input::~Input() = default;

void Input::detect_gzip() {
    if (const std::string_view head = peek(2); head.starts_with("\x1f\x8b")) {
        gunzip_ = std::make_unique<Gunzip>(head);
        start_ = end_ = 0;
    }
}

int Input::plain_file() const {
    struct stat status{};
    return !gunzip_ && fstat(fd_.get(), &status) == 0 && S_ISREG(status.st_mode) ? fd_.get() : -1;
}

std::string_view Input::peek(size_t size) {
    if (end_ - start_ < size && !is_at_end_) {
        std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
        end_ -= std::exchange(start_, 0);
        if (buffer_.size() < size + input_chunk_size / 2) {
            buffer_.resize(size + input_chunk_size);
        }
        while (end_ < size && !is_at_end_) {
            end_ += read_source(std::span{buffer_}.subspan(end_));
        }
    }
    return {buffer_.data() + start_, end_ - start_};
}

size_t Input::read(std::span<char> buffer) {
    if (start_ == end_) {
        return is_at_end_ || buffer.empty() ? 0 : read_source(buffer);
    }
    const size_t size = peek(0).copy(buffer.data(), buffer.size());
    skip(size);
    return size;
}

size_t Input::read_source(std::span<char> buffer) {
    if (!gunzip_) {
        const size_t size = read_some(fd_.get(), buffer, name_);
        is_at_end_ = size == 0;
        return size;
    }
    z_stream& stream = gunzip_->stream;
    const auto room = static_cast<uInt>(std::min<size_t>(buffer.size(), size_t{1} << 30));
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = room;
    while (stream.avail_out == room && !is_at_end_) {
        if (stream.avail_in == 0) {
            stream.next_in = reinterpret_cast<Bytef*>(gunzip_->packed.data());
            stream.avail_in = read_some(fd_.get(), gunzip_->packed, name_);
        }
        const bool is_between_members = stream.total_in == 0 && stream.avail_in == 0;
        const int result = inflate(&stream, Z_NO_FLUSH);
        if (result == Z_STREAM_END) {
            inflateReset(&stream);
        } else if (result == Z_BUF_ERROR) {
            is_at_end_ = true;
            is_cut_ = !is_between_members;
        } else if (result != Z_OK) {
            throw Error{fmt::format("The gzip data of {} is damaged: {}", name_,
                                    stream.msg != nullptr ? stream.msg : "zlib refuses it"),
                        "Copy the file again. `gunzip -c` gives what can be saved of it."};
        }
    }
    return room - stream.avail_out;
}

}  // namespace perf_java
