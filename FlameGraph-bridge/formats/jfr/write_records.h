#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "os/output_file.h"

namespace perf_java::jfr::writer {

/// A reference to no constant. It is a null string too.
constexpr uint64_t none = 0;
/// What the JDK's tools print as N/A.
constexpr uint64_t unknown_long = uint64_t{1} << 63;
constexpr uint64_t unknown_int = uint64_t{1} << 31;

/// A `long`, a `boolean`, a constant's key, or the 32 bits of an `int`.
void put(std::string& bytes, uint64_t number);
/// One field after the other.
void put(std::string& bytes, std::span<const uint64_t> numbers);
/// Any bytes, as `printable` gives them.
void put(std::string& bytes, std::string_view text);

template <typename... Values>
void put_all(std::string& bytes, const Values&... values) {
    (put(bytes, values), ...);
}

/// Takes the records of a chunk. Without a file it only measures them.
class Records {
public:
    explicit Records(OutputFile* file = nullptr) : file_{file} {}

    /// Puts its size before `body`, which begins with the record's type.
    void add(std::string_view body, uint64_t copies = 1);
    /// Where in the chunk the next record begins.
    uint64_t offset() const;

private:
    OutputFile* file_;
    uint64_t size_ = 0;
    std::string record_;
};

}  // namespace perf_java::jfr::writer
