// A file may hold several dumps. Samples, calls and monitor times start again after each, so their sections
// add up. SITES counts from the JVM's start, so the last stands for all.
#include "formats/hprof/read_tracks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "os/error.h"
#include "os/text.h"
#include "profile/events.h"

namespace perf_java::hprof_text {
namespace {

/// The only frame of what a section's total has beyond its rows.
constexpr std::string_view unlisted_frame_name = "[unlisted rows]";
constexpr uint64_t million = 1'000'000;

/// Each row's share, and last that of the unlisted ones. Thousands of roundings to 0.01% would add up, so
/// each share moves within its rounding as far as it takes to keep to the running sum.
std::vector<int64_t> shares_of(const Section& section) {
    std::vector<int64_t> shares;
    shares.reserve(section.rows.size() + 1);
    int64_t sum = 0;
    for (const RankedRow& row : section.rows) {
        const int64_t slack = row.running_share >= whole_share ? 0 : rounding;
        const int64_t wanted =
            std::clamp(sum + row.share, row.running_share - slack, row.running_share + slack) - sum;
        shares.push_back(
            std::clamp(wanted, std::max<int64_t>(row.share - rounding, 0), row.share + rounding));
        sum += shares.back();
    }
    shares.push_back(whole_share - sum > rounding ? whole_share - sum : 0);
    return shares;
}

/// With `cpu=samples,cpu=times`, the original heads its times CPU SAMPLES and writes them twice. Only there
/// is a row's share not that of its count.
bool holds_times(const Section& section) {
    const auto is_off = [&](const RankedRow& row) {
        const double share = double(row.count) * whole_share / double(std::max<uint64_t>(section.total, 1));
        return std::abs(share - double(row.share)) > 2 * rounding;
    };
    return std::ranges::any_of(section.rows, is_off);
}

/// A row of 0.00% shows that `cutoff` was lower than its default, and so most likely 0.
bool may_lack_rows(const Section& section) {
    const bool is_empty = section.rows.empty() && section.total == 0;
    return !is_empty && std::ranges::count(section.rows, 0, &RankedRow::share) == 0;
}

class TrackMaker {
public:
    TrackMaker(const Contents& contents, Traces& traces, Recording& recording)
        : contents_{contents}, traces_{traces}, recording_{recording} {}

    void add_all() {
        std::array<std::vector<const Section*>, 4> by_kind;
        const auto of_kind = [&](SectionKind kind) -> auto& { return by_kind.at(static_cast<size_t>(kind)); };
        for (const Section& section : contents_.sections) {
            const bool is_mislabelled = contents_.is_by_the_original &&
                                        section.kind == SectionKind::cpu_samples && holds_times(section);
            auto& same = of_kind(is_mislabelled ? SectionKind::cpu_time : section.kind);
            if (!is_mislabelled || same.empty() || *same.back() != section) {
                same.push_back(&section);
            }
            if (is_mislabelled) {
                warn(
                    "was made with both cpu=samples and cpu=times, which the JDK's agent adds together. It "
                    "is read as times, and its calls include the samples.");
            }
        }
        for (const Section* section : of_kind(SectionKind::cpu_samples)) {
            add_samples(*section);
        }
        for (const Section* section : of_kind(SectionKind::cpu_time)) {
            add_times(*section);
        }
        std::ranges::for_each(contents_.old_rows, [&](const OldRow& row) { add_old_row(row); });
        if (const auto& sites = of_kind(SectionKind::sites); !sites.empty()) {
            const auto whole =
                std::find_if(sites.rbegin(), sites.rend(), [](const Section* one) { return one->has_end; });
            add_sites(whole != sites.rend() ? **whole : *sites.back());
        }
        for (const Section* section : of_kind(SectionKind::monitor_time)) {
            add_monitors(*section);
        }
    }

private:
    void warn(std::string_view what) { recording_.info.warn(fmt::format("{} {}", contents_.name, what)); }

    /// The first so many of the event's metrics, with the live ones before them.
    Profile& track(const std::string& event, size_t metric_count) {
        if (recording_.tracks.empty() || recording_.tracks.back().info.event != event) {
            std::vector<Metric> metrics = event_named(event).live_metrics;
            std::ranges::copy(metrics_of_event(event), std::back_inserter(metrics));
            metrics.resize(metric_count);
            recording_.add_track(event, std::move(metrics), Detail::totals);
        }
        return recording_.tracks.back();
    }

    /// `value * factor / divisor`
    uint64_t scaled(uint64_t value, uint64_t factor, uint64_t divisor = 1) const {
        const __uint128_t result = __uint128_t{value} * factor / divisor;
        if (result > UINT64_MAX) {
            throw Error{fmt::format("{} has a total of more than 2^64", contents_.name),
                        "Check that it is as the agent wrote it."};
        }
        return static_cast<uint64_t>(result);
    }

    StackId with_label(StackId callers, std::string_view name) {
        return recording_.push(callers, recording_.intern_frame(name, FrameKind::label));
    }

    /// `samples` is what it adds to the track's cut stacks, if it is one.
    Sample sample_of(const RankedRow& row, Profile& profile, uint64_t samples = 1) {
        const std::optional<Traces::Found> found = traces_.find(row.trace);
        if (!found) {
            warn("has rows whose TRACE is missing. Their stacks are [truncated].");
        } else if (found->is_cut) {
            warn(
                fmt::format("has traces of at most {} frames, and [truncated] stands for their callers. A "
                            "larger depth= keeps more.",
                            traces_.depth()));
        }
        profile.info.cut_stacks += !found || found->is_cut ? samples : 0;
        return found ? found->sample : Sample{traces_.cut_root()};
    }

    /// For a row that names its leaf method, which so is known without its trace too.
    Sample method_sample_of(const RankedRow& row, Profile& profile, uint64_t samples = 1) {
        Sample sample = sample_of(row, profile, samples);
        if (sample.stack != empty_stack &&
            recording_.name(recording_.stacks()[sample.stack].frame) == truncated_frame_name) {
            const std::optional<Method> method = parse_method(row.name);
            sample.stack = method ? recording_.push(sample.stack, traces_.frame_of(*method)) : sample.stack;
        }
        return sample;
    }

    void add_unlisted(Profile& profile, std::span<const uint64_t> values) {
        if (std::ranges::max(values) > 0) {
            profile.add({with_label(empty_stack, unlisted_frame_name)}, values);
        }
    }

    void add_samples(const Section& section) {
        Profile& cpu = track("cpu", 1);
        uint64_t unlisted = section.total;
        for (const RankedRow& row : section.rows) {
            cpu.add(method_sample_of(row, cpu, row.count), row.count);
            unlisted -= std::min(unlisted, row.count);
        }
        add_unlisted(cpu, std::array{unlisted});
    }

    void add_times(const Section& section) {
        Profile& calls = track("calls", 2);
        const std::vector<int64_t> shares = shares_of(section);
        const auto time_of = [&](size_t row) {
            return scaled(section.total, shares[row] * million, whole_share);
        };
        for (size_t index = 0; index < section.rows.size(); ++index) {
            const RankedRow& row = section.rows[index];
            calls.add(method_sample_of(row, calls), std::array{row.count, time_of(index)});
        }
        add_unlisted(calls, std::array{uint64_t{0}, time_of(section.rows.size())});
        if (contents_.is_by_the_original) {
            warn(
                "is by the JDK's agent, which lists no trace with under 1 ms of its own, so counts may be "
                "too low. cpu=old has every call.");
        } else if (may_lack_rows(section)) {
            warn(
                "lacks the calls of any trace whose time was under the cutoff, so counts may be too low. "
                "cutoff=0 keeps all.");
        }
    }

    /// Its time includes the callees, so it gives no self time.
    void add_old_row(const OldRow& row) {
        if (recording_.tracks.empty() || recording_.tracks.back().metrics().back().name != "total_time") {
            const std::vector<Metric> metrics = metrics_of_event("calls");
            recording_.add_track("calls", {metrics[0], metrics[2]}, Detail::totals);
        }
        Profile& calls = recording_.tracks.back();
        StackId stack = traces_.cut_root();
        stack = row.caller ? recording_.push(stack, traces_.frame_of(*row.caller)) : stack;
        stack = row.callee ? recording_.push(stack, traces_.frame_of(*row.callee))
                           : with_label(stack, "[unknown]");
        calls.add({stack},
                  std::array{row.calls, row.caller == row.callee ? 0 : scaled(row.milliseconds, million)});
        ++calls.info.cut_stacks;
    }

    void add_sites(const Section& section) {
        Profile& alloc = track("alloc", 4);
        for (const RankedRow& row : section.rows) {
            Sample sample = sample_of(row, alloc);
            sample.stack = with_label(sample.stack, row.name.empty() ? "[unknown]" : row.name);
            alloc.add(sample, std::array{row.live_bytes, row.live_objects, row.allocated_bytes, row.count});
        }
        // Only the shares tell of the live bytes in all.
        if (const int64_t unlisted = shares_of(section).back(); unlisted < whole_share) {
            const uint64_t bytes = scaled(alloc.total(), unlisted, whole_share - unlisted);
            add_unlisted(alloc, std::array<uint64_t, 4>{bytes, 0, bytes, 0});
        }
        if (may_lack_rows(section) || shares_of(section).back() < whole_share) {
            warn(contents_.is_by_the_original
                     ? "lacks any site whose live bytes were under the cutoff, however much it allocated. "
                       "cutoff=0 keeps all."
                     : "lacks the sites that were under the cutoff. cutoff=0 keeps all.");
        }
    }

    void add_monitors(const Section& section) {
        Profile& lock = track("lock", 2);
        // The original divides its milliseconds by a million, and drops the fraction.
        const uint64_t unit = contents_.is_by_the_original ? million * million : million;
        const std::vector<int64_t> shares = shares_of(section);
        const auto time_of = [&](size_t row) {
            return scaled(section.total, shares[row] * unit, whole_share);
        };
        for (size_t index = 0; index < section.rows.size(); ++index) {
            const RankedRow& row = section.rows[index];
            Sample sample = sample_of(row, lock);
            const std::string_view monitor = std::string_view{row.name}.substr(0, row.name.rfind(" (Java)"));
            sample.stack = with_label(sample.stack, monitor.empty() ? "[unknown]" : monitor);
            lock.add(sample, std::array{time_of(index), row.count});
        }
        add_unlisted(lock, std::array{time_of(section.rows.size()), uint64_t{0}});
        if (contents_.is_by_the_original) {
            warn(
                "is by the JDK's agent, whose MONITOR TIME counts whole thousands of seconds as \"ms\". So "
                "the delays are scaled up, and may be up to 1,000 s short for each dump.");
        }
    }

    const Contents& contents_;
    Traces& traces_;
    Recording& recording_;
};

}  // namespace

void add_tracks(const Contents& contents, Traces& traces, Recording& recording) {
    TrackMaker{contents, traces, recording}.add_all();
}

}  // namespace perf_java::hprof_text
