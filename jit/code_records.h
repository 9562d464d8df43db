#pragma once

#include <array>
#include <chrono>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "jit/code_timeline.h"
#include "jit/records.h"

/// Loads and unloads as records, for the journal and for a recorder's connection. See docs/journal.md.
namespace perf_java {

/// Writes each text and each method once. When its tables grow large it starts them again, which bounds the
/// memory of both ends.
class CodeEncoder {
public:
    CodeEncoder() = default;
    explicit CodeEncoder(size_t most_entries) : most_entries_{most_entries} {}

    void load(std::chrono::nanoseconds time, const Code& code, std::string& stream);
    static void unload(std::chrono::nanoseconds time, uint64_t start, std::string& stream);

private:
    uint32_t text_id(const std::string& text, std::string& stream);
    uint32_t method_id(const Method& method, std::string& stream);

    size_t most_entries_ = 400'000;
    std::unordered_map<std::string, uint32_t> texts_;
    std::map<std::array<uint32_t, 5>, uint32_t> methods_;
};

/// Trusts nothing in the records: what it puts in a timeline keeps every promise of `Code` and `Method`.
class CodeDecoder {
public:
    /// False if the record is damaged. Types that do not describe code are skipped.
    bool apply(Record record, CodeTimeline& timeline);

private:
    bool read_text(FieldReader& fields);
    bool read_method(FieldReader& fields);
    bool read_load(FieldReader& fields, CodeTimeline& timeline);
    std::string copy_of_text(FieldReader& fields);

    std::vector<std::string> texts_;
    std::vector<MethodRef> methods_;
    /// How many more bytes of text may be copied. A few bytes can refer to a long text, over and over.
    int64_t allowance_ = 16 << 20;
};

}  // namespace perf_java
