#include "profile/filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/pattern.h"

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

/// For each stack, whether one of its frames matches.
std::vector<bool> matching_stacks(const Profile& profile, const std::vector<std::string>& expressions,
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

/// The indexes of the samples that the filter keeps.
std::vector<size_t> kept_samples(const Profile& profile, const Filter& filter) {
    std::vector<size_t> kept(profile.samples().size());
    std::iota(kept.begin(), kept.end(), 0);
    const auto narrow = [&](const auto& keeps, const std::string& flags, const std::string& fix) {
        const bool is_narrowed = kept.size() < profile.samples().size();
        std::erase_if(kept, [&](size_t index) { return !keeps(profile.samples()[index]); });
        if (kept.empty()) {
            throw Error{
                fmt::format("{} leaves no samples{}", flags, is_narrowed ? " after the other filters" : ""),
                fix};
        }
    };
    if (filter.from || filter.to) {
        if (profile.detail() != Detail::times) {
            throw Error{
                "--from and --to need the time of each sample, and this input has no times",
                "Use a perf.data, a .pb.gz of perf-java's, or `perf script` text with the time field."};
        }
        narrow(
            [&](const Sample& sample) {
                const nanoseconds time = sample.time - profile.info.start;
                return (!filter.from || time + std::max(sample.length, nanoseconds{1}) > *filter.from) &&
                       (!filter.to || time < *filter.to);
            },
            "The range of --from and --to",
            fmt::format("Times count from the start of the recording, which lasts {:.3f} s.",
                        in_seconds(profile.info.duration)));
    }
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

/// Adds the part of a sample between two offsets from its own time. Only a wait has parts: its nanoseconds
/// are shared out, and what is only counted goes with its start.
void add_part(Profile& profile, const Sample& sample, std::span<const uint64_t> values, nanoseconds from,
              nanoseconds to) {
    const nanoseconds start = std::max(from, nanoseconds{});
    const nanoseconds end = std::min(to, sample.length);
    if (end - start == sample.length) {
        profile.add(sample, values);
        return;
    }
    std::vector<uint64_t> shares(values.size());
    for (size_t metric = 0; metric < values.size(); ++metric) {
        const auto up_to = [&](nanoseconds part) {
            return __uint128_t{values[metric]} * part.count() / sample.length.count();
        };
        const uint64_t counted = start.count() == 0 ? values[metric] : 0;
        shares[metric] =
            profile.metrics()[metric].unit == "nanoseconds" ? up_to(end) - up_to(start) : counted;
    }
    profile.add({sample.stack, sample.thread, sample.time + start, end - start}, shares);
}

/// The info of the part of the recording that the range keeps.
ProfileInfo narrowed_info(ProfileInfo info, const Filter& filter) {
    if (!filter.from && !filter.to) {
        return info;
    }
    const nanoseconds from = filter.from.value_or(nanoseconds{});
    const nanoseconds to = std::min(filter.to.value_or(info.duration), info.duration);
    info.start += from;
    info.start_since_epoch += info.start_since_epoch.count() == 0 ? nanoseconds{} : from;
    info.duration = std::max(to - from, nanoseconds{});
    std::erase_if(info.markers, [&](const Marker& marker) {
        return marker.start + marker.length < info.start || marker.start > info.start + info.duration;
    });
    return info;
}

}  // namespace

void check_filter(const Filter& filter) {
    compile_all(filter.include, "--include");
    compile_all(filter.exclude, "--exclude");
    compile_all(filter.threads, "--thread");
    if (filter.to && *filter.to <= filter.from.value_or(nanoseconds{})) {
        throw UsageError{"--to is not later than --from", "Both count from the start of the recording."};
    }
}

std::optional<Profile> filtered(const Profile& profile, const Filter& filter) {
    const size_t first_metric = metric_index(profile, filter.metric);
    const std::vector<size_t> kept = kept_samples(profile, filter);
    const Unfold unfold = filter.spelling.map ? filter.spelling.map->unfold : Unfold::all;
    if (kept.size() == profile.samples().size() && first_metric == 0 && unfold == Unfold::all &&
        !filter.group_threads && !filter.from && !filter.to) {
        return std::nullopt;
    }
    const auto move_to_front = [&](auto& items) {
        std::rotate(items.begin(), items.begin() + first_metric, items.begin() + first_metric + 1);
    };
    std::vector<Metric> metrics = profile.metrics();
    move_to_front(metrics);
    Profile result{metrics, profile.detail(), profile};
    result.info = narrowed_info(profile.info, filter);

    const std::vector<StackId> stacks =
        unfold == Unfold::all ? std::vector<StackId>{} : as_in_a_map(profile, unfold);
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
        sample.thread = threads[sample.thread];
        values.assign(profile.values(index).begin(), profile.values(index).end());
        move_to_front(values);
        const nanoseconds time = sample.time - profile.info.start;
        add_part(result, sample, values, filter.from.value_or(time) - time,
                 filter.to ? *filter.to - time : sample.length);
    }
    return result;
}

Profile with_waits_in_pieces(const Profile& profile) {
    constexpr int most_pieces = 200;
    Profile pieces = profile.emptied(profile.metrics(), profile.detail());
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        const nanoseconds step = std::max(timeline_resolution, sample.length / most_pieces + nanoseconds{1});
        nanoseconds from{};
        do {
            const nanoseconds to = from + std::min(step, sample.length - from);
            add_part(pieces, sample, profile.values(index), from, to);
            from = to;
        } while (from < sample.length);
    }
    return pieces;
}

}  // namespace perf_java
