#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "os/output_file.h"

namespace perf_java {

/// For an output that is made of many small pieces. Unlike a string's, its `append` is inline, so a piece
/// whose size is known takes a few instructions.
class PieceWriter {
public:
    explicit PieceWriter(OutputFile& output) : output_{output} {}

    PieceWriter& append(std::string_view piece) {
        if (piece.size() > capacity - used_) {
            flush();
        }
        if (piece.size() > capacity) {
            output_.write(piece);
        } else {
            used_ += piece.copy(buffer_.get() + used_, piece.size());
        }
        return *this;
    }

    void flush() { output_.write({buffer_.get(), std::exchange(used_, 0)}); }

private:
    static constexpr size_t capacity = size_t{1} << 18;

    OutputFile& output_;
    std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(capacity);
    size_t used_ = 0;
};

}  // namespace perf_java
