#include "profile/text_index.h"

#include <utility>

namespace perf_java {

TextIndex::Entry TextIndex::intern(std::string_view text) {
    const auto hash = static_cast<uint32_t>(std::hash<std::string_view>{}(text));
    size_t at = hash & (slots_.size() - 1);
    for (; slots_[at].id_plus_one != 0; at = (at + 1) & (slots_.size() - 1)) {
        if (slots_[at].hash == hash && texts_[slots_[at].id_plus_one - 1] == text) {
            return {slots_[at].id_plus_one - 1, false};
        }
    }
    auto* copy = static_cast<char*>(storage_.allocate(text.size(), 1));
    texts_.emplace_back(copy, text.copy(copy, text.size()));
    const auto count = static_cast<uint32_t>(texts_.size());
    slots_[at] = {hash, count};
    if (2 * texts_.size() > slots_.size()) {
        grow();
    }
    return {count - 1, true};
}

void TextIndex::grow() {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (slot.id_plus_one != 0) {
            size_t at = slot.hash & (slots_.size() - 1);
            while (slots_[at].id_plus_one != 0) {
                at = (at + 1) & (slots_.size() - 1);
            }
            slots_[at] = slot;
        }
    }
}

}  // namespace perf_java
