// The half of PerfSession that hands profiles out, and says what is wrong with them.
#include <fmt/core.h>

#include <algorithm>

#include "hotspot/java_command.h"
#include "os/clock.h"
#include "os/text.h"
#include "profile/copier.h"
#include "profile/events.h"
#include "stacks/converter.h"
#include "stacks/unwind/jvm_unwinder.h"

namespace perf_java {

std::vector<std::string> PerfSession::span_warnings(const Profile& profile) const {
    std::vector<std::string> lines;
    if (span_.bad_records > 0) {
        lines.push_back(fmt::format("Skipped {} damaged records in {}", with_commas(span_.bad_records),
                                    options_.input_name));
    }
    if (span_.chains_at_depth_limit > 0) {
        lines.push_back(fmt::format(
            "{} stacks lack their outer frames, since the kernel follows only so many frame pointers. Raise "
            "kernel.perf_event_max_stack, or use perf-java record --stacks full.",
            with_commas(span_.chains_at_depth_limit)));
    }
    if (span_.snapshots_without_jvm > 0 && !options_.is_live) {
        lines.emplace_back(
            "The stack snapshots were walked by frame pointers only, since more takes the running JVM. Use "
            "perf-java record, or give the output of `perf script`.");
    }
    if (span_.foreign_snapshots > 0) {
        lines.push_back(fmt::format(
            "{} stacks have only their newest frames, since their snapshots are of another processor{}. Run "
            "`perf "
            "script` on that machine, and give its text.",
            with_commas(span_.foreign_snapshots), header_.arch.empty() ? "" : " (" + header_.arch + ")"));
    }
    if (span_.chains_never_completed > 0) {
        lines.push_back(
            fmt::format("{} stacks lack their user frames, which the kernel deferred and never gave",
                        with_commas(span_.chains_never_completed)));
    }
    if (span_.time_without_stack > profile.total() / 50) {
        lines.push_back(fmt::format("{:.2f} s of waiting have no stack, and are shown as [no stack sampled]",
                                    static_cast<double>(span_.time_without_stack) / 1e9));
    }
    if (waits_ && profile.info.lost_samples > 0) {
        lines.emplace_back("perf lost records, so some waits are missing or have the wrong length");
    } else if (profile.info.lost_samples > 0 && !options_.is_live) {
        lines.push_back(lost_samples_notice(profile.info.lost_samples));
    }
    if (output_.failure()) {
        lines.push_back(fmt::format("{} was not written: {}", options_.data_path, output_.failure()->what()));
    }
    return lines;
}

void PerfSession::describe(Profile& profile) const {
    ProfileInfo& info = profile.info;
    info.event = choice_ ? choice_->name() : options_.event;
    info.frequency_hz = choice_ ? choice_->frequency_hz() : 0;
    info.host = header_.host;
    info.command = name_of_command(header_.workload, [](const std::string&) { return ""; });
    info.start = std::chrono::nanoseconds{span_.start};
    info.duration = std::chrono::nanoseconds{std::max(latest_time_, span_.start) - span_.start};
    if (options_.is_live) {
        info.start_since_epoch =
            std::chrono::system_clock::now().time_since_epoch() - monotonic_now() + info.start;
    } else if (header_.epoch_offset) {
        info.start_since_epoch = std::chrono::nanoseconds{span_.start + header_.epoch_offset->count()};
    }
    info.lost_samples = losses_.total() - span_.lost_before;
    info.warnings = warnings_;
    if (const auto notice = choice_ ? choice_->notice() : std::nullopt) {
        info.warnings.push_back(*notice);
    }
    for (const auto& lines : {span_warnings(profile), modules_.warnings(), processes_.warnings()}) {
        info.warnings.insert(info.warnings.end(), lines.begin(), lines.end());
    }
}

const Profile& PerfSession::profile() {
    // Each settling adds a sample for every blocked thread, which only totals can absorb.
    if (waits_ && (options_.detail == Detail::totals || latest_time_ >= next_settling_)) {
        next_settling_ = latest_time_ + 1'000'000'000;
        waits_->settle(latest_time_, false);
    }
    builder().flush();
    Profile& profile = builder().profile;
    describe(profile);
    return profile;
}

Profile PerfSession::take() {
    if (waits_) {
        waits_->settle(latest_time_, false);
    }
    builder().flush();
    describe(builder().profile);
    Profile taken = std::move(builder().profile);
    builder_.reset();
    for (const auto& [pid, process] : processes_.processes()) {
        if (process.source && process.source->unwinder != nullptr) {
            process.source->unwinder->forget_frames();
        }
    }
    span_ = {.start = span_.start == 0 ? 0 : std::max(latest_time_, span_.start),
             .lost_before = losses_.total()};
    if (waits_) {
        Copier copier{taken, builder().profile};
        waits_->for_each_stack([&](NamedStack& stack) { stack.id = copier.stack(stack.id); });
    }
    return taken;
}

}  // namespace perf_java
