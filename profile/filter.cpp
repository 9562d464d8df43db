#include "profile/filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/calls.h"
#include "profile/doing.h"
#include "profile/pattern.h"
#include "profile/time_range.h"

namespace perf_java {
namespace {

using std::chrono::nanoseconds;

std::vector<Pattern> compile_all(const std::vector<std::string>& expressions, std::string_view flag) {
    std::vector<Pattern> patterns;
    patterns.reserve(expressions.size());
    for (const std::string& expression : expressions) {
        patterns.emplace_back(expression, flag);
    }
    return patterns;
}

std::vector<bool> matching_frames(const Profile& profile, const std::vector<std::string>& expressions,
                                  std::string_view flag, const Spelling& spelling) {
    const std::vector<Pattern> patterns = compile_all(expressions, flag);
    std::vector<bool> frames(profile.frames().size());
    for (FrameId id = 0; id < frames.size(); ++id) {
        // Users copy names from the output, which may be tidy or raw, and have an overload's descriptor.
        const Frame& frame = profile.frames()[id];
        const std::string tidy = spelled_name(profile, frame, {.map = spelling.map});
        const std::string raw =
            spelled_name(profile, frame, {.raw = true, .map = spelling.map})
                .append(profile.text(frame.parts_overloads ? frame.descriptor : empty_text));
        frames[id] = std::ranges::any_of(patterns, [&](const Pattern& pattern) {
            return pattern.matches(tidy) || (raw != tidy && pattern.matches(raw));
        });
    }
    return frames;
}

/// For each stack, whether one of its frames matches.
std::vector<bool> matching_stacks(const Profile& profile, const std::vector<std::string>& expressions,
                                  std::string_view flag, const Spelling& spelling) {
    const std::vector<bool> frames = matching_frames(profile, expressions, flag, spelling);
    std::vector<bool> stacks(profile.stacks().size());
    for (StackId id = 1; id < stacks.size(); ++id) {
        stacks[id] = frames[profile.stacks()[id].frame] || stacks[profile.stacks()[id].parent];
    }
    return stacks;
}

std::vector<bool> matching_threads(const Profile& profile, const std::vector<std::string>& expressions) {
    std::vector<bool> threads(profile.threads().size());
    for (const std::string& expression : expressions) {
        const std::optional<uint64_t> tid = parse_integer<uint64_t>(expression);
        const Pattern pattern{expression, "--thread"};
        for (ThreadId id = 1; id < threads.size(); ++id) {
            const Thread& thread = profile.threads()[id];
            const std::string_view name = profile.text(thread.name);
            const bool has_that_id =
                thread.tid >= 0 && (tid ? !thread.is_virtual && std::cmp_equal(*tid, thread.tid)
                                        : expression == thread_id_text(thread));
            if (has_that_id ||
                (tid ? name == expression
                     : pattern.matches(name) ||
                           (profile.info.jvms.size() > 1 && pattern.matches(thread_label(profile, id))))) {
                threads[id] = true;
            }
        }
    }
    return threads;
}

std::string as_typed(std::string_view flag, const std::vector<std::string>& expressions) {
    return fmt::format("{} '{}'", flag, join(expressions, fmt::format("' {} '", flag)));
}

TimeRange range_in(const Profile& profile, const Filter& filter) {
    if (profile.detail() != Detail::times) {
        throw Error{"--from and --to need the time of each sample, and this input has no times",
                    "Use a perf.data, a .pb.gz of perf-java's, or `perf script` text with the time field."};
    }
    return {filter.from_clock ? std::max(offset_of(*filter.from_clock, profile.info), nanoseconds{})
                              : filter.from,
            filter.to_clock ? offset_of(*filter.to_clock, profile.info) : filter.to};
}

std::string span_on_the_clock(const ProfileInfo& info) {
    return fmt::format("The recording is from {} to {}. For another zone, add it, as in 14:03:07+01:00.",
                       date_text(info.start_since_epoch),
                       time_of_day_text(info.start_since_epoch + info.duration));
}

Profile part_in_range(const Profile& profile, const Filter& filter) {
    const TimeRange range = range_in(profile, filter);
    const bool is_backwards = range.to && *range.to <= range.from.value_or(nanoseconds{});
    Profile part = is_backwards ? Profile{} : within(profile, range);
    if (is_backwards || (part.samples().empty() && !profile.samples().empty())) {
        const ProfileInfo& info = profile.info;
        throw Error{"The range of --from and --to leaves no samples",
                    filter.from_clock || filter.to_clock
                        ? span_on_the_clock(info)
                        : fmt::format("Times count from the start of the recording, which lasts {:.3f} s.",
                                      in_seconds(info.duration))};
    }
    return part;
}

/// The indexes of the samples that the filter keeps, of a profile that has been cut to its range.
std::vector<size_t> kept_samples(const Profile& profile, const Filter& filter,
                                 std::span<const Doing> doings) {
    std::vector<size_t> kept(profile.samples().size());
    std::iota(kept.begin(), kept.end(), 0);
    const auto narrow = [&](const auto& keeps, const std::string& flags, const std::string& fix) {
        const bool is_narrowed = kept.size() < profile.samples().size() || filter.has_range();
        std::erase_if(kept, [&](size_t index) { return !keeps(profile.samples()[index]); });
        if (kept.empty() && !profile.samples().empty()) {
            throw Error{
                fmt::format("{} leaves no samples{}", flags, is_narrowed ? " after the other filters" : ""),
                fix};
        }
    };
    if (!filter.threads.empty()) {
        const std::vector<bool> matches = matching_threads(profile, filter.threads);
        narrow([&](const Sample& sample) { return matches[sample.thread]; },
               as_typed("--thread", filter.threads),
               profile.threads().size() > 1
                   ? "`--view threads` lists the threads."
                   : "This input has no threads. If its stacks start with their names, use --include.");
    }
    if (!filter.include.empty()) {
        const std::vector<bool> matches =
            matching_stacks(profile, filter.include, "--include", filter.spelling);
        narrow([&](const Sample& sample) { return matches[sample.stack]; },
               as_typed("--include", filter.include),
               "`--view hot --limit 0` lists the names. In an expression, write \\$ for a $.");
    }
    if (!filter.exclude.empty()) {
        const std::vector<bool> matches =
            matching_stacks(profile, filter.exclude, "--exclude", filter.spelling);
        narrow([&](const Sample& sample) { return !matches[sample.stack]; },
               as_typed("--exclude", filter.exclude),
               "It drops each stack that has a matching frame. Narrow the expression.");
    }
    if (filter.drops_idle && !kept.empty()) {
        narrow(
            [&](const Sample& sample) { return doings[&sample - profile.samples().data()] != Doing::idle; },
            "--no-idle", "Every thread was idle. Record under load.");
    }
    return kept;
}

size_t metric_index(const Profile& profile, const std::string& name) {
    std::vector<std::string> names;
    for (const Metric& metric : profile.metrics()) {
        if (name.empty() || metric.name == name) {
            return names.size();
        }
        names.push_back(metric.name);
    }
    throw Error{fmt::format("This profile has no metric '{}'", name),
                fmt::format("Give --metric one of {}.", join(names, ", "))};
}

/// For each stack, the one with the frames that a map would show of each inline chain.
std::vector<StackId> as_in_a_map(StackTables tables, Unfold unfold) {
    std::vector<StackId> shown(tables.stacks().size());
    // For each stack, the shown one that ends in the compiled method which holds its leaf.
    std::vector<StackId> holders(shown.size());
    for (StackId id = 1; id < shown.size(); ++id) {
        const auto [parent, frame] = tables.stacks()[id];
        if (tables.frames()[frame].kind != FrameKind::inlined || parent == empty_stack) {
            shown[id] = holders[id] = tables.push(shown[parent], frame);
            continue;
        }
        const StackId holder = holders[id] = holders[parent];
        shown[id] =
            unfold == Unfold::none
                ? holder
                : tables.push(unfold == Unfold::leaf ? tables.stacks()[holder].parent : holder, frame);
    }
    return shown;
}

/// For each stack, the one without the frames that are to be folded. The mark of inlined code goes with the
/// method that holds it, or it would seem to be in that method's caller.
std::vector<StackId> without_folded_frames(const Profile& profile, const std::vector<bool>& is_folded) {
    StackTables tables = profile;
    const bool keeps_leaves = counts_calls(profile);
    std::vector<StackId> rests(tables.stacks().size());
    std::vector<StackId> shown(rests.size());
    for (StackId id = 1; id < shown.size(); ++id) {
        const auto [parent, frame] = tables.stacks()[id];
        if (parent != empty_stack && is_folded[tables.stacks()[parent].frame] &&
            tables.name(frame) == inlined_code_frame_name) {
            rests[id] = rests[parent];
            shown[id] = shown[parent];
            continue;
        }
        rests[id] = is_folded[frame] ? rests[parent] : tables.push(rests[parent], frame);
        shown[id] = keeps_leaves || rests[id] == empty_stack ? tables.push(rests[parent], frame) : rests[id];
    }
    return shown;
}

}  // namespace

void check_filter(const Filter& filter) {
    compile_all(filter.include, "--include");
    compile_all(filter.exclude, "--exclude");
    compile_all(filter.threads, "--thread");
    compile_all(filter.fold, "--fold");
    if (filter.to && *filter.to <= filter.from.value_or(nanoseconds{})) {
        throw UsageError{"--to is not later than --from", "Both count from the start of the recording."};
    }
}

std::optional<Profile> filtered(const Profile& whole, const Filter& filter) {
    const size_t first_metric = metric_index(whole, filter.metric);
    std::optional<Profile> in_range =
        filter.has_range() ? std::optional{part_in_range(whole, filter)} : std::nullopt;
    const Profile& profile = in_range ? *in_range : whole;
    const bool keeps_classes = !filter.fold.empty() && measures_waits(profile);
    const std::vector<Doing> doings =
        filter.drops_idle || keeps_classes ? sample_doings(profile) : std::vector<Doing>{};
    const std::vector<size_t> kept = kept_samples(profile, filter, doings);
    const Unfold unfold =
        filter.spelling.map && !counts_calls(profile) ? filter.spelling.map->unfold : Unfold::all;
    if (kept.size() == profile.samples().size() && first_metric == 0 && unfold == Unfold::all &&
        !filter.group_threads && filter.fold.empty()) {
        return in_range;
    }
    const auto move_to_front = [&](auto& items) {
        std::rotate(items.begin(), items.begin() + first_metric, items.begin() + first_metric + 1);
    };
    std::vector<Metric> metrics = profile.metrics();
    move_to_front(metrics);
    Profile result{metrics, profile.detail(), profile};
    result.info = profile.info;

    const std::vector<StackId> stacks =
        unfold == Unfold::all ? std::vector<StackId>{} : as_in_a_map(profile, unfold);
    const std::vector<StackId> folded =
        filter.fold.empty() ? std::vector<StackId>{}
                            : without_folded_frames(
                                  profile, matching_frames(profile, filter.fold, "--fold", filter.spelling));
    std::vector<ThreadId> threads(profile.threads().size());
    for (ThreadId id = 0; id < threads.size(); ++id) {
        const std::string_view name = profile.text(profile.threads()[id].name);
        const std::string group = filter.group_threads ? thread_group_name(name) : std::string{name};
        const Thread thread = profile.threads()[id];
        threads[id] = group == name ? id
                                    : result.intern(Thread{profile.info.jvms.size() > 1 ? thread.pid : -1, -1,
                                                           result.intern(group), thread.is_virtual});
    }
    std::vector<uint64_t> values;
    for (const size_t index : kept) {
        Sample sample = profile.samples()[index];
        sample.stack = stacks.empty() ? sample.stack : stacks[sample.stack];
        sample.stack = folded.empty() ? sample.stack : folded[sample.stack];
        sample.thread = threads[sample.thread];
        sample.state = keeps_classes ? settled_state(sample.state, doings[index]) : sample.state;
        values.assign(profile.values(index).begin(), profile.values(index).end());
        move_to_front(values);
        result.add(sample, values);
    }
    return result;
}

std::string doubt_about_range(const Filter& filter, const ProfileInfo& info) {
    constexpr std::chrono::minutes slack{1};
    const bool is_early = filter.from_clock && offset_of(*filter.from_clock, info) < -slack;
    const bool is_late = filter.to_clock && offset_of(*filter.to_clock, info) > info.duration + slack;
    return is_early || is_late ? fmt::format("{} the recording, and so cuts nothing off. {}",
                                             is_early ? "--from is well before" : "--to is well after",
                                             span_on_the_clock(info))
                               : "";
}

std::string doubt_about_metric(const Filter& filter, Tracks tracks) {
    for (const Profile& track : tracks) {
        for (size_t index = 0; index < track.metrics().size(); ++index) {
            if (track.metrics()[index].name == filter.metric && overlaps_callees(track, index)) {
                return fmt::format(
                    "{} has a call's time again in each instrumented caller, so its shares and its sums "
                    "along a "
                    "stack mislead. --metric self_time adds up.",
                    filter.metric);
            }
        }
    }
    return {};
}

std::optional<std::vector<Profile>> filtered_tracks(Tracks tracks, const Filter& filter) {
    const auto has_metric = [&](const Profile& track) {
        return std::ranges::count(track.metrics(), filter.metric, &Metric::name) > 0;
    };
    std::vector<std::optional<Profile>> parts;
    std::optional<Error> first_failure;
    for (const Profile& track : tracks) {
        Filter own = filter;
        if (!has_metric(track) && std::ranges::any_of(tracks, has_metric)) {
            own.metric.clear();
        }
        std::optional<Profile>& part = parts.emplace_back();
        if (const std::optional<Error> failure = failure_of([&] { part = filtered(track, own); })) {
            first_failure = first_failure ? first_failure : failure;
            part = track.emptied(track.metrics(), track.detail());
        }
    }
    const bool keeps_order = filter.metric.empty() || has_metric(tracks.front());
    if (keeps_order && std::ranges::none_of(parts, &std::optional<Profile>::has_value)) {
        return std::nullopt;
    }
    std::vector<Profile> result;
    for (size_t index = 0; index < parts.size(); ++index) {
        std::optional<Profile>& part = parts[index];
        result.push_back(part ? std::move(*part) : Profile{tracks[index]});
    }
    const auto kept =
        std::ranges::find_if(result, [](const Profile& track) { return !track.samples().empty(); });
    if (kept == result.end() && first_failure) {
        throw Error{*first_failure};
    }
    for (Profile& track : std::span{result}.first(kept == result.end() ? 0 : result.size())) {
        track.info.start = kept->info.start;
        track.info.start_since_epoch = kept->info.start_since_epoch;
        track.info.duration = kept->info.duration;
        track.info.markers = kept->info.markers;
    }
    std::ranges::stable_partition(result, has_metric);
    return result;
}

}  // namespace perf_java
