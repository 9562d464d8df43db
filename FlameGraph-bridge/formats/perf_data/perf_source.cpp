#include "formats/perf_data/perf_source.h"

#include <fmt/core.h>

#include "hotspot/java_command.h"
#include "os/text.h"
#include "profile/events.h"

namespace perf_java {
namespace {

bool is_clock(const PerfEvent& event) {
    return event.is_software(PERF_COUNT_SW_CPU_CLOCK) || event.is_software(PERF_COUNT_SW_TASK_CLOCK);
}

bool is_context_switch(const PerfEvent& event) {
    return event.is_software(PERF_COUNT_SW_CONTEXT_SWITCHES) || event.name == "sched:sched_switch";
}

double frequency_of(const PerfEvent& event) {
    if (event_named(event.name).measures_switches()) {
        return 0;
    }
    // The rate and the period share their place.
    const auto setting = static_cast<double>(event.attr.sample_period);
    return event.attr.freq ? setting : is_clock(event) && setting != 0 ? 1e9 / setting : 0;
}

}  // namespace

PerfSource::PerfSource(PerfSourceOptions options) : options_{std::move(options)} {
    info_.name = options_.name;
    info_.tracks = {{options_.event}};
    if (!options_.data_path.empty()) {
        kept_ = std::make_unique<ChainFile>(options_.data_path, options_.map_options);
    }
}

void PerfSource::accept(const PerfRecord& record) {
    // The records for the running processes take their form from the first event, so they have waited for it.
    for (; !running_.empty() && !header_.events().empty(); running_.pop_back()) {
        running_.back().make_records(header_.events().front(),
                                     [&](const PerfRecord& made) { queue_.push(made, 0); });
    }
    record.type == tool_record::finished_round ? end_round() : queue_.push(record, header_.time_of(record));
}

/// The header is whole by the time of the first record.
void PerfSource::start() {
    const std::deque<PerfEvent>& events = header_.events();
    const Event& wanted = event_named(options_.event);
    const bool is_wall = wanted.weighing == Weighing::wall_time;
    // Waits are derived from switches, unless this is a kept recording, which has them as an event.
    const bool derives_waits =
        wanted.measures_switches() && std::ranges::count(events, options_.event, &PerfEvent::name) == 0;
    const auto has_switches = [](const PerfEvent& event) { return event.attr.context_switch != 0; };
    if (derives_waits &&
        (std::ranges::none_of(events, has_switches) || (is_wall && std::ranges::none_of(events, is_clock)))) {
        throw Error{
            fmt::format("There are no {} times in {}", options_.event, info_.name),
            fmt::format(
                "Record with `perf-java record -e {}`, or with `perf record -g --switch-events -e {}`.",
                options_.event, is_wall ? "cpu-clock,context-switches" : "context-switches")};
    }
    std::vector<SourceInfo::Track> tracks;
    std::map<std::string, size_t> track_by_name;
    for (const PerfEvent& event : events) {
        size_t track = no_track;
        if (derives_waits) {
            track = is_context_switch(event) || (is_wall && is_clock(event)) ? 0 : no_track;
        } else if (!event.is_software(PERF_COUNT_SW_DUMMY)) {
            const auto [named, is_new] =
                track_by_name.try_emplace(canonical_event(event.name), tracks.size());
            if (is_new) {
                tracks.push_back({named->first, frequency_of(event)});
            }
            track = named->second;
        }
        track_of_event_.push_back(track);
        info_.samples_kernel |= track != no_track && !event.attr.exclude_kernel;
    }
    info_.tracks = tracks.empty() ? std::vector{SourceInfo::Track{options_.event, 0, derives_waits}} : tracks;
    info_.command = name_of_command(header_.workload, [](const std::string&) { return ""; });
    info_.is_monotonic = events.front().is_on_monotonic_clock();
    info_.epoch_offset = header_.epoch_offset;
    if (kept_) {
        kept_->start(header_, derives_waits ? options_.event : "");
    }
}

void PerfSource::translate(const PerfRecord& record, uint64_t time) {
    if (repeats_ && repeats_->has_seen(record, time)) {
        return;
    }
    if (track_of_event_.empty() && !header_.events().empty()) {
        start();
    }
    if (record.type != PERF_RECORD_SAMPLE) {
        faults_.bad_records += !track_of_event_.empty() && translate_side_record(record, time) ? 0 : 1;
        return;
    }
    const PerfEvent* event = header_.event_of(record);
    const auto sample = event != nullptr ? parse_sample(record, *event) : std::nullopt;
    if (!sample) {
        ++faults_.bad_records;
    } else if (!is_deferred(*sample)) {
        give_sample(*sample);
    } else if (measures_switches()) {
        throw Error{
            fmt::format("The stacks in {} are deferred, and so come only after the waits that they belong to",
                        info_.name),
            "Record waits without `defer` in --call-graph."};
    } else {
        deferred_.hold(record, *sample);
    }
}

/// False if it is damaged.
bool PerfSource::translate_side_record(const PerfRecord& record, uint64_t time) {
    const auto give = [&](const auto& parsed) {
        if (parsed) {
            sink_({time, *parsed});
        }
        if (parsed && kept_) {
            kept_->copy(record);
        }
        return parsed.has_value();
    };
    switch (record.type) {
        case PERF_RECORD_MMAP:
        case PERF_RECORD_MMAP2:
            return give(parse_mapping(record));
        case PERF_RECORD_COMM:
            return give(parse_name(record));
        case PERF_RECORD_FORK:
            return give(parse_task(record));
        case PERF_RECORD_EXIT: {
            const std::optional<ForkRecord> task = parse_task(record);
            deferred_.release(task ? task->tid : -1);
            return task && give(std::optional{ExitRecord{task->tid}});
        }
        case deferred_chain_record:
            return deferred_.complete(record, header_.event_of(record));
        case PERF_RECORD_LOST:
        case PERF_RECORD_LOST_SAMPLES: {
            (record.type == PERF_RECORD_LOST ? lost_one_by_one_ : lost_by_summary_) += parse_lost(record);
            const uint64_t before =
                std::exchange(lost_samples_, std::max(lost_one_by_one_, lost_by_summary_));
            return give(std::optional{LossRecord{lost_samples_ - before}});
        }
        case PERF_RECORD_SWITCH:
        case PERF_RECORD_SWITCH_CPU_WIDE:
            if (const PerfEvent* event = header_.event_of(record); measures_switches() && event != nullptr) {
                const std::optional<SwitchRecord> change = parse_switch(record, *event);
                if (change && is_wanted(change->pid)) {
                    sink_({time, *change});
                }
                return change.has_value();
            }
            [[fallthrough]];
        default:
            if (kept_) {
                kept_->copy(record);
            }
            return true;
    }
}

void PerfSource::split_chain(const SampleRecord& sample, RawSample& raw) {
    kernel_chain_.clear();
    user_chain_.clear();
    std::span<const uint64_t> rest = sample.chain.empty() ? std::span{&sample.ip, 1} : sample.chain;
    for (bool is_kernel = sample.is_in_kernel(); !rest.empty();) {
        const auto mark =
            std::ranges::find_if(rest, [](uint64_t address) { return address >= PERF_CONTEXT_MAX; });
        std::vector<uint64_t>& chain = is_kernel ? kernel_chain_ : user_chain_;
        chain.insert(chain.end(), rest.begin(), mark);
        if (mark == rest.end() || *mark == deferred_user_context) {
            raw.chain_end = mark == rest.end() ? StackEnd::root : StackEnd::cut;
            break;
        }
        is_kernel = *mark == PERF_CONTEXT_KERNEL;
        rest = {mark + 1, rest.end()};
    }
    raw.kernel_chain = kernel_chain_;
    raw.user_chain = user_chain_;
    raw.has_chain = !sample.chain.empty();
    const uint16_t limit = sample.event->attr.sample_max_stack;
    if (raw.chain_end == StackEnd::root &&
        kernel_chain_.size() + user_chain_.size() == (limit != 0 ? limit : PERF_MAX_STACK_DEPTH)) {
        raw.chain_end = StackEnd::depth_limit;
    }
}

void PerfSource::give_sample(const SampleRecord& sample) {
    if (!is_wanted(sample.pid)) {
        return;
    }
    RawRecord record{sample.time};
    auto& raw = std::get<RawSample>(record.content);
    raw.pid = sample.pid;
    raw.tid = sample.tid;
    split_chain(sample, raw);
    // That is the one register that perf takes with `-g`, and only on arm64.
    if (sample.event->attr.sample_regs_user == 1 << 30 && !sample.registers.empty()) {
        raw.link_register = sample.registers[0];
    }
    std::optional<Registers> registers;
    if (sample.event->has(PERF_SAMPLE_STACK_USER) && !sample.registers.empty()) {
        if (const Arch* arch = native_arch();
            arch != nullptr && header_.has_registers_of(*arch, *sample.event)) {
            registers = arch->registers_from_perf(sample.event->attr.sample_regs_user, sample.registers);
        } else {
            raw.chain_end = StackEnd::cut;
            ++faults_.foreign_snapshots;
        }
    }
    if (registers) {
        raw.registers = &*registers;
        raw.stack = {registers->sp, sample.stack};
        has_snapshots_ = true;
    }
    faults_.chains_at_depth_limit += raw.chain_end == StackEnd::depth_limit && !registers ? 1 : 0;
    faults_.chains_never_completed += is_deferred(sample) ? 1 : 0;

    const auto give = [&](const PerfEvent& event, uint64_t period) {
        if (event.index < track_of_event_.size() && track_of_event_[event.index] != no_track) {
            raw.track = track_of_event_[event.index];
            raw.period = period;
            raw.is_switch = measures_switches() && is_context_switch(event);
            has_samples_ = true;
            sink_(record);
        }
    };
    if (kept_) {
        kept_->expect(&sample);
    }
    // A group's leader carries the running counts of all its members.
    const std::vector<CounterValue> counters = counter_values(sample);
    for (const CounterValue& counter : counters) {
        const PerfEvent* member = header_.event_with_id(counter.id);
        if (const uint64_t before =
                member != nullptr ? std::exchange(last_counts_[counter.id], counter.value) : UINT64_MAX;
            counter.value > before) {
            give(*member, counter.value - before);
        }
    }
    if (counters.empty()) {
        give(*sample.event, sample.period);
    }
}

void PerfSource::give_until(std::chrono::nanoseconds time) {
    queue_.hand_over_until(std::max<int64_t>(time.count(), 0));
    if (kept_) {
        kept_->end_round();
    }
}

void PerfSource::give_rest() {
    queue_.hand_over_until(UINT64_MAX);
    deferred_.release_all();
    has_ended_ = true;
}

std::optional<std::string> PerfSource::early_end() const {
    const std::string position = with_commas(data_.offset + decoder_.good_bytes());
    if (!decoder_.damage().empty()) {
        return fmt::format("{} is damaged at byte {} ({})", info_.name, position, decoder_.damage());
    }
    if (has_ended_ && (data_.is_cut || decoder_.is_inside_a_record())) {
        return fmt::format("{} is cut short at byte {}, as by a killed perf or a full disk", info_.name,
                           position);
    }
    return std::nullopt;
}

std::vector<std::string> PerfSource::warnings() const {
    std::vector<std::string> lines;
    const auto add = [&](uint64_t count, const char* format, const std::string& detail = {}) {
        if (count > 0) {
            lines.push_back(fmt::format(fmt::runtime(format), with_commas(count), detail));
        }
    };
    if (const std::optional<std::string> end = early_end()) {
        lines.push_back(*end + ". The profile has all that came before.");
    }
    add(faults_.bad_records, "Skipped {} damaged records in {}", info_.name);
    add(faults_.chains_at_depth_limit,
        "{} stacks lack their outer frames, since the kernel follows only so many frame pointers. Raise "
        "kernel.perf_event_max_stack, or use perf-java record --stacks full.");
    add(faults_.foreign_snapshots,
        "{} stacks have only their newest frames, since their snapshots are of another processor{}. Run "
        "`perf script` on that machine, and give its text.",
        header_.arch.empty() ? "" : " (" + header_.arch + ")");
    add(faults_.chains_never_completed,
        "{} stacks lack their user frames, which the kernel deferred and never gave");
    if (kept_ && kept_->failure) {
        lines.push_back(fmt::format("{} was not written: {}", options_.data_path, kept_->failure->what()));
    }
    return lines;
}

}  // namespace perf_java
