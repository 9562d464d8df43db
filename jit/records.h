#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// The framing that the journal and the agent's connection share: a type byte, a length, and fields. Numbers
/// are unsigned LEB128, and a text is its length and its bytes. Readers skip the types that they do not know
/// and the fields after those that they know, so both can be added within a version.
namespace perf_java {

/// The values are stored in journals and must not change. Those from 16 on are protocol/messages.h's.
enum class RecordType : uint8_t {
    text = 1,
    method = 2,
    load = 3,
    unload = 4,

    request = 16,
    error = 17,
    done = 18,
    tick = 19,
    dropped = 20,
    jvm_exit = 21,
    thread_name = 22,
    thread_start = 23,
    thread_end = 24,
    gc_pause = 25,
    class_load = 26,
    compilation = 27,
    stack_method = 28,
    forget_stack_methods = 29,
    sample = 30,
    release = 31,
    collected = 32,
    call_methods = 33,
    call_contexts = 34,
    call_counts = 35,
    left_alone = 36,
};

/// The fields of one record, as they are written.
class Fields {
public:
    Fields& number(uint64_t value);
    Fields& time(std::chrono::nanoseconds value) { return number(value.count()); }
    Fields& text(std::string_view value);

    void append_as(RecordType type, std::string& stream) const;
    std::string as(RecordType type) const;

private:
    std::string bytes_;
};

/// Reads fields in turn. After the first that is missing or out of range, all are 0 or empty, and `ok` is
/// false.
class FieldReader {
public:
    explicit FieldReader(std::string_view bytes) : rest_{bytes} {}

    uint64_t number(uint64_t most = UINT64_MAX);
    /// A number below `size`.
    uint32_t index(size_t size);
    /// The length of a list, which cannot be more than the bytes that are left.
    size_t count() { return number(rest_.size()); }
    /// Small enough that two can be added.
    std::chrono::nanoseconds time() { return std::chrono::nanoseconds(number(INT64_MAX / 2)); }
    std::string_view text();

    bool ok() const { return ok_; }
    std::string_view rest() const { return rest_; }

private:
    uint64_t fail();

    std::string_view rest_;
    bool ok_ = true;
};

/// Appends a record whose fields are a count and that many texts. They may be large, and are copied once.
void append_texts(RecordType type, std::span<const std::string> texts, std::string& stream);

struct Record {
    RecordType type{};
    FieldReader fields;
};

/// Takes the first record off `stream`. Gives nothing, and takes nothing, unless a whole one is there.
std::optional<Record> take_record(std::string_view& stream);
/// The size of the first record's fields, which need not have arrived. 0 if the stream does not say yet.
uint64_t announced_size(std::string_view stream);

}  // namespace perf_java
