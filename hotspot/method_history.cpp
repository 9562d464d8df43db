#include "hotspot/method_history.h"

#include <algorithm>
#include <utility>

namespace perf_java::hotspot {

using std::chrono::nanoseconds;
using namespace std::chrono_literals;

bool MethodHistory::check_unloading(nanoseconds now) {
    // Without the count, an unloading goes unseen until the era ends.
    const bool era_is_over = now - era_start_ > (counter_ != 0 ? 5s : 100ms);
    if (counter_ == 0 && (era_ & (era_ - 1)) == 0 && era_is_over) {
        counter_ = vm_.counter(memory_, "java.cls.unloadedClasses");
        unloaded_count_ = memory_.word(counter_);
    }
    const uint64_t count = memory_.word(counter_);
    const bool has_moved = count > unloaded_count_;
    if (has_moved) {
        unloaded_count_ = count;
        unloadings_.push_back({checked_, now});
    }
    if (has_moved || era_is_over) {
        era_++;
        era_start_ = now;
    }
    checked_ = now;
    return has_moved;
}

const MethodHistory::Entry* MethodHistory::refresh(uint64_t address) {
    const auto known = entries_.find(address);
    if (known != entries_.end() && known->second.era == era_) {
        return &known->second;
    }
    JavaMethod method;
    const bool is_there = MethodReader{memory_, vm_.layout}.read(address, method);
    if (known == entries_.end()) {
        if (!is_there) {
            return nullptr;
        }
        return &(entries_[address] = {std::make_shared<JavaMethod>(std::move(method)), checked_, era_});
    }

    // If nothing is there, the class or the whole JVM is gone, and samples from before then keep the name.
    Entry& entry = known->second;
    if (is_there && method != *entry.method) {
        // The change came with one of the unloadings since the last read: after the first, and by the last.
        const auto first = std::ranges::upper_bound(unloadings_, entry.read, {}, &Unloading::before);
        const bool is_explained = first != unloadings_.end();
        entry.earlier = std::exchange(entry.method, std::make_shared<JavaMethod>(std::move(method)));
        entry.earlier_until = is_explained ? first->after : entry.read;
        entry.since = is_explained ? unloadings_.back().before : checked_;
        if (checked_ - entry.read > 10s) {  // The earlier method had long been idle.
            entry.since = entry.earlier_until;
        }
    }
    entry.read = checked_;
    entry.era = era_;
    return &entry;
}

JavaMethodRef MethodHistory::current(uint64_t address) {
    const Entry* entry = refresh(address);
    return entry != nullptr ? entry->method : nullptr;
}

FoundMethod MethodHistory::at(nanoseconds time, uint64_t address) {
    const Entry* entry = refresh(address);
    if (entry == nullptr) {
        return {};
    }
    if (time >= entry->since) {
        return {entry->method, {entry->since, checked_}};
    }
    return {time <= entry->earlier_until ? entry->earlier : nullptr, {time, time}};
}

void MethodHistory::forget_before(nanoseconds time) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.second.read < time; });
    std::erase_if(unloadings_, [&](const Unloading& unloading) { return unloading.before < time; });
}

}  // namespace perf_java::hotspot
