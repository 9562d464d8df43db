#include "record/sample_recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <thread>

#include "os/clock.h"
#include "os/stop_request.h"
#include "profile/inlined_code.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java {

using namespace std::chrono_literals;

namespace {

/// For the marks that stand for frames which another way of recording would show.
void warn_of_marks(Profile& profile) {
    if (const std::string line = inlined_code_warning(profile); !line.empty()) {
        profile.info.warn(line);
    }
    if (const uint64_t weight = weight_with(profile, heap_gap_frame_name); weight > profile.total() / 10) {
        profile.info.warn(
            fmt::format("{:.0f}% of the profile lacks the older frames of a virtual thread, and has {} "
                        "instead. The samplers bpf and timer read them.",
                        percent_of(weight, profile.total()), heap_gap_frame_name));
    }
}

}  // namespace

SampleRecorder::SampleRecorder(std::unique_ptr<SampleSource> source, RecordedTarget target,
                               const RecordOptions& options)
    : target_{std::move(target)},
      source_{std::move(source)},
      converter_{source_->info(),
                 {options.detail, {.marks_short_chains = true, .chains = source_->chain_writer()}}},
      audit_{options, source_->info(), std::bind_front(&Converter::add_unsampled, &converter_)},
      keeps_every_track_{!options.data_path.empty()} {
    source_->give_to(std::bind_front(&SampleRecorder::convert, this),
                     std::bind_front(&Converter::preview, &converter_));
    keep_up_with_jvms();
    // Reading symbols would hold up the first samples for longer than their methods may last. So that comes
    // first. The recording of a JVM that runs already can begin later only if no wait is open by then.
    if (!target_.is_hurried && (!is_in_haste_ || event_named(options.event).measures_switches())) {
        converter_.begin(source_->info().start);
        return;
    }
    source_->take_in({});
    source_->give_until({});
    converter_.read_names_of_jvms();
    if (target_.is_hurried) {
        converter_.read_kernel_names();
    }
    const std::chrono::nanoseconds now = monotonic_now();
    first_time_ = now.count();
    converter_.begin(now);
    for (const auto& [pid, watch] : target_.watches) {
        audit_.remove_process(pid);
        audit_.add_process(pid);
    }
}

void SampleRecorder::keep_up_with_jvms() {
    bool wants_haste = target_.is_hurried;
    for (const auto& [pid, watch] : target_.watches) {
        watch->step();
        watch->guide(*source_);
        audit_.add_process(pid);
        wants_haste |= watch->wants_haste();
    }
    if (std::exchange(is_in_haste_, wants_haste) != wants_haste) {
        source_->hurry(wants_haste);
    }
}

void SampleRecorder::convert(const RawRecord& record) {
    if (const auto* sample = std::get_if<RawSample>(&record.content)) {
        if (record.time < first_time_) {
            return;
        }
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
    watch.add_pauses_and_warnings(pauses_and_warnings_);
    jvms_[watch.jvm().pid] = recorded_jvm(watch.jvm());
}

bool SampleRecorder::pump() {
    std::chrono::nanoseconds wait = 100ms;
    if (target_.admit_jvms) {
        target_.admit_jvms(target_, *source_);
        wait = 10ms;  // a starting JVM waits for this
    }
    keep_up_with_jvms();
    audit_.read_if_due();
    const SampleSource::Progress progress = source_->take_in(wait);
    source_has_ended_ = progress.has_ended;
    const auto start = monotonic_now();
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
    // With many threads, each of whose samples ends a round, the rounds are to take a fifth of a core.
    if (is_in_haste_ && !target_.is_hurried) {
        std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(4 * (monotonic_now() - start), 2ms));
    }
    // In haste there is a round for each sample, and reading /proc in each would be a fifth of its cost.
    if (is_in_haste_ && start < next_look_at_target_) {
        return !progress.has_ended;
    }
    next_look_at_target_ = start + 50ms;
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

/// Every period has the same event, even one in which only others have samples. A perf.data is one period.
Profile SampleRecorder::first_track(Recording recording) {
    for (const auto& [pid, watch] : target_.watches) {
        collect_from(*watch);
    }
    ProfileInfo& info = recording.info;
    info.start_since_epoch =
        std::chrono::system_clock::now().time_since_epoch() - monotonic_now() + info.start;
    info.markers = pauses_and_warnings_.markers;
    source_->add_warnings(info);
    if (!keeps_every_track_) {
        recording.warn_of_all_but(0);
        recording.tracks.resize(1);
    }
    for (const std::string& warning : pauses_and_warnings_.warnings) {
        info.warn(warning);
    }
    std::vector<Profile> tracks = all_tracks(std::move(recording));
    for (Profile& track : tracks) {
        for (RecordedJvm& jvm : track.info.jvms) {
            jvm.command = jvms_[jvm.pid].command;
            jvm.release = jvms_[jvm.pid].release;
        }
        source_->complete(track);
        warn_of_marks(track);
    }
    other_tracks_.assign(std::move_iterator{tracks.begin() + 1}, std::move_iterator{tracks.end()});
    return std::move(tracks.front());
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
    jvms_.clear();
    pauses_and_warnings_ = {};
    source_->forget_warnings();
    source_->begin_period();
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
    if (ChainWriter* chains = source_->chain_writer()) {
        for (const auto& [pid, watch] : target_.watches) {
            collect_from(*watch);
        }
        std::ranges::copy(std::views::values(jvms_), std::back_inserter(chains->names.jvms));
    }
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
