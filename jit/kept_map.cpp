#include "jit/kept_map.h"

#include <iterator>
#include <utility>

#include "jit/map_lines.h"

namespace perf_java {
namespace {

constexpr int region_bits = 17;
/// The memory is the JVM's, and a map with inline chains can be huge.
constexpr size_t most_kept_bytes = 16 << 20;

}  // namespace

void KeptMap::note_change(const CodeTimeline& timeline, uint64_t start, uint64_t end) {
    // A load ends or splits the code that it overlaps, which may start in an earlier region.
    const auto next = timeline.current().upper_bound(start);
    if (next != timeline.current().begin() && std::prev(next)->second.code.contains(start)) {
        start = std::prev(next)->first;
    }
    if (start <= end) {
        regions_.erase(regions_.lower_bound(start >> region_bits), regions_.upper_bound(end >> region_bits));
    }
}

std::string KeptMap::text(const CodeTimeline& timeline, const MapOptions& options) {
    if (std::exchange(options_, options) != options) {
        regions_.clear();
    }
    std::string text;
    text.reserve(last_size_ + last_size_ / 8);
    const auto& code = timeline.current();
    for (auto entry = code.begin(); entry != code.end();) {
        const uint64_t region = entry->first >> region_bits;
        const auto region_end = code.upper_bound(entry->first | ((uint64_t{1} << region_bits) - 1));
        if (const auto kept = regions_.find(region); kept != regions_.end()) {
            text += kept->second;
            entry = region_end;
            continue;
        }
        const size_t start = text.size();
        for (; entry != region_end; ++entry) {
            append_map_lines(text, entry->second.code, options);
        }
        if (text.size() <= most_kept_bytes) {
            regions_[region].assign(text, start);
        }
    }
    last_size_ = text.size();
    return text;
}

}  // namespace perf_java
