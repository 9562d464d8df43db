#include "profile/merge.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/error.h"
#include "os/text.h"
#include "profile/copier.h"
#include "profile/events.h"
#include "profile/sampling_rates.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java {
namespace {

using std::chrono::nanoseconds;

std::optional<size_t> find_metric(const Profile& profile, const Metric& wanted) {
    for (size_t index = 0; index < profile.metrics().size(); ++index) {
        if (profile.metrics()[index].name == wanted.name && profile.metrics()[index].unit == wanted.unit) {
            return index;
        }
    }
    return std::nullopt;
}

/// The first part's metrics that all the others have. The first metrics match by their unit alone.
std::vector<Metric> shared_metrics(const std::vector<NamedProfile>& parts) {
    std::vector<Metric> shared;
    for (Metric metric : parts.front().profile.metrics()) {
        const bool is_shared = std::ranges::all_of(parts, [&](const NamedProfile& part) {
            const std::optional<size_t> index = shared.empty() ? 0 : find_metric(part.profile, metric);
            metric.decimals = std::max(metric.decimals, index ? part.profile.metrics()[*index].decimals : 0);
            return index.has_value();
        });
        if (is_shared) {
            shared.push_back(metric);
        }
    }
    return shared;
}

/// Makes `sum` describe the part too, whose times are moved by `shift`.
void merge_origins(ProfileInfo& sum, const ProfileInfo& part, nanoseconds shift) {
    const nanoseconds end = std::max(sum.start + sum.duration, part.start + shift + part.duration);
    if (part.start + shift < sum.start) {
        sum.start = part.start + shift;
        sum.start_since_epoch = part.start_since_epoch;
    }
    sum.duration = end - sum.start;
    for (const auto text :
         {&ProfileInfo::event, &ProfileInfo::jvm, &ProfileInfo::command, &ProfileInfo::host}) {
        if (sum.*text != part.*text) {
            (sum.*text).clear();
        }
    }
    sum.extent = sum.extent == part.extent ? sum.extent : Extent::unknown;
    sum.frequency_hz = sum.frequency_hz == part.frequency_hz ? sum.frequency_hz : 0;
}

/// The faults and markers count even for a part that has no samples, since they may be why.
void merge_part(Profile& sum, const Profile& part, nanoseconds shift) {
    sum.info.age_span = std::max(sum.info.age_span, part.info.age_span);
    sum.info.lost_samples += part.info.lost_samples;
    sum.info.cut_stacks += part.info.cut_stacks;
    sum.info.unnamed_frames += part.info.unnamed_frames;
    for (const std::string& warning : part.info.warnings) {
        sum.info.warn(warning);
    }
    for (const Marker& marker : part.info.markers) {
        sum.info.markers.push_back({marker.start + shift, marker.length, marker.label, marker.pid});
    }
    for (const RecordedJvm& jvm : part.info.jvms) {
        RecordedJvm& both = sum.info.jvm_with_pid(jvm.pid);
        both = {jvm.pid, jvm.command, jvm.release, both.cut_stacks + jvm.cut_stacks,
                both.unnamed_frames + jvm.unnamed_frames};
    }
    std::vector<size_t> columns;
    for (const Metric& metric : sum.metrics()) {
        columns.push_back(columns.empty() ? 0 : find_metric(part, metric).value_or(0));
    }
    std::vector<uint64_t> values(columns.size());
    Copier copier{part, sum};
    for (size_t index = 0; index < part.samples().size(); ++index) {
        for (size_t metric = 0; metric < columns.size(); ++metric) {
            values[metric] =
                with_decimals(part.values(index)[columns[metric]], part.metrics()[columns[metric]].decimals,
                              sum.metrics()[metric].decimals);
        }
        Sample sample = copier.sample(part.samples()[index]);
        sample.time += shift;
        sum.add(sample, values);
    }
}

/// With the origin of `first` and none of its samples, faults or markers.
Profile empty_sum(const Profile& first, std::vector<Metric> metrics, Detail detail, StackTables tables = {}) {
    Profile sum{std::move(metrics), detail, std::move(tables)};
    sum.info = first.info;
    sum.info.lost_samples = sum.info.cut_stacks = sum.info.unnamed_frames = 0;
    sum.info.markers.clear();
    sum.info.jvms.clear();
    return sum;
}

/// Equal for events that can be added up: "cpu-clock:u" and "cpu-clock", or the clocks and the cycles.
std::string event_family(std::string_view event) {
    return event_named(event).weighing == Weighing::cpu_time ? "" : bare_event(event);
}

/// False if samples of different rates stay as they are, because a part does not give its rate.
bool put_on_one_scale(std::span<NamedProfile> parts) {
    const std::vector<Profile*> profiles = profiles_of(parts);
    if (periods_differ(profiles)) {
        *profiles.front() = weighed_by_time(*profiles.front());
    }
    weigh_alike(profiles);
    const ProfileInfo& fastest =
        std::ranges::max(profiles, {}, [](const Profile* one) { return one->info.frequency_hz; })->info;
    return std::ranges::none_of(profiles, [&](const Profile* one) {
        return counts_samples(*one) && rates_differ(one->info, fastest);
    });
}

}  // namespace

std::vector<Profile*> profiles_of(std::span<NamedProfile> parts) {
    std::vector<Profile*> profiles(parts.size());
    std::ranges::transform(parts, profiles.begin(), [](NamedProfile& part) { return &part.profile; });
    return profiles;
}

void check_same_unit(const NamedProfile& first, const NamedProfile& second, std::string_view verb) {
    const std::string& first_event = first.profile.info.event;
    const std::string& second_event = second.profile.info.event;
    const bool events_differ = !first_event.empty() && !second_event.empty() &&
                               event_family(first_event) != event_family(second_event);
    if (events_differ || first.profile.metrics()[0].unit != second.profile.metrics()[0].unit) {
        const auto describe = [](const NamedProfile& part) {
            const std::string& event = part.profile.info.event;
            return fmt::format("{} counts {}{}", part.name, part.profile.metrics()[0].unit,
                               event.empty() ? "" : " of " + event);
        };
        throw Error{
            fmt::format("Cannot {} different units: {}, and {}", verb, describe(first), describe(second)),
            "Give inputs of one event, or report each alone."};
    }
    // Bytes that are in use are not bytes that were allocated. Folded text has no name for what it counts.
    const Metric& one = first.profile.metrics()[0];
    const Metric& other = second.profile.metrics()[0];
    if (one.unit != "samples" && event_family(one.name) != event_family(other.name)) {
        throw Error{fmt::format("Cannot {} different metrics: {} has {}, and {} has {}", verb, first.name,
                                one.name, second.name, other.name),
                    "Give inputs that were recorded alike. To diff, --metric can choose one that both have."};
    }
}

bool are_alike(std::string_view event, std::string_view other) {
    return event_family(event) == event_family(other);
}

Profile merged(std::vector<NamedProfile> parts, Placing placing, StackTables tables) {
    if (parts.size() == 1) {
        return std::move(parts.front().profile);
    }
    const bool weigh_the_same = put_on_one_scale(parts);
    Detail detail = Detail::times;
    const NamedProfile* with_event = &parts.front();
    for (const NamedProfile& part : parts) {
        check_same_unit(*with_event, part, "merge");
        with_event = with_event->profile.info.event.empty() ? &part : with_event;
        detail = std::min(detail, part.profile.detail());
    }
    Profile sum = empty_sum(parts.front().profile, shared_metrics(parts), detail, std::move(tables));
    if (!weigh_the_same) {
        sum.info.warn(
            "The inputs were sampled at different rates, and one does not give its rate. So their samples do "
            "not weigh the same.");
    }
    bool keeps_dates = std::ranges::all_of(
        parts, [](const NamedProfile& part) { return part.profile.info.start_since_epoch.count() != 0; });
    for (const NamedProfile& named : parts) {
        const ProfileInfo& part = named.profile.info;
        const nanoseconds end = sum.info.start + sum.info.duration;
        const bool overlaps =
            sum.info.host == part.host && part.start < end && sum.info.start < part.start + part.duration;
        const nanoseconds to_date = keeps_dates ? (part.start_since_epoch - sum.info.start_since_epoch) -
                                                      (part.start - sum.info.start)
                                                : nanoseconds{};
        const nanoseconds shift = overlaps || &named == &parts.front()         ? nanoseconds{}
                                  : keeps_dates && placing == Placing::by_date ? to_date
                                                                               : end - part.start;
        keeps_dates &= std::chrono::abs(shift - to_date) < timeline_resolution;
        merge_origins(sum.info, part, shift);
        merge_part(sum, named.profile, shift);
        // Files of one JVM each are runs to be added up.
        if (part.jvms.size() == 1) {
            std::erase_if(sum.info.jvms, [&](const RecordedJvm& jvm) { return jvm.pid == part.jvms[0].pid; });
        }
    }
    sum.info.start_since_epoch = keeps_dates ? sum.info.start_since_epoch : nanoseconds{};
    return sum;
}

void combine(std::optional<Profile>& all, const Profile& part) {
    if (!all || all->samples().empty()) {
        if (const auto earlier = std::exchange(all, empty_sum(part, part.metrics(), part.detail()))) {
            merge_part(*all, *earlier, {});
        }
    } else if (!part.samples().empty()) {
        const bool is_one_command = all->info.command == part.info.command;
        merge_origins(all->info, part.info, {});
        all->info.command = is_one_command ? part.info.command : "several JVMs";
    }
    merge_part(*all, part, {});
    if (all->info.jvms.size() > 1) {
        all->info.jvm = releases_of(all->info.jvms);
    }
}

Profile compared(const Profile& before, const Profile& after, bool normalize, int extra_decimals) {
    int decimals = std::max(before.metrics()[0].decimals, after.metrics()[0].decimals);
    constexpr uint64_t largest_total_to_refine = uint64_t{1} << 40;
    decimals += normalize && after.total() < largest_total_to_refine && decimals == 0 ? extra_decimals : 0;
    const std::string& unit = after.metrics()[0].unit;
    Profile both{{{"after", unit, decimals}, {"before", unit, decimals}}};
    for (const size_t metric : {0, 1}) {
        const Profile& profile = metric == 0 ? after : before;
        Copier copier{profile, both};
        const std::vector<uint64_t> weights = self_weights(profile);
        for (StackId stack = 0; stack < weights.size(); ++stack) {
            if (weights[stack] > 0) {
                uint64_t values[2] = {};
                values[metric] =
                    metric == 1 && normalize
                        ? static_cast<uint64_t>(__uint128_t{weights[stack]} * both.total(0) / before.total())
                        : with_decimals(weights[stack], profile.metrics()[0].decimals, decimals);
                both.add({copier.stack(stack)}, values);
            }
        }
    }
    return both;
}

}  // namespace perf_java
