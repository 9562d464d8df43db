#include "record/sample_recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/clock.h"
#include "os/stop_request.h"
#include "record/combine.h"
#include "record/samplers/perf/off_cpu.h"
#include "record/samplers/perf/perf_failure.h"
#include "record/samplers/perf/start_perf.h"

namespace perf_java {

using namespace std::chrono_literals;

PerfRecorder::PerfRecorder(PerfTarget target, const RecordOptions& options)
    : target_{std::move(target)}, event_{options.event}, stream_{stream_options(options)} {
    StartedPerf started = start_perf(target_.pid, options, target_.snapshots);
    perf_ = std::move(started.process);

    if (!started.describes_process) {
        stream_.add_running_process(target_.pid);
    }
    if (!target_.is_hurried) {
        stream_.begin(*perf_->wait_for_start());
        return;
    }
    read_perf({});
    stream_.read_kernel_names();
    stream_.begin(monotonic_now());
    perf_->hurry();
}

PerfStreamOptions PerfRecorder::stream_options(const RecordOptions& options) {
    PerfStreamOptions stream;
    stream.event = is_off_cpu_event(options.event) ? options.event : "";
    stream.detail = options.detail;
    stream.map_options = options.map_options;
    stream.naming.raw_names = options.raw_names;
    stream.find_java_source = [this](pid_t pid) { return source_of(pid); };
    stream.data_path = options.data_path;
    stream.only_pid = target_.find_jvm ? std::nullopt : std::optional{target_.pid};
    stream.is_live = true;
    return stream;
}

std::shared_ptr<const JavaSource> PerfRecorder::source_of(pid_t pid) {
    const auto known = target_.watches.find(pid);
    std::shared_ptr<JvmWatch> watch = known != target_.watches.end() ? known->second : nullptr;
    // A process is asked about again after an exec. A JVM that then starts with the agent has reported
    // itself.
    if (watch && target_.find_jvm && !watch->has_agent()) {
        std::exchange(watch, nullptr)->add_news(news_, stream_.sample_count() - samples_taken_);
        target_.watches.erase(known);
    }
    if (!watch && target_.find_jvm) {
        watch = target_.find_jvm(pid);
    }
    if (!watch) {
        return nullptr;
    }
    target_.watches.emplace(pid, watch);
    return {watch, &watch->source()};
}

PerfProcess::Progress PerfRecorder::read_perf(std::chrono::nanoseconds timeout) {
    const auto progress = perf_->read(timeout, [&](std::string_view bytes) { stream_.feed(bytes); });
    perf_has_ended_ = progress.has_ended;
    return progress;
}

bool PerfRecorder::pump() {
    std::chrono::nanoseconds wait = 100ms;
    if (target_.admit_jvms) {
        target_.admit_jvms(target_);
        wait = 10ms;  // a starting JVM waits for this
    }
    for (const auto& [pid, watch] : target_.watches) {
        watch->step();
    }
    const auto progress = read_perf(wait);
    auto until = progress.complete_until;
    for (const auto& [pid, watch] : target_.watches) {
        // The agent of a stopped JVM says nothing, and must not hold up the others.
        until = std::min(until, std::max(watch->complete_until(), progress.complete_until - 5s));
    }
    stream_.drain(until);
    drop_ended_jvms(until);
    return !progress.has_ended && target_.is_running();
}

void PerfRecorder::drop_ended_jvms(std::chrono::nanoseconds drained) {
    const auto now = monotonic_now();
    const bool checks_liveness = now >= next_liveness_check_;
    next_liveness_check_ = checks_liveness ? now + 1s : next_liveness_check_;
    std::erase_if(target_.watches, [&](const auto& entry) {
        const auto& [pid, watch] = entry;
        if (watch->exit_time() && drained >= *watch->exit_time()) {
            watch->let_go();
        }
        if (checks_liveness && !is_running(watch->jvm()) &&
            drained > ended_.emplace(pid, now).first->second) {
            watch->add_news(news_, stream_.sample_count() - samples_taken_);
            ended_.erase(pid);
            return true;
        }
        return false;
    });
}

Profile PerfRecorder::with_news(Profile profile) {
    for (const auto& [pid, watch] : target_.watches) {
        watch->add_news(news_, stream_.sample_count() - samples_taken_);
    }
    ProfileInfo& info = profile.info;
    info.markers.insert(info.markers.end(), news_.markers.begin(), news_.markers.end());
    for (const std::string& warning : news_.warnings) {
        if (std::ranges::find(info.warnings, warning) == info.warnings.end()) {
            info.warnings.push_back(warning);
        }
    }
    return profile;
}

Profile PerfRecorder::snapshot() {
    return with_news(copy_of(stream_.profile()));
}

Profile PerfRecorder::take() {
    Profile profile = with_news(stream_.take());
    samples_taken_ = stream_.sample_count();
    news_ = {};
    return profile;
}

Profile PerfRecorder::finish() {
    const auto end = monotonic_now();
    // A service manager ends perf and this program together.
    const bool has_ended_unasked = perf_has_ended_ && stop_request() == 0;
    perf_->stop();
    while (!perf_has_ended_ && monotonic_now() < end + 30s) {
        read_perf(100ms);
    }
    if (!perf_has_ended_) {
        news_.warnings.emplace_back(
            "perf did not end when it was asked to, so the last samples may be missing");
    } else if (const int status = perf_->status(); status != 0 && target_.is_running()) {
        const Error cause = explain_perf_failure(perf_->messages(), status, event_, target_.pid);
        news_.warnings.push_back(fmt::format("{}: {}", cut_short_warning, cause.what()));
        early_end_ = has_ended_unasked ? std::optional{cause} : std::nullopt;
    }
    for (const auto& [pid, watch] : target_.watches) {
        watch->catch_up();
    }
    stream_.finish(end);
    for (const auto& [pid, watch] : target_.watches) {
        watch->let_go();
    }
    return take();
}

}  // namespace perf_java
