// A sample's weight is what its thread has allocated since its last sample (jfrObjectAllocationSample.cpp).
// Up to JDK 25 nothing resets that count when a recording starts. So the first sample of an older thread has
// all that the thread has ever allocated, or all since an earlier recording.
//
// jdk.ThreadAllocationStatistics has each thread's own count at both ends of a chunk. A thread's samples
// cannot weigh more than that count has grown, so the first one gets at most what the others leave. That
// changes nothing in a file that is right. Without the counts, a first sample is cut down to the heaviest
// later one.
//
// A virtual thread is weighed by the count of its carrier, which the event does not name. There the heaviest
// samples are matched with the carriers that had allocated most.
#include "formats/jfr/first_allocations.h"

#include <algorithm>
#include <ranges>

namespace perf_java::jfr {
namespace {

using Sampled = FirstAllocations::Sampled;
using History = FirstAllocations::History;

uint64_t minus_or_zero(uint64_t amount, uint64_t less) {
    return amount - std::min(amount, less);
}

/// The events of one chunk that tell how much threads allocate. A count is a Sampled too.
struct AllocationEvents {
    /// Sorted.
    std::vector<Sampled> samples;
    std::map<uint64_t, Sampled> last_counts;
    /// The JVM takes the counts of all threads at one time. These are the earliest.
    std::vector<Sampled> first_counts;
    std::vector<uint64_t> started_threads;

    void add_count(const Sampled& count) {
        last_counts[count.thread] = std::max(last_counts[count.thread], count);
        if (!first_counts.empty() && count.ticks < first_counts.front().ticks) {
            first_counts.clear();
        }
        if (first_counts.empty() || count.ticks == first_counts.front().ticks) {
            first_counts.push_back(count);
        }
    }
};

AllocationEvents allocation_events(Survey& survey, const EventPlan& plan) {
    const auto type_named = [&](std::string_view name) {
        const auto found = std::ranges::find(survey.present, name, &Type::name);
        return found != survey.present.end() ? *found : nullptr;
    };
    const Type* counts = type_named("jdk.ThreadAllocationStatistics");
    const Type* starts = type_named("jdk.ThreadStart");
    AllocationEvents events;
    Values values;
    survey.chunk.for_each_record([&](const Record& record) {
        const auto reads = [&](const Type* type) {
            if (type == nullptr || type->id != record.type) {
                return false;
            }
            Cursor cursor{survey.chunk.fields_of(record)};
            survey.constants.reader().fields(cursor, *type, values);
            return cursor.is_good();
        };
        const auto field = [&](const Type* type, std::string_view name) {
            return values[type->field_named(name)].number;
        };
        if (reads(plan.type)) {
            events.samples.push_back(
                {values[plan.thread].number, values[plan.time].number, values[plan.amount].number});
        } else if (reads(counts)) {
            events.add_count(
                {field(counts, "thread"), field(counts, "startTime"), field(counts, "allocated")});
        } else if (reads(starts) && field(starts, "parentThread") != 0) {
            // The main thread has no parent, and its event comes long after its start.
            events.started_threads.push_back(field(starts, "thread"));
        }
    });
    std::ranges::sort(events.samples);
    return events;
}

/// Whether a thread is virtual, or a carrier of the JDK's scheduler.
bool shares_a_count(const Survey& survey, const EventPlan& plan, uint64_t thread) {
    const Type* type = plan.type->fields[plan.thread].type;
    Values values;
    if (!survey.constants.read(type, thread, values)) {
        return false;
    }
    if (values[type->field_named("virtual")].number != 0) {
        return true;
    }
    const size_t field = type->field_named("group");
    const Type* group_type = field != most_fields ? type->fields[field].type : nullptr;
    Values group;
    return survey.constants.read(group_type, values[field].number, group) &&
           survey.constants.text(*group_type, group, group_type->field_named("name")) == "CarrierThreads";
}

uint64_t heaviest_later_weight(std::span<const Sampled> samples) {
    uint64_t heaviest = 0;
    for (size_t index = 1; index < samples.size(); ++index) {
        heaviest = std::max(heaviest,
                            samples[index].thread == samples[index - 1].thread ? samples[index].weight : 0);
    }
    return heaviest;
}

/// The most that the first of one thread's `samples` can stand for. Nothing if its counts do not tell.
std::optional<uint64_t> most_for_first(std::span<const Sampled> samples, const AllocationEvents& events,
                                       const History& history) {
    const Sampled& first = samples.front();
    const auto earlier = history.earlier_bytes.find(first.thread);
    if (earlier == history.earlier_bytes.end()) {
        return history.earlier_bytes.empty() ? std::nullopt : std::optional{first.weight};
    }
    const bool has_all_earlier_bytes = first.ticks > history.earlier_ticks && first.weight > earlier->second;
    const std::optional<uint64_t> since_start =
        has_all_earlier_bytes ? std::optional{first.weight - earlier->second} : std::nullopt;
    const auto last = events.last_counts.find(first.thread);
    if (last != events.last_counts.end() &&
        last->second.ticks > std::max(first.ticks, history.earlier_ticks)) {
        uint64_t rest = minus_or_zero(last->second.weight, earlier->second);
        for (const Sampled& later : samples.subspan(1)) {
            const bool is_between = later.ticks > history.earlier_ticks && later.ticks <= last->second.ticks;
            rest = minus_or_zero(rest, is_between ? later.weight : 0);
        }
        // The rest also has what came after the thread's last sample.
        const uint64_t usual = samples.size() > 1 ? heaviest_later_weight(samples) : rest;
        return first.weight <= rest ? rest : std::min(rest, since_start.value_or(usual));
    }
    // The thread has ended, or the JVM was killed.
    return since_start;
}

/// `samples` are those of all virtual threads and their `carriers` in a recording's first chunk.
void correct_shared_counts(std::vector<Sampled> samples, std::span<const uint64_t> carriers,
                           const AllocationEvents& events, const History& history,
                           std::map<Sampled, uint64_t>& corrections) {
    std::vector<uint64_t> earlier_bytes;
    earlier_bytes.reserve(carriers.size());
    uint64_t excess = 0;
    for (const Sampled& sample : samples) {
        excess += sample.weight;
    }
    for (const uint64_t carrier : carriers) {
        const auto earlier = history.earlier_bytes.find(carrier);
        earlier_bytes.push_back(earlier != history.earlier_bytes.end() ? earlier->second : 0);
        excess =
            minus_or_zero(excess, minus_or_zero(events.last_counts.at(carrier).weight, earlier_bytes.back()));
    }
    std::ranges::sort(earlier_bytes, std::greater{});
    std::ranges::sort(samples, std::greater{}, &Sampled::weight);
    auto sample = samples.begin();
    for (const uint64_t bytes : earlier_bytes) {
        // A sample that comes just before the count weighs a little less than it.
        if (excess > 0 && sample != samples.end() && sample->weight > bytes / 2) {
            corrections[*sample] = minus_or_zero(sample->weight, bytes);
            excess = minus_or_zero(excess, bytes);
            ++sample;
        }
    }
}

}  // namespace

void FirstAllocations::review(Survey& survey, const EventPlan& plan) {
    corrections_.clear();
    if (plan.thread == most_fields) {
        return;
    }
    const AllocationEvents events = allocation_events(survey, plan);
    const ChunkClock& clock = survey.chunk.clock();
    History& history = histories_[survey.settings.pid];
    constexpr int64_t longest_pause_between_chunks = 100'000'000;
    const bool begins =
        std::abs(clock.start_nanoseconds - history.end_nanoseconds) > longest_pause_between_chunks;
    if (begins) {
        history = {};
        for (const Sampled& count : events.first_counts) {
            history.earlier_bytes[count.thread] = count.weight;
            history.earlier_ticks = count.ticks;
        }
    }
    history.end_nanoseconds = clock.start_nanoseconds + clock.duration_nanoseconds;
    if (history.earlier_bytes.empty()) {
        history.settled.insert(events.started_threads.begin(), events.started_threads.end());
    }

    const uint64_t heaviest_of_all = heaviest_later_weight(events.samples);
    std::vector<Sampled> shared;
    for (auto first = events.samples.begin(); first != events.samples.end();) {
        const std::span<const Sampled> own{
            first,
            std::ranges::upper_bound(first, events.samples.end(), first->thread, {}, &Sampled::thread)};
        if (shares_a_count(survey, plan, first->thread)) {
            shared.insert(shared.end(), own.begin(), own.end());
        } else if (history.settled.insert(first->thread).second) {
            const uint64_t usual = own.size() > 1 ? heaviest_later_weight(own) : heaviest_of_all;
            const std::optional<uint64_t> most = most_for_first(own, events, history);
            corrections_[*first] = std::min(first->weight, most.value_or(usual));
            if (!most && usual == 0) {
                plan.track->gaps.insert("the weight of each thread's first sample");
            }
        }
        first += std::ssize(own);
    }
    if (begins && !shared.empty()) {
        std::vector<uint64_t> carriers;
        std::ranges::copy_if(std::views::keys(events.last_counts), std::back_inserter(carriers),
                             [&](uint64_t thread) { return shares_a_count(survey, plan, thread); });
        correct_shared_counts(std::move(shared), carriers, events, history, corrections_);
    }
}

uint64_t FirstAllocations::weight_of(uint64_t thread, uint64_t ticks, uint64_t weight) {
    const auto correction = corrections_.extract({thread, ticks, weight});
    return correction ? correction.mapped() : weight;
}

}  // namespace perf_java::jfr
