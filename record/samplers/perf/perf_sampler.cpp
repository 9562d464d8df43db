#include "record/samplers/perf/perf_sampler.h"

#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "formats/perf_data/file_sections.h"
#include "formats/perf_data/perf_source.h"
#include "os/descriptor_limit.h"
#include "os/process_status.h"
#include "os/status.h"
#include "os/text.h"
#include "record/samplers/kernel_rights.h"
#include "record/samplers/perf/event_period.h"
#include "record/samplers/perf/perf_failure.h"
#include "record/samplers/perf/perf_flags.h"
#include "record/samplers/perf/perf_process.h"
#include "record/samplers/perf/perf_program.h"

namespace perf_java {
namespace {

void note_limits(const PerfAttempt& attempt, const UserPerfFlags& user, int frequency_hz) {
    if (attempt.sizes && !user.call_graph && attempt.sizes->snapshot_bytes < largest_snapshot_bytes) {
        print_note(fmt::format(
            "At {} Hz each sample can hold only {} KiB of stack, so deep stacks may be cut. Lower -F{}.",
            frequency_hz, attempt.sizes->snapshot_bytes / 1024,
            geteuid() == 0 ? "" : ", or raise `ulimit -l`"));
    }
    if (!attempt.sees_kernel) {
        print_note("Time in the kernel is not recorded. That takes root or CAP_PERFMON.");
    }
    if (user.sets_other_clock) {
        print_note("Recording on CLOCK_MONOTONIC in spite of -k, since names are looked up by that time.");
    }
}

class LivePerfSource final : public PerfSource {
public:
    LivePerfSource(const SampledProcess& process, const RecordOptions& options)
        : PerfSource{{.event = event_named(options.event).measures_switches() ? options.event : "",
                      .only_pid = process.with_children ? std::nullopt : std::optional{process.pid},
                      .data_path = options.data_path,
                      .map_options = options.map_options}},
          pid_{process.pid},
          event_{options.event} {
        repeats_.emplace();
        start_perf(options, process.snapshots);
    }

    Progress take_in(std::chrono::nanoseconds timeout) override {
        return perf_->read(timeout, [&](std::string_view bytes) {
            const size_t skipped = std::min(header_bytes_left_, bytes.size());
            header_bytes_left_ -= skipped;
            feed(bytes.substr(skipped));
        });
    }

    void hurry(bool is_wanted) override { perf_->hurry(is_wanted); }

    std::optional<Error> stop() override {
        using namespace std::chrono_literals;
        perf_->stop();
        for (const auto deadline = monotonic_now() + 30s; !take_in(100ms).has_ended;) {
            if (monotonic_now() >= deadline) {
                return Error{"perf did not end when it was asked to"};
            }
        }
        const int status = perf_->status();
        if (const Fd* file = perf_->file(); file != nullptr && status == 0) {
            SampledHost host;
            RecordingHeader whole{host};
            read_file_sections(file->get(), info_.name, whole);
            header_.features = whole.features;
        }
        return status != 0 ? std::optional{explain_perf_failure(perf_->messages(), status, event_, pid_)}
                           : std::nullopt;
    }

private:
    void start_perf(const RecordOptions& options, bool snapshots);

    pid_t pid_;
    std::string event_;
    std::optional<PerfProcess> perf_;
    size_t header_bytes_left_ = pipe_header_size;
};

/// Returns once perf samples. It tries again with smaller buffers if the kernel refuses them, and after a
/// race with threads that start or end.
void LivePerfSource::start_perf(const RecordOptions& options, bool snapshots) {
    const UserPerfFlags user = parse_perf_flags(options.perf_arguments);
    const int frequency_hz = user.frequency_hz.value_or(options.frequency_hz);
    const int cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
    PerfAttempt attempt{.period = user.sets_rate
                                      ? std::nullopt
                                      : fixed_period(pid_, user.event.value_or(event_), frequency_hz),
                        .sees_kernel = may_sample_kernel()};
    // Root in a container may lack the right to lock memory, and other recordings use up a user's share.
    uint64_t lockable = geteuid() == 0 ? UINT64_MAX : unprivileged_lockable_bytes(cpus);
    int tries_for_new_threads = 2;
    std::optional<Error> failure;
    for (int failures_left = 5;;) {
        if (snapshots) {
            attempt.sizes = choose_snapshot_sizes(frequency_hz, cpus, lockable);
        }
        perf_.reset();
        const std::set<pid_t> threads = thread_ids_of(pid_);
        const uint64_t counters = threads.size() * cpus;
        // `wall` has two events, and perf adds one of its own.
        ask_for_descriptors(3 * counters + 1024);
        perf_.emplace(perf_flags_for(pid_, options, attempt), PerfOutputFile::is_needed_for(counters));
        if (const auto start = perf_->wait_for_start()) {
            // perf lists the threads and then attaches to each. One born in between is never sampled.
            if (!std::ranges::includes(threads, thread_ids_of(pid_))) {
                if (tries_for_new_threads-- > 0) {
                    continue;
                }
                print_note(fmt::format(
                    "Process {} kept starting threads while perf attached, and perf may have missed those.",
                    pid_));
            }
            note_limits(attempt, user, frequency_hz);
            // perf finds no mappings once the first thread has ended.
            if (!attempt.describes_process || living_thread(pid_) != pid_) {
                add_running_process(pid_);
            }
            if (const Fd* file = perf_->file()) {
                header_bytes_left_ = 0;
                read_file_sections(file->get(), info_.name, header_);
                // perf writes the names last.
                if (!user.event && !event_named(event_).measures_switches() && !contains(event_, ",")) {
                    header_.rename_event(0, perf_event_name(event_));
                }
            }
            info_.start = *start;
            return;
        }
        const int status = perf_->status();
        const std::string messages = perf_->messages();
        const bool can_shrink = is_buffer_refusal(messages) && snapshots && !user.sets_buffer;
        // An old perf that refuses --synth must not hide why the tries before failed.
        if (!failure || !contains(messages, "unknown option `synth")) {
            failure = explain_perf_failure(messages, status,
                                           user.event.value_or(perf_event_name(options.event)), pid_);
        }
        if (--failures_left == 0 || !(can_shrink || may_be_thread_race(messages, status))) {
            throw Error{*failure};
        }
        if (can_shrink) {
            lockable = std::min(unprivileged_lockable_bytes(cpus), attempt.sizes->buffer_bytes * cpus / 2);
        } else {
            // perf before 5.16 lacks the flag, and gets its tries without it first.
            attempt.describes_process = failures_left > 2;
        }
    }
}

class PerfSampler final : public Sampler {
public:
    std::unique_ptr<SampleSource> start(const SampledProcess& process,
                                        const RecordOptions& options) override {
        return std::make_unique<LivePerfSource>(process, options);
    }
};

}  // namespace

std::unique_ptr<Sampler> open_perf_sampler(const RecordOptions& options, bool /*follows_children*/) {
    need_perf();
    // A switch happens in the kernel. Without the right to see that, perf would record nothing, and say
    // nothing.
    if (event_named(options.event).measures_switches() && !may_sample_kernel()) {
        const std::string level = try_read_file("/proc/sys/kernel/perf_event_paranoid").value_or("unknown");
        throw Error{fmt::format("-e {} samples context switches, which needs CAP_PERFMON or a "
                                "kernel.perf_event_paranoid of 1 or less (it is {})",
                                options.event, trim(level)),
                    geteuid() == 0
                        ? "In a container, add CAP_PERFMON."
                        : "Run this with sudo, or first run: sudo sysctl kernel.perf_event_paranoid=1"};
    }
    return std::make_unique<PerfSampler>();
}

}  // namespace perf_java
