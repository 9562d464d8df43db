#include "jit/code_timeline.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <vector>

#include "jit/map_lines.h"

namespace perf_java {
namespace {

/// Code in class N is smaller than 16^(N+1) bytes.
size_t size_class_of(uint32_t size) {
    return (std::bit_width(size) - 1) / 4;
}

bool is_nested_stub(const Code& inner, const Code& outer) {
    return inner.is_stub() && outer.is_stub() && inner.size < outer.size && inner.start >= outer.start &&
           inner.end() <= outer.end();
}

}  // namespace

const PlacedCode* CodeTimeline::load(std::chrono::nanoseconds time, Code code) {
    if (code.size == 0 || code.end() < code.start) {
        return nullptr;
    }
    // A replay gives its code in the order of addresses.
    const bool is_last = current_.empty() || current_.rbegin()->first < code.start;
    auto place = is_last ? current_.end() : current_.lower_bound(code.start);
    if (place != current_.begin() && std::prev(place)->second.code.contains(code.start)) {
        --place;
    }
    std::vector<Code> remains;
    while (place != current_.end() && place->first < code.end()) {
        if (const Code& old = place->second.code; is_nested_stub(code, old)) {
            remains.push_back({old.start, static_cast<uint32_t>(code.start - old.start), old.stub_name});
            remains.push_back({code.end(), static_cast<uint32_t>(old.end() - code.end()), old.stub_name});
        }
        place = retire(place, time);
    }
    const uint64_t start = code.start;
    place = current_.emplace_hint(place, start,
                                  PlacedCode{.id = ++last_id_, .loaded = time, .code = std::move(code)});
    for (Code& rest : remains) {
        load(time, std::move(rest));
    }
    return &place->second;
}

void CodeTimeline::unload(std::chrono::nanoseconds time, uint64_t start) {
    if (const auto place = current_.find(start); place != current_.end() && !place->second.code.is_stub()) {
        retire(place, time);
    }
}

void CodeTimeline::unload_all(std::chrono::nanoseconds time) {
    while (!current_.empty()) {
        retire(current_.begin(), time);
    }
}

CodeTimeline::Current::iterator CodeTimeline::retire(Current::iterator place, std::chrono::nanoseconds time) {
    const auto next = std::next(place);
    place->second.unloaded = std::max(time, place->second.loaded);
    auto& past = past_[size_class_of(place->second.code.size)];
    past.insert(current_.extract(place));
    return next;
}

const PlacedCode* CodeTimeline::find(std::chrono::nanoseconds time, uint64_t address) const {
    const PlacedCode* first = nullptr;
    if (const auto next = current_.upper_bound(address);
        next != current_.begin() && std::prev(next)->second.code.contains(address)) {
        first = &std::prev(next)->second;
        if (first->loaded <= time) {
            return first;
        }
    }
    // The answer is the earliest code at the address that had not been unloaded by then.
    for (size_t size_class = 0; size_class < past_.size(); ++size_class) {
        const uint64_t reach = std::min(address, uint64_t{16} << 4 * size_class);
        const auto& past = past_[size_class];
        for (auto place = past.lower_bound(address - reach); place != past.end() && place->first <= address;
             ++place) {
            const PlacedCode& placed = place->second;
            if (placed.code.contains(address) && placed.unloaded > time &&
                (first == nullptr || placed.id < first->id)) {
                first = &placed;
            }
        }
    }
    return first != nullptr && first->loaded - lateness_ <= time ? first : nullptr;
}

void CodeTimeline::forget_before(std::chrono::nanoseconds time) {
    for (auto& past : past_) {
        std::erase_if(past, [&](const auto& entry) { return entry.second.unloaded < time; });
    }
}

std::string CodeTimeline::map_text(const MapOptions& options) const {
    std::string text;
    text.reserve(current_.size() * 96);
    for (const auto& [start, placed] : current_) {
        append_map_lines(text, placed.code, options);
    }
    return text;
}

}  // namespace perf_java
