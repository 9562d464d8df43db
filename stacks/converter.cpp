#include "stacks/converter.h"

#include <fmt/core.h>

#include "os/clock.h"
#include "os/process_status.h"
#include "os/text.h"
#include "profile/copier.h"
#include "profile/events.h"

namespace perf_java {

/// perf has the same id for a thread that it cannot tell.
constexpr pid_t no_thread = -1;

static void tell_unwinder(const RecordedProcess& process, const MappedRange& range) {
    if (JvmUnwinder* unwinder = process.code.unwinder()) {
        Mapping code{range.start, range.end, range.start + range.to_offset, range.module->file.inode, true};
        take_path(range.module->file.path, code);
        unwinder->note_mapping(code);
    }
}

static bool has_generated_code(const RecordedProcess& process) {
    return std::ranges::any_of(process.mappings, [](const auto& entry) {
        return entry.second.module->kind == ModuleKind::generated;
    });
}

void Converter::begin(std::chrono::nanoseconds time) {
    period_start_ = time.count();
    if (waits_) {
        waits_->begin(period_start_);
    }
}

StackNamer& Converter::namer() {
    if (!namer_) {
        Recording& recording = namer_.emplace(modules_, options_.naming).recording;
        for (const SourceInfo::Track& track : source_.tracks) {
            recording.add_track(track.event, metrics_of_event(track.event), options_.detail)
                .info.frequency_hz = track.frequency_hz;
        }
    }
    return *namer_;
}

void Converter::handle(const RawRecord& record) {
    if (!std::exchange(has_records_, true)) {
        namer_.reset();
        if (const SourceInfo::Track& first = source_.tracks[0]; first.measures_switches) {
            waits_.emplace(event_named(first.event).weighing == Weighing::wall_time,
                           std::bind_front(&Converter::add_wait, this));
            waits_->begin(period_start_);
        }
    }
    // perf samples for a moment before it says that it has begun.
    const bool is_early = std::holds_alternative<RawSample>(record.content) && !waits_ && record.time != 0 &&
                          std::max(latest_time_, record.time) < period_start_;
    if (period_start_ == 0 || is_early) {
        begin(std::chrono::nanoseconds{record.time});
    }
    latest_time_ = std::max(latest_time_, record.time);
    std::visit([&](const auto& content) { add(content, record.time); }, record.content);
}

RawSample Converter::with_skipped_caller(RawSample sample, const RecordedProcess& process) {
    // Pointer authentication may have signed it.
    const uint64_t caller = sample.link_register << 16 >> 16;
    const std::span<const uint64_t> chain = sample.user_chain;
    const MappedRange* range = chain.empty() ? nullptr : process.mapping_at(chain[0]);
    const MappedRange* callers = range != nullptr ? process.mapping_at(caller) : nullptr;
    if (callers == nullptr || (chain.size() > 1 && chain[1] == caller)) {
        return sample;
    }
    // The vdso has no rules. It calls nothing outside itself, so an lr that points there is its caller's.
    if (range->module->kind == ModuleKind::vdso
            ? callers != range
            : modules_.is_frameless(*range->module, chain[0] + range->to_offset)) {
        mended_chain_.assign({chain[0], caller});
        mended_chain_.insert(mended_chain_.end(), chain.begin() + 1, chain.end());
        sample.user_chain = mended_chain_;
    }
    return sample;
}

void Converter::add(const RawSample& sample, uint64_t time) {
    if (const NamedStack* looked = sample.wait_length != 0
                                       ? last_stacks_.looked_at(sample.tid, time - sample.wait_length, time)
                                       : nullptr) {
        return add_weighed(sample, *looked, time);
    }
    RecordedThread& thread = processes_.thread(sample.pid, sample.tid);
    thread.process->code.walk(
        sample.link_register != 0 ? with_skipped_caller(sample, *thread.process) : sample,
        std::chrono::nanoseconds{time}, walked_);
    // The kernel is slow to list its symbols, so it begins while the first sample's other files are read.
    if (source_.samples_kernel) {
        modules_.prepare_kernel();
    }
    if (options_.reads_maps_early && !std::exchange(thread.process->was_sampled, true) &&
        has_generated_code(*thread.process) && modules_.saved_names() == nullptr) {
        thread.process->code.files().prepare_map(std::chrono::nanoseconds{time});
    }
    StackNamer& namer = this->namer();
    Profile& track = namer.recording.tracks[sample.track];
    const SourceInfo::Track& kind = source_.tracks[sample.track];
    if (sample.weigher != nullptr) {
        walked_.user.erase(walked_.user.begin(), walked_.user.begin() + (walked_.user.empty() ? 0 : 1));
        namer.name(thread, time, source_.is_monotonic, walked_, track.info);
        const NamedStack stack = namer.keep();
        return (*sample.weigher)(track, {stack.id, stack.thread, std::chrono::nanoseconds{time}},
                                 thread.process->code.unwinder());
    }
    if (!kind.measures_switches && !kind.weighs_waits) {
        namer.add_sample(track, thread, time, source_.is_monotonic, sample.period, walked_);
        if (ChainWriter* chains = options_.naming.chains) {
            chains->write_sample(chains->note_thread(namer.recording, namer.thread_id(), time),
                                 namer.chain());
        }
        return;
    }
    namer.name(thread, time, source_.is_monotonic, walked_, track.info);
    if (sample.is_switch || sample.wait_length != 0) {
        namer.drop_plain_sleep();
    }
    if (const NamedStack stack = namer.keep(); kind.weighs_waits) {
        add_weighed(sample, stack, time);
    } else if (sample.is_switch) {
        waits_->note_switch_sample(sample.pid, sample.tid, stack);
    } else {
        waits_->note_running(sample.pid, sample.tid, stack);
        const uint64_t length = std::min(time, sample.period);
        add_stretch(sample.pid, sample.tid, stack, {time - length, length, sample.period, RunState::running});
    }
}

void Converter::add_weighed(const RawSample& sample, const NamedStack& stack, uint64_t time) {
    last_stacks_.note_sample(sample, stack);
    // Of a long wait, the start may have been credited while it was open.
    const uint64_t length =
        sample.wait_length != 0 ? std::min(sample.wait_length, sample.period) : sample.period;
    const RunState state = sample.wait_length == 0 ? RunState::running
                           : sample.was_preempted  ? RunState::ready
                                                   : RunState::waiting;
    add_stretch(sample.pid, sample.tid, stack, {time - std::min(time, length), length, sample.period, state});
}

void Converter::add(const LookRecord& look, uint64_t /*time*/) {
    last_stacks_.note_look(look, look_at(look));
}

void Converter::add(const LossRecord& loss, uint64_t time) {
    namer().recording.info.lost_samples += loss.count;
    if (loss.waiting > 0) {
        add_unseen(loss.pid, time, loss.waiting, RunState::waiting);
    }
}

void Converter::add_unseen(pid_t pid, uint64_t time, uint64_t weight, RunState state) {
    // It is not known whose it was, so it has a thread of its own.
    RecordedThread& thread = processes_.thread(pid, no_thread);
    namer().name_label(unsampled_frame_name);
    const NamedStack stack = namer().keep();
    Profile& track = namer().recording.tracks[0];
    const ThreadId id = namer().threads().id_of(thread, time, {std::string{unsampled_frame_name}});
    state = event_named(track.info.event).measures_switches() ? state : RunState::unknown;
    track.add_period({stack.id, id, std::chrono::nanoseconds{time}, {}, state}, weight);
    if (ChainWriter* chains = options_.naming.chains) {
        chains->write_made_up(pid, chains->note_thread(track, id, latest_time_), latest_time_, weight,
                              stack.chain);
    }
}

void Converter::add(const MappingRecord& mapping, uint64_t /*time*/) {
    processes_.map(mapping);
    if (mapping.is_executable && !mapping.is_kernel) {
        const RecordedProcess& process = processes_.process(mapping.pid);
        if (const MappedRange* range = process.mapping_at(mapping.start)) {
            tell_unwinder(process, *range);
        }
    }
}

void Converter::add(const NameRecord& name, uint64_t time) {
    processes_.rename(name, time);
    // That is perf's name for a command that it has yet to start. perf also lists a first thread that has
    // ended.
    if (waits_ && time == 0 && name.name != "perf-exec" &&
        (name.tid != name.pid || !has_jvm(name.pid) || living_thread(name.pid) == name.pid)) {
        waits_->add_old_thread(name.pid, name.tid);
    }
}

void Converter::add(const ExitRecord& exit, uint64_t time) {
    if (waits_) {
        waits_->note_exit(exit.tid, time);
    }
    last_stacks_.note_exit(exit.tid);
    processes_.exit(exit, time);
}

void Converter::add(const SwitchRecord& change, uint64_t time) {
    // A process that has exited leaves its CPU once more, and that is no wait.
    if (waits_ && change.tid > 0 && processes_.thread(change.pid, change.tid).exit_time == 0) {
        waits_->note_switch(change, time);
    }
}

void Converter::add_wait(pid_t pid, pid_t tid, const NamedStack* stack, Stretch stretch) {
    NamedStack unknown;
    if (stack == nullptr) {
        namer().name_label("[no stack sampled]");
        stack = &(unknown = namer().keep());
        time_without_stack_ += stretch.weight;
    }
    add_stretch(pid, tid, *stack, stretch);
}

void Converter::add_stretch(pid_t pid, pid_t tid, const NamedStack& stack, Stretch stretch) {
    const ThreadId thread = stack.thread != 0
                                ? stack.thread
                                : namer().threads().id_of(processes_.thread(pid, tid), stretch.start, {});
    const std::chrono::nanoseconds lasts{std::min(stretch.length, INT64_MAX - stretch.start)};
    track_of_waits().add({stack.id, thread, std::chrono::nanoseconds{stretch.start}, lasts, stretch.state},
                         stretch.weight);
    if (ChainWriter* chains = options_.naming.chains) {
        // Readers expect the order of time, so in the file a wait has the time at which it was credited.
        chains->write_made_up(pid, chains->note_thread(track_of_waits(), thread, latest_time_), latest_time_,
                              stretch.weight, stack.chain);
    }
}

std::optional<WaitLedger::Glimpse> Converter::look_at(const LookRecord& look) {
    RecordedThread& thread = processes_.thread(look.pid, look.tid);
    const uint64_t start = monotonic_now().count();
    if (!thread.process->code.walk_blocked(look, walked_)) {
        return std::nullopt;
    }
    const uint64_t end = monotonic_now().count();
    namer().name(thread, start, true, walked_, track_of_waits().info);
    return WaitLedger::Glimpse{start, end, namer().keep()};
}

/// Each thread that is found stands for the time since the last look.
void Converter::look_at_unmounted_threads(uint64_t until) {
    if (!has_records_ || native_arch() == nullptr ||
        event_named(source_.tracks[0].event).weighing != Weighing::wall_time) {
        return;
    }
    for (auto& [pid, process] : processes_.processes()) {
        const uint64_t since = process.unmounted_until != 0 ? process.unmounted_until : period_start_;
        if (process.code.unwinder() == nullptr || until <= since) {
            continue;
        }
        hotspot::UnmountedThreads& unmounted = process.code.unwinder()->jvm().unmounted_threads();
        const auto found = unmounted.look();
        misses_virtual_threads_ |= unmounted.misses_some();
        if (!found) {
            continue;
        }
        process.unmounted_until = until;
        RecordedThread no_carrier{.process = &process};
        for (const hotspot::UnmountedThreads::Found& thread : *found) {
            process.code.walk_unmounted(thread, walked_);
            namer().name(no_carrier, monotonic_now().count(), true, walked_, track_of_waits().info);
            add_stretch(
                pid, no_thread, namer().keep(),
                Stretch{since, until - since, uint64_t(std::min(thread.count * double(until - since), 1e17))}
                    .as_estimate());
        }
    }
}

void Converter::advance_to(std::chrono::nanoseconds time) {
    constexpr uint64_t time_between_file_checks = 1'000'000'000;
    const uint64_t reached = std::max<int64_t>(time.count(), 0);
    latest_time_ = std::max(latest_time_, reached);
    if (waits_) {
        waits_->look_at_threads(reached, monotonic_now().count(),
                                [&](pid_t pid, pid_t tid) { return look_at({pid, tid}); });
    }
    if (const uint64_t now = monotonic_now().count(); now >= next_look_at_unmounted_) {
        // At uneven times, so as not to beat with the program.
        next_look_at_unmounted_ = now + 50'000'000 + now % 50'000 * 1000;
        look_at_unmounted_threads(now);
    }
    if (reached >= next_file_check_) {
        next_file_check_ = reached + time_between_file_checks;
        for (auto& [pid, process] : processes_.processes()) {
            if (process.code.files().forget_if_changed()) {
                process.known = {};
            }
        }
    }
}

void Converter::finish(std::chrono::nanoseconds time) {
    latest_time_ = std::max<uint64_t>(latest_time_, time.count());
    look_at_unmounted_threads(time.count());
    if (waits_) {
        waits_->settle(latest_time_, true);
    }
    last_stacks_.settle();
    if (ChainWriter* chains = options_.naming.chains) {
        chains->commit();
    }
}

bool Converter::has_jvm(pid_t pid) {
    const auto found = processes_.processes().find(pid);
    return found != processes_.processes().end() && found->second.code.source;
}

void Converter::use_jvm(pid_t pid, std::shared_ptr<const JavaSource> jvm) {
    RecordedProcess& process = processes_.process(pid);
    process.code.source = std::move(jvm);
    process.known = {};
    // The unwinder has the libraries of another moment.
    for (const auto& [end, range] : process.mappings) {
        tell_unwinder(process, range);
    }
}

void Converter::read_kernel_names() {
    if (source_.samples_kernel && !source_.host.describe_kernel_address) {
        modules_.symbols_of(modules_.kernel());
    }
}

void Converter::read_names_of_jvms() {
    for (const auto& [pid, process] : processes_.processes()) {
        for (const auto& [end, range] : process.mappings) {
            if (const std::string& path = range.module->file.path;
                path.ends_with("/libjvm.so") || contains(path, "/libc.so") || contains(path, "/libc-")) {
                modules_.symbols_of(*range.module);
            }
        }
    }
}

Recording& Converter::so_far() {
    // Each settling adds a sample for every blocked thread, which only totals can absorb.
    if (waits_ && (options_.detail == Detail::totals || latest_time_ >= next_settling_)) {
        next_settling_ = latest_time_ + 1'000'000'000;
        waits_->settle(latest_time_, false);
    }
    namer().flush();
    ProfileInfo& info = namer().recording.info;
    info.host = source_.host.name;
    info.command = source_.command;
    info.start = std::chrono::nanoseconds{period_start_};
    info.duration = std::chrono::nanoseconds{std::max(latest_time_, period_start_) - period_start_};
    info.start_since_epoch =
        std::chrono::nanoseconds{source_.epoch_offset ? period_start_ + source_.epoch_offset->count() : 0};
    info.warnings = modules_.warnings();
    for (const std::string& line : processes_.warnings()) {
        info.warn(line);
    }
    if (time_without_stack_ > track_of_waits().total() / 50) {
        info.warn(fmt::format("{:.2f} s of waiting have no stack, and are shown as [no stack sampled]",
                              static_cast<double>(time_without_stack_) / 1e9));
    }
    if (misses_virtual_threads_) {
        info.warn(
            "The JVM has -Djdk.trackAllThreads=false, so parked virtual threads are missing unless an "
            "executor or a scope has started them");
    }
    if (namer().threads().has_overflowed()) {
        info.warn("There were over 100,000 threads or names, so later ones are shown in groups");
    }
    if (const SavedNames* saved = modules_.saved_names()) {
        for (Profile& track : namer().recording.tracks) {
            track.info.jvms = saved->jvms;
        }
        info.jvm = releases_of(saved->jvms);
    }
    if (waits_ && info.lost_samples > 0) {
        info.warn("perf lost records, so some waits are missing or have the wrong length");
    }
    return namer().recording;
}

Recording Converter::take() {
    next_settling_ = 0;
    last_stacks_.settle();
    Recording taken = std::move(so_far());
    namer_.reset();
    processes_.forget_ids();
    if (ChainWriter* chains = options_.naming.chains) {
        chains->forget_frames();
    }
    period_start_ = period_start_ == 0 ? 0 : std::max(latest_time_, period_start_);
    time_without_stack_ = 0;
    Copier copier{taken, namer().recording};
    const auto carry_over = [&](NamedStack& stack) {
        stack.id = copier.stack(stack.id);
        stack.thread = copier.thread(stack.thread);
    };
    last_stacks_.for_each_stack(carry_over);
    if (waits_) {
        waits_->for_each_stack(carry_over);
    }
    return taken;
}

}  // namespace perf_java
