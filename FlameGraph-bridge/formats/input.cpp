#include "formats/input.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "os/error.h"
#include "os/regular_file.h"

namespace perf_java {
namespace {

/// Small enough to stay in the processor's cache between the read and the parser.
constexpr size_t input_chunk_size = size_t{1} << 17;

}  // namespace

Input::Input(const std::string& path)
    : Input{path == "-" ? Fd{fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)} : open_file(path),
            path == "-" ? "the standard input" : path} {}

Input::Input(Fd fd, std::string name) : name_{std::move(name)}, fd_{std::move(fd)} {
    if (peek(2).starts_with("\x1f\x8b")) {
        // What was read so far is the first input of zlib.
        packed_ = std::exchange(buffer_, {});
        gzip_.next_in = reinterpret_cast<Bytef*>(packed_.data());
        gzip_.avail_in = std::exchange(end_, 0);
        if (inflateInit2(&gzip_, MAX_WBITS + 16) != Z_OK) {
            throw std::bad_alloc{};
        }
    }
}

int Input::plain_file() const {
    return packed_.empty() && S_ISREG(status_of_fd(fd_).st_mode) ? fd_.get() : -1;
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
    if (packed_.empty()) {
        const size_t size = read_some(fd_.get(), buffer, name_);
        is_at_end_ = size == 0;
        return size;
    }
    const auto room = static_cast<uInt>(std::min<size_t>(buffer.size(), size_t{1} << 30));
    gzip_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    gzip_.avail_out = room;
    while (gzip_.avail_out == room && !is_at_end_) {
        if (gzip_.avail_in == 0) {
            gzip_.next_in = reinterpret_cast<Bytef*>(packed_.data());
            gzip_.avail_in = read_some(fd_.get(), packed_, name_);
        }
        const bool is_between_members = gzip_.total_in == 0 && gzip_.avail_in == 0;
        const int result = inflate(&gzip_, Z_NO_FLUSH);
        if (result == Z_STREAM_END) {
            inflateReset(&gzip_);
        } else if (result == Z_BUF_ERROR) {
            is_at_end_ = true;
            is_cut_ = !is_between_members;
        } else if (result != Z_OK) {
            throw Error{fmt::format("The gzip data of {} is damaged: {}", name_,
                                    gzip_.msg != nullptr ? gzip_.msg : "zlib refuses it"),
                        "Copy the file again. `gunzip -c` gives what can be saved of it."};
        }
    }
    return room - gzip_.avail_out;
}

}  // namespace perf_java
