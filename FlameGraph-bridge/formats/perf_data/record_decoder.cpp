#include "formats/perf_data/record_decoder.h"

#include <fmt/core.h>
#include <zstd.h>

namespace perf_java {

RecordDecoder::RecordDecoder(RecordingHeader& header, std::function<void(const PerfRecord&)> handle)
    : header_{header}, handle_{std::move(handle)}, zstd_{nullptr, ZSTD_freeDCtx} {}

size_t RecordDecoder::needed_size(std::string_view bytes) {
    ByteReader reader{bytes};
    const auto head = reader.read<perf_event_header>();
    if (!reader.is_good()) {
        return sizeof head;
    }
    if (head.size < sizeof head || head.type == 0 || head.type > tool_record::last) {
        damage_ = fmt::format("a record has type {} and size {}", head.type, head.size);
    }
    return head.size;
}

void RecordDecoder::split(Stream& stream, std::string_view bytes) {
    const auto take = [&bytes](uint64_t size) {
        const std::string_view taken = bytes.substr(0, size);
        bytes.remove_prefix(taken.size());
        return taken;
    };
    while (!bytes.empty() && damage_.empty()) {
        if (stream.payload_left > 0) {
            const std::string_view payload = take(stream.payload_left);
            stream.payload_left -= payload.size();
            stream.position += payload.size();
            if (stream.keeps_payload) {
                header_.features[feature::tracing_data] += payload;
            }
        } else if (!stream.partial.empty()) {
            stream.partial += take(needed_size(stream.partial) - stream.partial.size());
            if (needed_size(stream.partial) == stream.partial.size() && damage_.empty()) {
                decode(stream, stream.partial);
                stream.partial.clear();
            }
        } else if (const size_t size = needed_size(bytes); size > bytes.size()) {
            stream.partial = take(size);
        } else if (damage_.empty()) {
            decode(stream, take(size));
        }
    }
}

void RecordDecoder::decode(Stream& stream, std::string_view bytes) {
    ByteReader reader{bytes};
    const auto head = reader.read<perf_event_header>();
    const PerfRecord record{head.type, head.misc, reader.rest()};
    if (record.type < tool_record::first || record.type == tool_record::finished_round) {
        handle_(record);
    } else if (record.type == tool_record::compressed || record.type == tool_record::compressed_aligned) {
        if (&stream == &inner_) {
            damage_ = "compressed data holds compressed data";
            return;
        }
        unpack(record.type == tool_record::compressed ? record.body : reader.bytes(reader.u64()));
    } else if (record.type == tool_record::tracing_data) {
        // The formats of all the kernel's tracepoints take a few megabytes.
        constexpr uint64_t most_tracing_data = 64 << 20;
        stream.payload_left = reader.u32();
        stream.keeps_payload = stream.payload_left <= most_tracing_data;
        header_.features.erase(feature::tracing_data);
    } else if (record.type == tool_record::auxtrace) {
        stream.payload_left = reader.u64();
        stream.keeps_payload = false;
    } else {
        header_.read(record);
    }
    stream.position += damage_.empty() ? bytes.size() : 0;
}

void RecordDecoder::unpack(std::string_view bytes) {
    if (!zstd_) {
        zstd_.reset(ZSTD_createDCtx());
        if (!zstd_) {
            throw std::bad_alloc{};
        }
        unpacked_.resize(ZSTD_DStreamOutSize());
    }
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (bool has_more = true; has_more && damage_.empty();) {
        ZSTD_outBuffer output{unpacked_.data(), unpacked_.size(), 0};
        if (const size_t result = ZSTD_decompressStream(zstd_.get(), &output, &input); ZSTD_isError(result)) {
            damage_ = fmt::format("zstd says \"{}\"", ZSTD_getErrorName(result));
            return;
        }
        split(inner_, {unpacked_.data(), output.pos});
        has_more = input.pos < input.size || output.pos == output.size;
    }
}

}  // namespace perf_java
