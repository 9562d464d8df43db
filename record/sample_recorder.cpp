#include "record/sample_recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/clock.h"
#include "os/stop_request.h"

namespace perf_java {

using namespace std::chrono_literals;

SampleRecorder::SampleRecorder(std::unique_ptr<SampleSource> source, RecordedTarget target,
                               const RecordOptions& options)
    : target_{std::move(target)},
      source_{std::move(source)},
      converter_{source_->info(),
                 {options.detail, {.marks_short_chains = true, .chains = source_->chain_writer()}}},
      audit_{options, source_->info(), std::bind_front(&Converter::add_unsampled, &converter_)} {
    source_->give_to(std::bind_front(&SampleRecorder::convert, this),
                     std::bind_front(&Converter::preview, &converter_));
    for (const auto& [pid, watch] : target_.watches) {
        audit_.add_process(pid);
    }
    if (!target_.is_hurried) {
        converter_.begin(source_->info().start);
        return;
    }
    source_->take_in({});
    source_->give_until({});
    converter_.read_kernel_names();
    converter_.begin(monotonic_now());
    source_->hurry();
}

void SampleRecorder::convert(const RawRecord& record) {
    if (const auto* sample = std::get_if<RawSample>(&record.content)) {
        find_jvm(sample->pid);
        audit_.count(*sample, record.time);
    } else if (const auto* look = std::get_if<LookRecord>(&record.content)) {
        find_jvm(look->pid);
    } else if (const auto* change = std::get_if<SwitchRecord>(&record.content)) {
        find_jvm(change->pid);
    } else if (const auto* name = std::get_if<NameRecord>(&record.content)) {
        if (record.time == 0 && !target_.find_jvm) {
            find_jvm(name->pid);  // It may never run, and its blocked threads are looked at all the same.
        } else {
            asked_pids_.erase(name->pid);  // An exec may have made it a JVM.
        }
    }
    converter_.handle(record);
}

void SampleRecorder::find_jvm(pid_t pid) {
    if (converter_.has_jvm(pid) || !asked_pids_.insert(pid).second) {
        return;
    }
    const auto known = target_.watches.find(pid);
    std::shared_ptr<JvmWatch> watch = known != target_.watches.end() ? known->second : nullptr;
    // A process is asked about again after an exec. A JVM that then starts with the agent has reported
    // itself.
    if (watch && target_.find_jvm && !watch->has_agent()) {
        collect_from(*std::exchange(watch, nullptr));
        target_.watches.erase(known);
    }
    if (!watch && target_.find_jvm) {
        watch = target_.find_jvm(pid);
    }
    if (watch) {
        target_.watches.emplace(pid, watch);
        audit_.add_process(pid);
        converter_.use_jvm(pid, {watch, &watch->source()});
    }
}

void SampleRecorder::collect_from(JvmWatch& watch) {
    watch.add_pauses_and_warnings(pauses_and_warnings_, converter_.sample_count() - samples_taken_);
}

bool SampleRecorder::pump() {
    std::chrono::nanoseconds wait = 100ms;
    if (target_.admit_jvms) {
        target_.admit_jvms(target_, *source_);
        wait = 10ms;  // a starting JVM waits for this
    }
    for (const auto& [pid, watch] : target_.watches) {
        watch->step();
        audit_.add_process(pid);
    }
    audit_.read_if_due();
    const SampleSource::Progress progress = source_->take_in(wait);
    source_has_ended_ = progress.has_ended;
    auto until = progress.complete_until;
    for (const auto& [pid, watch] : target_.watches) {
        // The agent of a stopped JVM says nothing, and must not hold up the others.
        until = std::min(until, std::max(watch->complete_until(), progress.complete_until - 5s));
    }
    asked_pids_.clear();
    source_->give_until(until);
    converter_.advance_to(until);
    audit_.compare_until(until);
    drop_ended_jvms(until);
    return !progress.has_ended && target_.is_running();
}

void SampleRecorder::drop_ended_jvms(std::chrono::nanoseconds converted_until) {
    const auto now = monotonic_now();
    const bool checks_liveness = now >= next_liveness_check_;
    next_liveness_check_ = checks_liveness ? now + 1s : next_liveness_check_;
    std::erase_if(target_.watches, [&](const auto& entry) {
        const auto& [pid, watch] = entry;
        if (watch->exit_time() && converted_until >= *watch->exit_time()) {
            watch->let_go();
        }
        if (checks_liveness && !is_running(watch->jvm()) &&
            converted_until > ended_.emplace(pid, now).first->second) {
            collect_from(*watch);
            ended_.erase(pid);
            audit_.remove_process(pid);
            return true;
        }
        return false;
    });
}

/// Every period has the same event, even one in which only others have samples.
Profile SampleRecorder::first_track(Recording recording) {
    for (const auto& [pid, watch] : target_.watches) {
        collect_from(*watch);
    }
    ProfileInfo& info = recording.info;
    info.start_since_epoch =
        std::chrono::system_clock::now().time_since_epoch() - monotonic_now() + info.start;
    info.markers = pauses_and_warnings_.markers;
    source_->add_warnings(info);
    recording.warn_of_all_but(0);
    for (const std::string& warning : pauses_and_warnings_.warnings) {
        info.warn(warning);
    }
    return std::move(recording.completed(0));
}

Profile SampleRecorder::snapshot() {
    source_->settle_waits(false);
    return first_track(converter_.so_far());
}

Profile SampleRecorder::take() {
    source_->settle_waits(false);
    return take_converted();
}

Profile SampleRecorder::take_converted() {
    Profile profile = first_track(converter_.take());
    samples_taken_ = converter_.sample_count();
    pauses_and_warnings_ = {};
    source_->forget_warnings();
    return profile;
}

Profile SampleRecorder::finish() {
    const auto end = monotonic_now();
    audit_.read();
    source_->settle_waits(true);
    // A service manager ends perf and this program together.
    const bool has_ended_unasked = source_has_ended_ && stop_request() == 0;
    if (const std::optional<Error> failure = source_->stop(); failure && target_.is_running()) {
        pauses_and_warnings_.warn(fmt::format("{}: {}", cut_short_warning, failure->what()));
        early_end_ = has_ended_unasked ? failure : std::nullopt;
    }
    for (const auto& [pid, watch] : target_.watches) {
        watch->catch_up();
    }
    asked_pids_.clear();
    source_->give_rest();
    audit_.compare_until(std::chrono::nanoseconds::max());
    converter_.finish(end);
    for (const auto& [pid, watch] : target_.watches) {
        watch->let_go();
    }
    return take_converted();
}

std::optional<Error> SampleRecorder::data_failure() const {
    return source_->chain_writer() != nullptr ? source_->chain_writer()->failure : std::nullopt;
}

}  // namespace perf_java
