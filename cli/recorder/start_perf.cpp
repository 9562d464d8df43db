#include "cli/recorder/start_perf.h"

#include <fmt/core.h>
#include <unistd.h>

#include <limits>

#include "cli/recorder/off_cpu.h"
#include "cli/recorder/perf_failure.h"
#include "cli/recorder/perf_flags.h"
#include "cli/recorder/snapshot_sizes.h"
#include "os/status.h"

namespace perf_java {
namespace {

using PerfWords = std::vector<std::string>;

void append_words(PerfWords& words, const PerfWords& more) {
    words.insert(words.end(), more.begin(), more.end());
}

/// cpu-clock is on every machine, and counts in time.
std::string perf_event_name(const std::string& event) {
    return event == "cpu" ? "cpu-clock" : event;
}

PerfWords perf_words(pid_t pid, const RecordOptions& options, const UserPerfFlags& user,
                     const std::optional<SnapshotSizes>& sizes) {
    const PerfWords clock{"-k", "CLOCK_MONOTONIC"};
    // Watching for BPF programs takes a second at each end, and we keep no build-id cache.
    PerfWords words{"-p", std::to_string(pid), "--no-bpf-event", "--no-buildid-cache"};
    append_words(words, clock);
    if (is_off_cpu_event(options.event)) {
        append_words(words, off_cpu_perf_flags(options.event, pid, options.frequency_hz));
    } else if (!user.event) {
        append_words(words, {"-e", perf_event_name(options.event)});
    }
    if (!user.sets_rate) {
        append_words(words, {"-F", std::to_string(options.frequency_hz)});
    }
    if (!user.call_graph) {
        append_words(words, {"--call-graph", sizes ? fmt::format("dwarf,{}", sizes->snapshot_bytes) : "fp"});
    }
    if (sizes && !user.sets_buffer) {
        append_words(words, {"-m", fmt::format("{}K", sizes->buffer_bytes / 1024)});
    }
    append_words(words, options.perf_arguments);
    if (user.sets_other_clock) {
        append_words(words, clock);
    }
    return words;
}

}  // namespace

std::unique_ptr<PerfProcess> start_perf(pid_t pid, const RecordOptions& options, bool snapshots) {
    const UserPerfFlags user = parse_perf_flags(options.perf_arguments);
    const int frequency_hz = user.frequency_hz.value_or(options.frequency_hz);
    const int cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
    // Root in a container may lack the right to lock memory, and other recordings use up a user's share.
    uint64_t lockable =
        geteuid() == 0 ? std::numeric_limits<uint64_t>::max() : unprivileged_lockable_bytes(cpus);
    for (int tries_left = 4;; --tries_left) {
        const SnapshotSizes sizes = choose_snapshot_sizes(frequency_hz, cpus, lockable);
        auto perf = std::make_unique<PerfProcess>(
            perf_words(pid, options, user, snapshots ? std::optional{sizes} : std::nullopt));
        if (perf->wait_for_start()) {
            if (snapshots && !user.call_graph && sizes.snapshot_bytes < largest_snapshot_bytes) {
                print_note(
                    fmt::format("At {} Hz each sample can hold only {} KiB of stack, so deep stacks may be "
                                "cut. Lower -F{}.",
                                frequency_hz, sizes.snapshot_bytes / 1024,
                                geteuid() == 0 ? "" : ", or raise `ulimit -l`"));
            }
            if (user.sets_other_clock) {
                print_note(
                    "Recording on CLOCK_MONOTONIC in spite of -k, since names are looked up by that time.");
            }
            return perf;
        }
        const int status = perf->status();
        const std::string messages = perf->messages();
        const bool can_shrink = is_buffer_refusal(messages) && snapshots && !user.sets_buffer;
        if (tries_left == 0 || !(can_shrink || is_thread_race(messages))) {
            throw explain_perf_failure(messages, status, user.event.value_or(perf_event_name(options.event)));
        }
        if (can_shrink) {
            lockable = std::min(unprivileged_lockable_bytes(cpus), sizes.buffer_bytes * cpus / 2);
        }
    }
}

}  // namespace perf_java
