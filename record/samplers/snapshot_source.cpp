#include "record/samplers/snapshot_source.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "formats/perf_data/running_process.h"
#include "os/clock.h"
#include "os/fd.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {

SnapshotSource::SnapshotSource(const RecordOptions& options, const perf_event_attr& counter) {
    const bool has_waits = event_named(options.event).measures_switches();
    const std::string event = has_waits ? options.event : perf_event_name(options.event);
    const double rate = has_waits ? 0 : static_cast<double>(counter.sample_freq);
    utsname system{};
    uname(&system);
    info_ = {.name = "the recording",
             .tracks = {{.event = event, .frequency_hz = rate, .weighs_waits = has_waits}},
             .host = {system.nodename, system.release},
             .samples_kernel = counter.exclude_kernel == 0,
             .samples_by_chance = true,
             .is_monotonic = true,
             .start = monotonic_now()};
    if (!options.data_path.empty()) {
        file_.emplace(options, counter, info_);
    }
}

void SnapshotSource::follow_mappings(pid_t pid, std::chrono::nanoseconds closely_for) {
    mappings_.erase(pid);
    mappings_.try_emplace(pid, pid, monotonic_now() + closely_for);
    hold_new_mappings(pid);
}

void SnapshotSource::hold_new_mappings(pid_t pid, uint64_t library_pages) {
    const auto followed = mappings_.find(pid);
    for (const auto& [time, mapping] : followed != mappings_.end() ? followed->second.changes(library_pages)
                                                                   : std::vector<CodeMappings::Change>{}) {
        auto path = std::make_unique<std::string>(path_as_perf_has_it(mapping));
        const MappingRecord record = code_record(pid, mapping, *path);
        hold({uint64_t(time.count()), record}, std::move(path));
    }
}

void SnapshotSource::hold(const RawRecord& record, std::unique_ptr<std::string> bytes) {
    held_.push_back({record, std::move(bytes)});
}

void SnapshotSource::hold(std::vector<Snapshot> snapshots) {
    std::set<pid_t> processes;
    for (const Snapshot& snapshot : std::views::reverse(snapshots)) {
        if (processes.insert(snapshot.head.pid).second) {
            hold_new_mappings(snapshot.head.pid, snapshot.head.library_pages);
        }
    }
    for (Snapshot& snapshot : snapshots) {
        held_.push_back({{snapshot.head.time}, nullptr, std::make_unique<Snapshot>(std::move(snapshot))});
    }
}

RawSample SnapshotSource::sample_of(const Snapshot& snapshot, SampleParts& parts) {
    const SnapshotHead& head = snapshot.head;
    RawSample sample{.pid = head.pid,
                     .tid = head.tid,
                     .period = head.weight,
                     .wait_length = head.wait_length,
                     .was_preempted = head.was_preempted != 0,
                     .kernel_chain = snapshot.kernel_chain,
                     .user_chain = snapshot.user_chain,
                     .thread = &head.thread};
    if (!snapshot.user_chain.empty() || head.pc == 0) {
        sample.chain_end = snapshot.user_chain.size() == PERF_MAX_STACK_DEPTH && snapshot.stack.empty()
                               ? StackEnd::depth_limit
                               : StackEnd::root;
#if defined(__aarch64__)
        sample.link_register = head.pc != 0 ? head.general[30] : 0;
#endif
        return sample;
    }
    parts.registers = {head.pc, head.sp, head.fp};
    std::ranges::copy(head.general, parts.registers.general.begin());
    std::string_view rest = snapshot.stack;
    std::string_view from_sp;
    for (const Snapshot::Run& run : snapshot.runs) {
        if (run.address == head.sp) {
            from_sp = rest.substr(0, run.size);
        } else {
            parts.pieces.push_back({run.address, rest.substr(0, run.size)});
        }
        rest.remove_prefix(run.size);
    }
    sample.registers = &parts.registers;
    sample.stack = {head.sp, from_sp, parts.pieces, snapshot.chunks};
    return sample;
}

void SnapshotSource::give(const RawRecord& record) {
    if (file_) {
        file_->note(record);
    }
    sink_(record);
}

void SnapshotSource::note_name(pid_t pid, pid_t tid, std::string_view name, uint64_t time) {
    SeenThread& thread = threads_[{pid, tid}];
    thread.last_time = time;
    if (thread.name != name) {
        thread.name = name;
        give({time, NameRecord{.pid = pid, .tid = tid, .name = name, .is_sighting = true}});
    }
}

void SnapshotSource::give_look(const LookRecord& look) {
    const uint64_t now = monotonic_now().count();
    if (now >= next_look_at_mappings_) {
        next_look_at_mappings_ = now + std::chrono::nanoseconds{SnapshotInbox::round_time}.count();
        hold_new_mappings(look.pid);
        give_until({});
    }
    if (!threads_.contains({look.pid, look.tid})) {
        const auto name = read_thread_file(look.pid, look.tid, "comm");
        note_name(look.pid, look.tid, trim(name.value_or("")), 0);
    }
    give({0, look});
}

/// Nothing tells of a thread's end, so those that have been silent for a while are looked for.
void SnapshotSource::forget_ended_threads(uint64_t time) {
    constexpr uint64_t silence = 10'000'000'000;
    if (time < next_forgetting_) {
        return;
    }
    next_forgetting_ = time + silence;
    std::erase_if(threads_, [&](const auto& entry) {
        const auto [pid, tid] = entry.first;
        const bool has_ended = entry.second.last_time + silence < time &&
                               access(fmt::format("/proc/{}/task/{}", pid, tid).c_str(), F_OK) != 0;
        if (has_ended) {
            give({time, ExitRecord{tid}});
        }
        return has_ended;
    });
}

void SnapshotSource::give_until(std::chrono::nanoseconds time) {
    const auto time_of = [](const Held& held) { return held.record.time; };
    std::ranges::stable_sort(held_, {}, time_of);
    const size_t count =
        std::ranges::upper_bound(held_, uint64_t(std::max<int64_t>(time.count(), 0)), {}, time_of) -
        held_.begin();
    // In parts, so that what the preview makes of them stays small.
    constexpr size_t most_at_once = 4096;
    for (size_t first = 0; first < count; first += most_at_once) {
        const std::span<const Held> due =
            std::span{held_}.subspan(first, std::min(most_at_once, count - first));
        std::vector<SampleParts> parts(due.size());
        std::vector<RawRecord> records;
        records.reserve(due.size());
        for (const Held& held : due) {
            records.push_back(
                held.snapshot ? RawRecord{held.record.time, sample_of(*held.snapshot, parts[records.size()])}
                              : held.record);
        }
        if (preview_) {
            preview_(records);
        }
        for (size_t index = 0; index < due.size(); ++index) {
            if (const Snapshot* snapshot = due[index].snapshot.get()) {
                const SnapshotHead& head = snapshot->head;
                note_name(head.pid, head.tid, ByteReader::before_zero({head.name, sizeof head.name}),
                          head.time);
                give_snapshot(*snapshot, records[index]);
            } else {
                give(records[index]);
            }
        }
        forget_ended_threads(records.back().time);
    }
    held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(count));
    if (file_) {
        file_->chains().end_round();
    }
}

}  // namespace perf_java
