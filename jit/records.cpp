#include "jit/records.h"

namespace perf_java {
namespace {

void append_leb128(std::string& bytes, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        bytes += static_cast<char>(value | 0x80);
    }
    bytes += static_cast<char>(value);
}

}  // namespace

Fields& Fields::number(uint64_t value) {
    append_leb128(bytes_, value);
    return *this;
}

Fields& Fields::text(std::string_view value) {
    append_leb128(bytes_, value.size());
    bytes_ += value;
    return *this;
}

void Fields::append_as(RecordType type, std::string& stream) const {
    stream += static_cast<char>(type);
    append_leb128(stream, bytes_.size());
    stream += bytes_;
}

std::string Fields::as(RecordType type) const {
    std::string record;
    append_as(type, record);
    return record;
}

void append_texts(RecordType type, std::span<const std::string> texts, std::string& stream) {
    std::string numbers;
    append_leb128(numbers, texts.size());
    size_t size = 0;
    for (const std::string& text : texts) {
        append_leb128(numbers, text.size());
        size += text.size();
    }
    stream += static_cast<char>(type);
    append_leb128(stream, numbers.size() + size);
    append_leb128(stream, texts.size());
    for (const std::string& text : texts) {
        append_leb128(stream, text.size());
        stream += text;
    }
}

uint64_t FieldReader::fail() {
    ok_ = false;
    rest_ = {};
    return 0;
}

uint64_t FieldReader::number(uint64_t most) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
        const auto byte = static_cast<unsigned char>(rest_.front());
        rest_.remove_prefix(1);
        value |= uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) {
            return value <= most ? value : fail();
        }
    }
    return fail();
}

uint32_t FieldReader::index(size_t size) {
    return size == 0 ? fail() : number(size - 1);
}

std::string_view FieldReader::text() {
    const uint64_t size = number();
    if (size > rest_.size()) {
        fail();
        return {};
    }
    const std::string_view value = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return value;
}

std::optional<Record> take_record(std::string_view& stream) {
    if (stream.empty()) {
        return std::nullopt;
    }
    FieldReader frame{stream.substr(1)};
    const Record record{static_cast<RecordType>(stream.front()), FieldReader{frame.text()}};
    if (!frame.ok()) {
        return std::nullopt;
    }
    stream = frame.rest();
    return record;
}

uint64_t announced_size(std::string_view stream) {
    return stream.empty() ? 0 : FieldReader{stream.substr(1)}.number();
}

}  // namespace perf_java
