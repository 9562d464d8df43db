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
    // When the JVM lists its existing code, that comes in the order of addresses and needs no search.
    const bool is_last = current_.empty() || current_.rbegin()->first < code.start;
    auto entry = is_last ? current_.end() : current_.lower_bound(code.start);
    if (entry != current_.begin() && std::prev(entry)->second.code.contains(code.start)) {
        --entry;
    }
    std::vector<Code> remains;
    while (entry != current_.end() && entry->first < code.end()) {
        if (const Code& old = entry->second.code; is_nested_stub(code, old)) {
            remains.push_back({old.start, static_cast<uint32_t>(code.start - old.start), old.stub_name});
            remains.push_back({code.end(), static_cast<uint32_t>(old.end() - code.end()), old.stub_name});
        }
        entry = retire(entry, time);
    }
    const uint64_t start = code.start;
    entry = current_.emplace_hint(entry, start,
                                  PlacedCode{.id = ++last_id_, .loaded = time, .code = std::move(code)});
    for (Code& rest : remains) {
        load(time, std::move(rest));
    }
    return &entry->second;
}

void CodeTimeline::unload(std::chrono::nanoseconds time, uint64_t start) {
    if (const auto entry = current_.find(start); entry != current_.end() && !entry->second.code.is_stub()) {
        retire(entry, time);
    }
}

void CodeTimeline::unload_all(std::chrono::nanoseconds time) {
    while (!current_.empty()) {
        retire(current_.begin(), time);
    }
}

CodeTimeline::Current::iterator CodeTimeline::retire(Current::iterator entry, std::chrono::nanoseconds time) {
    const auto next = std::next(entry);
    entry->second.unloaded = std::max(time, entry->second.loaded);
    auto& past = past_[size_class_of(entry->second.code.size)];
    past.insert(current_.extract(entry));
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
        for (auto entry = past.lower_bound(address - reach); entry != past.end() && entry->first <= address;
             ++entry) {
            const PlacedCode& placed = entry->second;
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
