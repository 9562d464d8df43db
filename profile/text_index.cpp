#include "profile/text_index.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "os/prefetch.h"

namespace perf_java {

/// Folds the product of each 16 bytes' halves. The products do not wait for each other, so for names of 100
/// bytes this is several times as fast as std::hash.
uint32_t TextIndex::hash_of(std::string_view text) {
    constexpr size_t step = 16;
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    const auto fold = [](uint64_t left, uint64_t right) {
        const __uint128_t product = __uint128_t{left} * right;
        return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
    };
    if (text.size() < step) {
        return std::hash<std::string_view>{}(text);
    }
    uint64_t hash = text.size();
    const auto mix_in = [&](size_t at) {
        uint64_t words[2];
        std::memcpy(words, text.data() + at, step);
        hash = hash * odd + fold(words[0] ^ odd, words[1] ^ 0xc2b2ae3d27d4eb4f);
    };
    for (size_t at = 0; at + step < text.size(); at += step) {
        mix_in(at);
    }
    mix_in(text.size() - step);
    return fold(hash, odd);
}

/// A lookup reads a slot, then a view, then a text. Each is fetched some turns before the next needs it.
/// `ids` holds the hashes meanwhile.
void TextIndex::intern_all(std::span<const std::string_view> texts, std::span<uint32_t> ids) {
    constexpr size_t lead = 6;
    const auto likely_view = [&](size_t index) {
        const Slot slot = index < texts.size() ? slots_[ids[index] & (slots_.size() - 1)] : Slot{};
        return slot.id_plus_one != 0 ? &texts_[slot.id_plus_one - 1] : nullptr;
    };
    // At first the differences wrap around, and so are past the end too.
    for (size_t turn = 0; turn < texts.size() + 3 * lead; ++turn) {
        if (turn < texts.size()) {
            ids[turn] = hash_of(texts[turn]);
            __builtin_prefetch(&slots_[ids[turn] & (slots_.size() - 1)]);
        }
        __builtin_prefetch(likely_view(turn - lead));
        if (const std::string_view* text = likely_view(turn - 2 * lead)) {
            prefetch_bytes(text->data(), std::min<size_t>(text->size(), 256));
        }
        if (const size_t index = turn - 3 * lead; index < texts.size()) {
            ids[index] = intern(texts[index], ids[index]).id;
        }
    }
}

TextIndex::Entry TextIndex::intern(std::string_view text, uint32_t hash) {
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
