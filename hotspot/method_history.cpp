#include "hotspot/method_history.h"

#include <algorithm>
#include <utility>

namespace perf_java::hotspot {

using std::chrono::nanoseconds;

const MethodHistory::Entry* MethodHistory::refresh(uint64_t address) {
    auto known = entries_.find(address);
    if (known == entries_.end() || known->second.era != log_.era()) {
        JavaMethod method;
        if (std::exchange(era_of_classes_, log_.era()) != log_.era()) {
            classes_ = {};
        }
        KnownClasses* classes = log_.is_calm_at(clock_()) ? &classes_ : nullptr;
        const bool is_there = MethodReader{memory_, vm_.layout, true, classes}.read(address, method);
        if (!is_there && known == entries_.end()) {
            return nullptr;
        }
        known = entries_.try_emplace(address).first;
        Entry& entry = known->second;
        entry.era = log_.era();
        if (is_there ? !entry.latest.method || method != *entry.latest.method
                     : entry.latest.method != nullptr) {
            if (entry.latest.method) {
                entry.earlier = entry.latest;
            }
            entry.latest = {is_there ? std::make_shared<JavaMethod>(std::move(method)) : nullptr, {clock_()}};
        }
    }
    TimeSpan& seen = known->second.latest.span;
    seen.until = std::max(seen.from, log_.last_check());
    return &known->second;
}

JavaMethodRef MethodHistory::current(uint64_t address) {
    const Entry* entry = refresh(address);
    return entry != nullptr ? entry->latest.method : nullptr;
}

FoundMethod MethodHistory::at(nanoseconds time, uint64_t address) {
    const Entry* entry = refresh(address);
    if (entry == nullptr) {
        return {};
    }
    const auto was_there = [&](const FoundMethod& found) {
        const auto [from, until] = found.span;
        return found.method && (time < from ? !log_.may_have_unloaded_then_loaded(time, from)
                                            : time <= until || !log_.may_have_reused(until, time));
    };
    const bool is_earlier = was_there(entry->earlier);
    if (is_earlier && time <= entry->earlier.span.until) {
        return {entry->earlier.method, {time, entry->earlier.span.until}};
    }
    if (is_earlier == was_there(entry->latest)) {
        return {nullptr, {time, time}};
    }
    // A class that is gone, or a whole JVM, keeps its names for the samples from before then.
    return is_earlier ? FoundMethod{entry->earlier.method, {time, time}}
                      : FoundMethod{entry->latest.method, {time, entry->latest.span.until}};
}

void MethodHistory::forget_before(nanoseconds time) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.second.latest.span.until < time; });
}

}  // namespace perf_java::hotspot
