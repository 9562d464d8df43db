#include "stacks/symbols/address_space.h"

#include "stacks/symbols/modules.h"

namespace perf_java {

bool AddressSpace::map(const MappedRange& range) {
    if (range.end <= range.start) {
        return false;
    }
    bool has_changed = false;
    auto next = by_end_.upper_bound(range.start);
    while (next != by_end_.end() && next->second.start < range.end) {
        const MappedRange old = next->second;
        has_changed |= old.module != range.module ||
                       (old.module->kind != ModuleKind::generated && old.offset_of(0) != range.offset_of(0));
        next = by_end_.erase(next);
        if (old.start < range.start) {
            by_end_[range.start] = {old.start, range.start, old.file_offset, old.module};
        }
        if (old.end > range.end) {
            by_end_[old.end] = {range.end, old.end, old.offset_of(range.end), old.module};
        }
    }
    if (range.module != nullptr) {
        by_end_[range.end] = range;
    }
    return has_changed;
}

const MappedRange* AddressSpace::find(uint64_t address) const {
    const auto found = by_end_.upper_bound(address);
    return found != by_end_.end() && found->second.start <= address ? &found->second : nullptr;
}

}  // namespace perf_java
