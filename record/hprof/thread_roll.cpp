#include "record/hprof/thread_roll.h"

#include <utility>

namespace perf_java::hprof {

void ThreadRoll::add(const ThreadStart& thread) {
    by_tid_.emplace(thread.tid, Entry{thread.number, thread.name});
}

void ThreadRoll::note_end(ThreadNumber thread) {
    just_ended_.insert(thread);
}

void ThreadRoll::forget_ended() {
    std::erase_if(by_tid_, [&](const auto& entry) { return long_ended_.contains(entry.second.number); });
    long_ended_ = std::exchange(just_ended_, {});
}

ThreadNumber ThreadRoll::find(int64_t tid, std::string_view name) const {
    const auto latest_namesake = [&](int64_t key) {
        ThreadNumber found = 0;
        for (auto [entry, end] = by_tid_.equal_range(key); entry != end; ++entry) {
            found = entry->second.name == name ? entry->second.number : found;
        }
        return found;
    };
    if (const ThreadNumber found = latest_namesake(tid); found != 0) {
        return found;
    }
    // It has been renamed, or it ran before the library listened.
    const auto first = by_tid_.lower_bound(tid);
    return tid > 0 && first != by_tid_.end() && first->first == tid ? first->second.number
                                                                    : latest_namesake(0);
}

}  // namespace perf_java::hprof
