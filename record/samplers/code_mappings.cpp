#include "record/samplers/code_mappings.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "os/clock.h"
#include "os/process_status.h"

namespace perf_java {

using namespace std::chrono_literals;

/// The JDK keeps its own libraries.
bool CodeMappings::may_be_unloaded(const Mapping& mapping) const {
    return mapping.path.starts_with('/') && (jdk_folder_.empty() || !mapping.path.starts_with(jdk_folder_));
}

void CodeMappings::find_lost_libraries(std::chrono::nanoseconds now) {
    constexpr auto time_between_full_checks = 80ms;
    const bool checks_all = now >= known_seen_ + time_between_full_checks;
    lost_.clear();
    std::ranges::copy_if(
        checks_all ? known_ : newcomers_, std::back_inserter(lost_),
        [&](const Mapping& one) { return may_be_unloaded(one) && !is_still_mapped(pid_, one); });
    if (lost_.empty()) {
        newcomers_seen_ = now;
        known_seen_ = checks_all ? now : known_seen_;
    }
}

/// `now` was read between `start` and `end`.
void CodeMappings::take_in(std::vector<Mapping> now, std::chrono::nanoseconds start,
                           std::chrono::nanoseconds end) {
    const bool is_first = last_read_ == 0ns;
    const auto overlapping = [](const std::vector<Mapping>& list, const Mapping& mapping) {
        const auto found = std::ranges::upper_bound(list, mapping.start, {}, &Mapping::end);
        return found != list.end() && found->start < mapping.end ? &*found : nullptr;
    };
    for (const Mapping& old : known_) {
        if (const Mapping* successor = overlapping(now, old);
            may_be_unloaded(old) && (successor == nullptr || !is_same_file_and_place(old, *successor))) {
            changes_.push_back({std::ranges::count(newcomers_, old) > 0 ? newcomers_seen_ : known_seen_,
                                {.start = old.start,
                                 .end = old.end,
                                 .executable = true,
                                 .path = std::string{unknown_library_name}}});
            last_loss_ = std::max(last_loss_, std::ranges::count(lost_, old) > 0 ? start : end);
            awaits_successor_ = true;
            watched_until_ = start + 10s;
        }
    }
    std::erase_if(newcomers_, [&](const Mapping& old) { return std::ranges::count(now, old) == 0; });
    for (const Mapping& mapping : now) {
        const Mapping* old = overlapping(known_, mapping);
        if (old != nullptr && *old == mapping) {
            continue;
        }
        if (may_be_unloaded(mapping) &&
            !(is_first && (mapping.path.starts_with("/usr/lib") || mapping.path.starts_with("/lib")))) {
            newcomers_.push_back(mapping);
            awaits_successor_ = false;
            watched_until_ = std::max(watched_until_, start + 1s);
        }
        changes_.push_back({is_first ? 0ns : std::max(last_read_, last_loss_), mapping});
    }
    known_ = std::move(now);
    known_seen_ = newcomers_seen_ = start;
}

void CodeMappings::look(uint64_t library_pages) {
    const auto start = monotonic_now();
    library_pages = library_pages != 0 ? library_pages : read_library_bytes(pid_) / getpagesize();
    // The code cache grows without a change in that sum, and so may a library that takes another's place.
    // The sum also lags behind the list while a library is being unmapped.
    const bool is_due = library_pages != library_pages_ || start >= last_read_ + 1000 * cost_ ||
                        (awaits_successor_ && start < last_loss_ + 1s);
    find_lost_libraries(start);
    // A read holds the JVM's lock on its mappings. A few may follow each other at once.
    if ((lost_.empty() && !is_due) || paid_until_ > start + 50 * cost_) {
        return;
    }
    const auto checked = monotonic_now();
    const auto time_used = thread_cpu_time();
    std::vector<Mapping> now = read_mappings(pid_).value_or(std::vector<Mapping>{});
    std::erase_if(now, [](const Mapping& mapping) { return !mapping.executable; });
    for (const Mapping& mapping : now) {
        jdk_folder_ = mapping.path.ends_with("/libjvm.so")
                          ? mapping.path.substr(0, mapping.path.rfind("/lib/") + 1)
                          : jdk_folder_;
    }
    // A process that is ending has none.
    if (!now.empty()) {
        take_in(std::move(now), checked, monotonic_now());
    }
    library_pages_ = library_pages;
    last_read_ = start;
    cost_ = thread_cpu_time() - time_used;
    paid_until_ = std::max(paid_until_, start) + 10 * cost_;
}

void CodeMappings::watch_closely() {
    is_watching_ = true;
    watcher_ = std::jthread{[this](const std::stop_token& stop) {
        for (std::chrono::nanoseconds pause{}; !stop.stop_requested(); std::this_thread::sleep_for(pause)) {
            const std::scoped_lock lock{mutex_};
            look(0);
            const auto now = monotonic_now();
            if (now >= watched_until_) {
                is_watching_ = false;
                return;
            }
            pause = now < last_loss_ + 1s ? 100us : 1ms;
        }
    }};
}

std::vector<CodeMappings::Change> CodeMappings::changes(uint64_t library_pages) {
    const std::scoped_lock lock{mutex_};
    // While the thread looks, a sample's count is the older news.
    look(is_watching_ ? 0 : library_pages);
    if (!is_watching_ && monotonic_now() < watched_until_) {
        watch_closely();
    }
    return std::exchange(changes_, {});
}

}  // namespace perf_java
