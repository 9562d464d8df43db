#include "record/audit.h"

#include <cmath>

#include "os/clock.h"
#include "os/process_status.h"
#include "record/samplers/perf/perf_flags.h"

namespace perf_java {

namespace {

/// A modifier such as `:u` asks for a part of the count, and so may perf's own flags.
Tally tally_of(const RecordOptions& options) {
    const bool is_whole =
        bare_event(options.event) == options.event && !parse_perf_flags(options.perf_arguments).chooses_what;
    return is_whole ? event_named(options.event).tally : Tally::none;
}

}  // namespace

Audit::Audit(const RecordOptions& options, const SourceInfo& source, AddUnsampled add)
    : tally_{tally_of(options)},
      interval_{uint64_t{1'000'000'000} / options.frequency_hz},
      source_{source},
      add_{std::move(add)} {}

std::optional<Audit::Reading> Audit::reading_of(pid_t pid) const {
    const uint64_t now = monotonic_now().count();
    if (tally_ == Tally::cpu_time) {
        const auto used = read_cpu_time(pid);
        return used ? std::optional{Reading{now, uint64_t(used->count())}} : std::nullopt;
    }
    const std::optional<PageFaults> faults = tally_ != Tally::none ? read_page_faults(pid) : std::nullopt;
    if (!faults) {
        return std::nullopt;
    }
    return Reading{now, (tally_ != Tally::major_faults ? faults->minor : 0) +
                            (tally_ != Tally::minor_faults ? faults->major : 0)};
}

void Audit::add_process(pid_t pid) {
    if (const std::optional<Reading> first = accounts_.contains(pid) ? std::nullopt : reading_of(pid)) {
        accounts_[pid] = {.first = *first, .compared_until = first->time};
    }
}

void Audit::count(const RawSample& sample, uint64_t time) {
    const auto account = accounts_.find(sample.pid);
    if (account != accounts_.end() && time > account->second.first.time && !sample.is_switch &&
        sample.wait_length == 0) {
        account->second.sampled += sample.period;
        ++account->second.sample_count;
        interval_ = std::max<uint64_t>(sample.period, 1);
    }
}

void Audit::read() {
    for (auto& [pid, account] : accounts_) {
        if (const std::optional<Reading> reading = reading_of(pid)) {
            account.readings.push_back(*reading);
        }
    }
}

void Audit::read_if_due() {
    // The kernel adds up all the threads for each reading.
    if (const auto start = monotonic_now(); start >= next_reading_) {
        read();
        next_reading_ =
            start + std::clamp<std::chrono::nanoseconds>(1000 * (monotonic_now() - start),
                                                         timeline_resolution, std::chrono::seconds{1});
    }
}

void Audit::compare_until(std::chrono::nanoseconds time) {
    for (auto& [pid, account] : accounts_) {
        std::optional<Reading> latest;
        for (; !account.readings.empty() && std::cmp_less_equal(account.readings.front().time, time.count());
             account.readings.pop_front()) {
            latest = account.readings.front();
        }
        if (latest) {
            compare(pid, account, *latest);
        }
    }
}

void Audit::compare(pid_t pid, Account& account, const Reading& reading) {
    const uint64_t from = std::exchange(account.compared_until, reading.time);
    const uint64_t truth = reading.count - std::min(reading.count, account.first.count);
    const uint64_t missed = truth - std::min(truth, account.sampled);
    const double usual_weight = tally_ == Tally::cpu_time ? static_cast<double>(interval_)
                                                          : static_cast<double>(account.sampled + 1) /
                                                                static_cast<double>(account.sample_count + 1);
    // Samples of time fall by chance, and so differ from the truth by about the root of their number.
    const bool is_by_chance = source_.samples_by_chance && tally_ == Tally::cpu_time;
    const double chance = 3 + (is_by_chance ? 3 * std::sqrt(static_cast<double>(truth) / usual_weight) : 0);
    if (static_cast<double>(missed) > 0.03 * static_cast<double>(truth) + chance * usual_weight &&
        missed > account.unsampled) {
        const uint64_t owed = missed - account.unsampled;
        // Views count the samples of CPU time, so there it takes as many as the sampler would have given.
        const uint64_t weight = tally_ == Tally::cpu_time ? interval_ : owed;
        for (uint64_t index = 0, count = owed / weight; index < count; ++index) {
            add_(pid, from + (reading.time - from) * index / count, weight);
            account.unsampled += weight;
        }
    }
    // Hours of good sampling must not hide a blind spot that is new.
    constexpr uint64_t longest_memory = 60'000'000'000;
    // It begins anew from a fresh reading, since samples that are later than this one have been counted
    // already.
    if (const auto fresh =
            reading.time > account.first.time + longest_memory ? reading_of(pid) : std::nullopt) {
        account = {.first = *fresh, .compared_until = fresh->time};
    }
}

}  // namespace perf_java
