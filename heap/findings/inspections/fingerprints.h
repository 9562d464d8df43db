#pragma once

#include "heap/findings/inspections/object_set.h"

namespace perf_java::heap::waste {

/// A hash of 64 bits of an array's type, length and elements.
class Fingerprint {
public:
    explicit Fingerprint(const ArrayRecord& array)
        : value_{IdHash{}(pack_ids(static_cast<uint32_t>(array.type), array.length))} {}

    void add(std::span<const uint8_t> part) {
        const std::string_view bytes{reinterpret_cast<const char*>(part.data()), part.size()};
        value_ = IdHash{}({value_, std::hash<std::string_view>{}(bytes)});
    }
    /// Never `Fingerprints::none`.
    uint64_t value() const { return std::max<uint64_t>(value_, 1); }

private:
    uint64_t value_;
};

/// A fingerprint for each of a set of arrays. Several threads may set those of different arrays at once.
class Fingerprints {
public:
    static constexpr uint64_t none = 0;

    explicit Fingerprints(ObjectSet arrays) : arrays_{std::move(arrays)}, values_(arrays_.size(), none) {}

    const ObjectSet& arrays() const { return arrays_.members(); }
    /// Of a member.
    uint64_t& operator[](ObjectIndex array) { return values_[arrays_.rank_of(array)]; }
    const uint64_t& operator[](ObjectIndex array) const { return values_[arrays_.rank_of(array)]; }

private:
    RankedSet arrays_;
    std::vector<uint64_t> values_;
};

}  // namespace perf_java::heap::waste
