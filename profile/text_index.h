#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

namespace perf_java {

/// Numbers distinct texts in the order of their arrival, and keeps a copy of each.
///
/// Reading text is mostly this lookup, and the lookup is mostly cache misses. So a slot has 8 bytes, a
/// quarter of a general map's, and the copies lie side by side.
class TextIndex {
public:
    struct Entry {
        uint32_t id;
        bool is_new;
    };

    Entry intern(std::string_view text) { return intern(text, hash_of(text)); }
    /// Sets one id for each text. Their cache misses overlap, so it is faster than one at a time.
    void intern_all(std::span<const std::string_view> texts, std::span<uint32_t> ids);
    static uint32_t hash_of(std::string_view text);
    /// The view lasts as long as the index.
    std::string_view text(uint32_t id) const { return texts_[id]; }
    const std::vector<std::string_view>& texts() const { return texts_; }

private:
    struct Slot {
        uint32_t hash = 0;
        /// 0 in a free slot.
        uint32_t id_plus_one = 0;
    };

    Entry intern(std::string_view text, uint32_t hash);
    void grow();

    std::pmr::monotonic_buffer_resource storage_;
    std::vector<std::string_view> texts_;
    std::vector<Slot> slots_{64};
};

}  // namespace perf_java
