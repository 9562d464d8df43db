#include "record/samplers/perf/start_perf.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <set>

#include "os/folder_entries.h"
#include "os/status.h"
#include "os/text.h"
#include "record/samplers/perf/kernel_rights.h"
#include "record/samplers/perf/off_cpu.h"
#include "record/samplers/perf/perf_failure.h"
#include "record/samplers/perf/perf_flags.h"
#include "record/samplers/perf/snapshot_sizes.h"

namespace perf_java {
namespace {

using PerfWords = std::vector<std::string>;

void append_words(PerfWords& words, const PerfWords& more) {
    words.insert(words.end(), more.begin(), more.end());
}

std::string perf_event_name(const std::string& event) {
    return event_named(event).name == event && !event_named(event).perf_names.empty()
               ? std::string{event_named(event).perf_names.front()}
               : event;
}

/// What one try at starting perf may change for the next.
struct PerfAttempt {
    std::optional<SnapshotSizes> sizes;
    bool sees_kernel = true;
    bool describes_process = true;
};

PerfWords perf_words(pid_t pid, const RecordOptions& options, const UserPerfFlags& user,
                     const PerfAttempt& attempt) {
    const PerfWords clock{"-k", "CLOCK_MONOTONIC"};
    // Watching for BPF programs takes a second at each end, and we keep no build-id cache.
    PerfWords words{"-p", std::to_string(pid), "--no-bpf-event", "--no-buildid-cache"};
    append_words(words, clock);
    if (event_named(options.event).measures_switches()) {
        append_words(words, off_cpu_perf_flags(options.event, pid, options.frequency_hz));
    } else if (!user.event) {
        append_words(words, {"-e", perf_event_name(options.event)});
    }
    if (!user.sets_rate) {
        append_words(words, {"-F", std::to_string(options.frequency_hz)});
    }
    const auto& sizes = attempt.sizes;
    if (!user.call_graph) {
        append_words(words, {"--call-graph", sizes ? fmt::format("dwarf,{}", sizes->snapshot_bytes) : "fp"});
    }
    if (sizes && !user.sets_buffer) {
        append_words(words, {"-m", fmt::format("{}K", sizes->buffer_bytes / 1024)});
    }
    if (!attempt.sees_kernel) {
        // perf leaves out the kernel's samples by itself, but new kernels also refuse its call chains.
        words.emplace_back("--user-callchains");
    }
    if (!attempt.describes_process) {
        words.emplace_back("--synth=no");
    }
    append_words(words, options.perf_arguments);
    if (user.sets_other_clock) {
        append_words(words, clock);
    }
    return words;
}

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

std::set<std::string> thread_ids_of(pid_t pid) {
    const std::vector<std::string> ids = folder_entries(fmt::format("/proc/{}/task", pid));
    return {ids.begin(), ids.end()};
}

}  // namespace

StartedPerf start_perf(pid_t pid, const RecordOptions& options, bool snapshots) {
    const UserPerfFlags user = parse_perf_flags(options.perf_arguments);
    const int frequency_hz = user.frequency_hz.value_or(options.frequency_hz);
    const int cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
    PerfAttempt attempt{.sees_kernel = may_sample_kernel()};
    // Root in a container may lack the right to lock memory, and other recordings use up a user's share.
    uint64_t lockable =
        geteuid() == 0 ? std::numeric_limits<uint64_t>::max() : unprivileged_lockable_bytes(cpus);
    int tries_for_new_threads = 2;
    std::optional<Error> failure;
    for (int failures_left = 5;;) {
        if (snapshots) {
            attempt.sizes = choose_snapshot_sizes(frequency_hz, cpus, lockable);
        }
        const std::set<std::string> threads = thread_ids_of(pid);
        auto perf = std::make_unique<PerfProcess>(perf_words(pid, options, user, attempt));
        if (perf->wait_for_start()) {
            // perf lists the threads and then attaches to each. One born in between is never sampled.
            if (!std::ranges::includes(threads, thread_ids_of(pid))) {
                if (tries_for_new_threads-- > 0) {
                    continue;
                }
                print_note(fmt::format(
                    "Process {} kept starting threads while perf attached, and perf may have missed those.",
                    pid));
            }
            note_limits(attempt, user, frequency_hz);
            return {std::move(perf), attempt.describes_process};
        }
        const int status = perf->status();
        const std::string messages = perf->messages();
        const bool can_shrink = is_buffer_refusal(messages) && snapshots && !user.sets_buffer;
        // That an old perf lacks our last resort is not why it failed before.
        if (!failure || !contains(messages, "unknown option `synth")) {
            failure = explain_perf_failure(messages, status,
                                           user.event.value_or(perf_event_name(options.event)), pid);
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

}  // namespace perf_java
