#include "formats/hprof/binary_records.h"

namespace perf_java::hprof {

BinaryRecords::BinaryRecords(Output output) : output_{std::move(output)} {
    const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
    output_(BinaryFields{"JAVA PROFILE 1.0.2"}
                .u1(0)
                .u4(sizeof(uint64_t))
                .u8(since_epoch / std::chrono::milliseconds{1})
                .bytes);
}

void BinaryRecords::begin(BinaryTag tag, uint32_t size) {
    const auto elapsed = std::chrono::steady_clock::now() - start_;
    output_(BinaryFields{}
                .u1(static_cast<uint8_t>(tag))
                .u4(elapsed / std::chrono::microseconds{1})
                .u4(size)
                .bytes);
}

void BinaryRecords::write(BinaryTag tag, const BinaryFields& body) {
    begin(tag, body.bytes.size());
    append(body.bytes);
}

uint64_t BinaryRecords::name_id(std::string_view name) {
    const auto [entry, is_new] = name_ids_.try_emplace(std::string{name}, name_ids_.size() + 1);
    if (is_new) {
        write(BinaryTag::name, {BinaryFields{}.u8(entry->second).bytes + entry->first});
    }
    return entry->second;
}

uint32_t BinaryRecords::load_class(std::string_view name, uint64_t object, TraceNumber trace) {
    write(BinaryTag::load_class, BinaryFields{}.u4(++classes_).u8(object).u4(trace).u8(name_id(name)));
    return classes_;
}

uint32_t BinaryRecords::class_serial(const std::string& signature) {
    uint32_t& serial = class_serials_[signature];
    if (serial == 0) {
        const bool is_array = !signature.starts_with('L');
        // No object has an odd address.
        serial = load_class(is_array ? signature : signature.substr(1, signature.size() - 2),
                            2 * class_serials_.size() - 1, empty_trace);
    }
    return serial;
}

}  // namespace perf_java::hprof
