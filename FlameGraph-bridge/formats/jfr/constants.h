#pragma once

#include <tsl/robin_map.h>

#include <memory_resource>

#include "formats/jfr/chunk.h"
#include "formats/jfr/values.h"
#include "profile/stack_tables.h"

namespace perf_java::jfr {

/// The stacks, methods, classes, threads and texts that a chunk's events refer to by their keys. Each stays
/// as it is stored until it is asked for.
class Constants {
public:
    explicit Constants(const Metadata& metadata) : metadata_{metadata}, reader_{metadata} {}

    /// Takes a record of constants. Where two have a key, the first counts. Throws Damage.
    void add(const Chunk& chunk, const Record& record);

    const ValueReader& reader() const { return reader_; }
    /// Its bytes, which are whole, and fit for a VarintRun. Empty if there is none. Throws if they are asked
    /// for endlessly.
    std::string_view find(const Type* type, uint64_t key) const;
    /// Whether there is such a constant.
    bool read(const Type* type, uint64_t key, Values& values) const;
    /// The text of a field, be it a string or a constant that has one, such as a symbol. Otherwise empty.
    std::string text(const Type& type, const Values& values, size_t field) const;
    std::string text_of_constant(const Type* type, uint64_t key, int depth = 0) const;

private:
    std::string text_of_field(const Field& field, const Value& value, int depth) const;
    std::string text_of_string(std::string_view bytes, const Type* type, Storage storage, int depth) const;

    const Metadata& metadata_;
    ValueReader reader_;
    std::pmr::monotonic_buffer_resource storage_;
    size_t count_ = 0;
    /// How many more bytes `find` may give. A small chunk can refer to a long constant many times.
    mutable uint64_t allowance_ = 256 << 20;
    std::map<const Type*, tsl::robin_map<uint64_t, std::string_view, IdHash>> pools_;
};

}  // namespace perf_java::jfr
