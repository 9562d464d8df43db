#pragma once

#include <endian.h>

#include <algorithm>
#include <chrono>
#include <unordered_map>

#include "formats/hprof/writer.h"

/// The framing of HPROF's binary format, in its version 1.0.2 with ids of 8 bytes.
namespace perf_java::hprof {

enum class BinaryTag : uint8_t {
    name = 0x01,
    load_class = 0x02,
    frame = 0x04,
    trace = 0x05,
    sites = 0x06,
    thread_start = 0x0a,
    thread_end = 0x0b,
    cpu_samples = 0x0d,
    settings = 0x0e,
    heap_segment = 0x1c,
    heap_end = 0x2c,
};

/// Big-endian fields.
struct BinaryFields {
    std::string bytes;

    /// The low `size` bytes of `value`.
    BinaryFields& number(uint64_t value, size_t size) {
        value = htobe64(value);
        bytes.append(reinterpret_cast<const char*>(&value) + sizeof value - size, size);
        return *this;
    }
    BinaryFields& u1(uint8_t value) { return number(value, 1); }
    BinaryFields& u2(uint16_t value) { return number(value, 2); }
    /// A count that does not fit is the largest that does.
    BinaryFields& u4(uint64_t value) { return number(std::min<uint64_t>(value, UINT32_MAX), 4); }
    BinaryFields& u8(uint64_t value) { return number(value, 8); }
};

class BinaryRecords {
public:
    /// Writes the header.
    explicit BinaryRecords(Output output);

    void write(BinaryTag tag, const BinaryFields& body);
    /// For a large record, whose `size` bytes follow through `append`.
    void begin(BinaryTag tag, uint32_t size);
    void append(std::string_view bytes) { output_(bytes); }

    /// These write the records that they need, so they cannot be called inside another.
    uint64_t name_id(std::string_view name);
    /// Gives the class's serial number. `name` is as the JVM has it: "com/ex/F" or "[B".
    uint32_t load_class(std::string_view name, uint64_t object, TraceNumber trace);
    /// The serial number for frames and sites, which know a class only by its name.
    uint32_t class_serial(const std::string& signature);

private:
    Output output_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    std::unordered_map<std::string, uint64_t> name_ids_;
    std::unordered_map<std::string, uint32_t> class_serials_;
    uint32_t classes_ = 0;
};

}  // namespace perf_java::hprof
