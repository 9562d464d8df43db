#pragma once

#include <functional>
#include <memory>
#include <string>

#include "formats/perf_data/header.h"

struct ZSTD_DCtx_s;

namespace perf_java {

/// Cuts the bytes that follow a perf.data's header into records.
///
/// Compressed records are unpacked: they are pieces of one zstd stream, and the records in it straddle them.
/// Those that describe the recording go to the header. The kernel's, and the ends of rounds, go to `handle`.
class RecordDecoder {
public:
    RecordDecoder(RecordingHeader& header, std::function<void(const PerfRecord&)> handle);

    /// Takes the next bytes, cut anywhere. After damage, the rest is ignored.
    void feed(std::string_view bytes) { split(outer_, bytes); }

    /// What was wrong, or empty.
    const std::string& damage() const { return damage_; }
    bool is_inside_a_record() const { return outer_.is_inside_a_record() || inner_.is_inside_a_record(); }
    /// How many bytes of whole, good records have been fed.
    uint64_t good_bytes() const { return outer_.position; }

private:
    struct Stream {
        /// The start of a record whose end has not come yet.
        std::string partial;
        /// Some records are followed by data that their size does not cover.
        uint64_t payload_left = 0;
        bool keeps_payload = false;
        uint64_t position = 0;

        bool is_inside_a_record() const { return !partial.empty() || payload_left > 0; }
    };

    void split(Stream& stream, std::string_view bytes);
    /// How many bytes the record at the start of `bytes` needs, as far as they tell.
    size_t needed_size(std::string_view bytes);
    void decode(Stream& stream, std::string_view bytes);
    void unpack(std::string_view bytes);

    RecordingHeader& header_;
    std::function<void(const PerfRecord&)> handle_;
    Stream outer_;
    Stream inner_;
    std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
    std::string unpacked_;
    std::string damage_;
};

}  // namespace perf_java
