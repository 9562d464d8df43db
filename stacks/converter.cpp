#include "stacks/converter.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/clock.h"

namespace perf_java {

PerfSession::PerfSession(const RecordingHeader& header, const PerfStreamOptions& options)
    : header_{header},
      options_{options},
      modules_{header, options.input_name},
      output_{options.data_path},
      place_options_{options.naming, {}, output_.names()} {
    if (options.map_options) {
        place_options_.map_options = parse_map_options(*options.map_options);
    }
}

void PerfSession::begin(uint64_t time) {
    span_.start = time;
    if (waits_) {
        waits_->begin(time);
    }
}

void PerfSession::read_kernel_names() {
    if (std::ranges::any_of(header_.events(),
                            [](const PerfEvent& event) { return !event.attr.exclude_kernel; })) {
        modules_.symbols_of(modules_.kernel());
    }
}

/// The header is whole by the time of the first record.
void PerfSession::start() {
    choice_.emplace(header_, options_.event, options_.input_name);
    builder_.reset();
    if (choice_->weighs_waits()) {
        waits_.emplace(choice_->is_wall(), std::bind_front(&PerfSession::add_wait, this));
        waits_->begin(span_.start);
    }
    output_.start(header_, waits_ ? choice_->name() : "");
}

void PerfSession::handle(const PerfRecord& record, uint64_t time) {
    if (header_.events().empty()) {
        ++span_.bad_records;
        return;
    }
    if (!choice_) {
        start();
    }
    if (span_.start == 0 && time != 0) {
        begin(time);
    }
    latest_time_ = std::max(latest_time_, time);
    if (record.type != PERF_RECORD_SAMPLE) {
        span_.bad_records += handle_side_record(record, time) ? 0 : 1;
        return;
    }
    const PerfEvent* event = header_.event_of(record);
    const auto sample = event != nullptr ? parse_sample(record, *event) : std::nullopt;
    if (!sample) {
        ++span_.bad_records;
    } else if (!is_deferred(*sample)) {
        handle_sample(*sample);
    } else if (waits_) {
        throw Error{
            fmt::format("The stacks in {} are deferred, and so come only after the waits that they belong to",
                        options_.input_name),
            "Record waits without `defer` in --call-graph."};
    } else {
        deferred_.hold(record, *sample);
    }
}

bool PerfSession::handle_side_record(const PerfRecord& record, uint64_t time) {
    const auto apply = [&](const auto& parsed, const auto& step) {
        if (parsed) {
            step(*parsed);
            output_.copy(record);
        }
        return parsed.has_value();
    };
    switch (record.type) {
        case PERF_RECORD_MMAP:
        case PERF_RECORD_MMAP2:
            return apply(parse_mapping(record),
                         [&](const MappingRecord& mapping) { processes_.map(mapping); });
        case PERF_RECORD_COMM:
            return apply(parse_name(record), [&](const NameRecord& name) {
                processes_.rename(name, time);
                if (waits_ && time == 0 && name.name != "perf-exec") {
                    waits_->add_old_thread(name.pid, name.tid);
                }
            });
        case PERF_RECORD_FORK:
            return apply(parse_task(record), [&](const TaskRecord& task) {
                processes_.fork(task, time, (record.misc & PERF_RECORD_MISC_FORK_EXEC) == 0);
            });
        case deferred_chain_record:
            return deferred_.complete(record, header_.event_of(record));
        case PERF_RECORD_EXIT:
            return apply(parse_task(record), [&](const TaskRecord& task) {
                deferred_.give_up(task.tid);
                if (waits_) {
                    waits_->note_exit(task.tid, time);
                }
                processes_.exit(task, time);
            });
        case PERF_RECORD_LOST:
        case PERF_RECORD_LOST_SAMPLES:
            return apply(std::optional{parse_lost(record)}, [&](uint64_t count) {
                (record.type == PERF_RECORD_LOST ? losses_.reported : losses_.by_summary) += count;
            });
        case PERF_RECORD_SWITCH:
        case PERF_RECORD_SWITCH_CPU_WIDE:
            if (const PerfEvent* event = header_.event_of(record); waits_ && event != nullptr) {
                const auto change = parse_switch(record, *event);
                // A process that has exited leaves its CPU once more, and that is no wait.
                if (change && change->tid > 0 && is_wanted(change->pid) &&
                    processes_.thread(change->pid, change->tid).exit_time == 0) {
                    waits_->note_switch(*change, time);
                }
                return change.has_value();
            }
            [[fallthrough]];
        default:
            output_.copy(record);
            return true;
    }
}

JvmUnwinder* PerfSession::find_unwinder(RecordedProcess& process) {
    if (!process.source && options_.find_java_source &&
        std::exchange(process.asked_in_drain, drain_count_) != drain_count_) {
        process.source = options_.find_java_source(process.pid);
        if (process.source) {
            process.known = {};
        }
    }
    return process.source ? process.source->unwinder : nullptr;
}

PerfProfileBuilder& PerfSession::builder() {
    if (!builder_) {
        Profile empty{choice_ ? choice_->metrics() : EventChoice{{}, options_.event, ""}.metrics(),
                      options_.detail};
        builder_.emplace(std::move(empty), modules_, place_options_, options_.is_live);
    }
    return *builder_;
}

void PerfSession::handle_sample(const SampleRecord& sample) {
    const std::optional<uint64_t> period = choice_->period_of(sample);
    if (!is_wanted(sample.pid) || (!period && (!output_.is_open() || waits_))) {
        return;
    }
    RecordedThread& thread = processes_.thread(sample.pid, sample.tid);
    const bool is_foreign = !sample.registers.empty() && !header_.has_x86_registers(*sample.event);
    if (is_foreign) {
        walk_foreign_sample(sample, walked_);
    } else {
        walk_sample(sample, find_unwinder(*thread.process), walked_);
    }
    // The kernel is slow to list its symbols, so it begins while the first sample's other files are read.
    if (!sample.event->attr.exclude_kernel) {
        modules_.prepare_kernel();
    }
    PerfProfileBuilder& builder = this->builder();
    builder.name(thread, sample.time, sample.event->is_on_monotonic_clock(), walked_);
    if (period) {
        ++sample_count_;
        builder.count_faults();
        span_.chains_at_depth_limit += walked_.end == StackEnd::depth_limit ? 1 : 0;
        span_.foreign_snapshots += is_foreign && walked_.end == StackEnd::cut ? 1 : 0;
        span_.chains_never_completed += is_deferred(sample) ? 1 : 0;
        span_.snapshots_without_jvm += walked_.end == StackEnd::cut && walked_.follows_frame_pointers ? 1 : 0;
    }
    if (!waits_) {
        if (period) {
            builder.add_sample(thread, sample.time, *period);
        }
        if (output_.is_open()) {
            output_.write(*thread.process, sample, builder.chain());
        }
    } else if (const NamedStack stack = builder.keep(); EventChoice::is_context_switch(*sample.event)) {
        waits_->note_switch_sample(sample.pid, sample.tid, stack);
    } else {
        waits_->note_running(sample.pid, sample.tid, stack);
        add_wait(sample.pid, sample.tid, &stack, sample.time, *period);
    }
}

void PerfSession::add_wait(pid_t pid, pid_t tid, const NamedStack* stack, uint64_t time, uint64_t length) {
    PerfProfileBuilder& builder = this->builder();
    NamedStack unknown;
    if (stack == nullptr) {
        builder.name_label("[no stack sampled]");
        unknown = builder.keep();
        stack = &unknown;
        span_.time_without_stack += length;
    }
    RecordedThread& thread = processes_.thread(pid, tid);
    constexpr uint64_t most_pieces = 200;
    const ThreadId id = builder.thread_id(thread, time);
    const uint64_t piece =
        options_.detail == Detail::totals ? length : std::max(longest_wait_piece, length / most_pieces + 1);
    uint64_t done = 0;
    do {
        const uint64_t part = std::min(piece, length - done);
        builder.profile.add({stack->id, id, std::chrono::nanoseconds{time + done}}, part);
        done += part;
    } while (done < length);
    // Readers expect the order of time, so in the file a wait has the time at which it was credited.
    output_.write(*thread.process, {.pid = pid, .tid = tid, .time = latest_time_, .period = length},
                  stack->chain);
}

std::optional<WaitLedger::Glimpse> PerfSession::look_at(pid_t pid, pid_t tid) {
    RecordedThread& thread = processes_.thread(pid, tid);
    JvmUnwinder* unwinder = find_unwinder(*thread.process);
    const uint64_t start = monotonic_now().count();
    if (unwinder == nullptr || !walk_blocked_thread(tid, *unwinder, walked_)) {
        return std::nullopt;
    }
    const uint64_t end = monotonic_now().count();
    ++sample_count_;
    PerfProfileBuilder& builder = this->builder();
    builder.name(thread, start, true, walked_);
    builder.count_faults();
    // The name must be asked for while the thread lives.
    builder.thread_id(thread, latest_time_);
    return WaitLedger::Glimpse{start, end, builder.keep()};
}

void PerfSession::reach(uint64_t time) {
    constexpr uint64_t time_between_file_checks = 1'000'000'000;
    ++drain_count_;
    output_.end_round();
    if (!options_.is_live) {
        return;
    }
    latest_time_ = std::max(latest_time_, time);
    if (waits_) {
        waits_->look_at_threads(time, monotonic_now().count(), std::bind_front(&PerfSession::look_at, this));
    }
    if (time >= next_file_check_) {
        next_file_check_ = time + time_between_file_checks;
        for (auto& [pid, process] : processes_.processes()) {
            if (process.jit_files->forget_if_changed()) {
                process.known.by_address.clear();
            }
        }
    }
}

void PerfSession::finish(std::optional<uint64_t> time) {
    latest_time_ = std::max(latest_time_, time.value_or(0));
    deferred_.give_up_all();
    if (waits_) {
        waits_->settle(latest_time_, true);
    }
    output_.commit();
    if (choice_ && !options_.is_live) {
        choice_->check_has_samples();
    }
}

}  // namespace perf_java
