// A track of waits has several of JFR's types in one, and the innermost frames tell which a sample is.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "formats/jfr/write_counterparts.h"
#include "os/text.h"

namespace perf_java::jfr::writer {
namespace {

/// A word in lower case, and the type of a wait in a method that has it in its name.
struct WaitClue {
    std::string_view word;
    TypeId type;
};

std::optional<TypeId> type_by_method(const Profile& track, StackId stack, std::span<const WaitClue> clues,
                                     int depth) {
    for (; depth > 0 && stack != empty_stack; --depth, stack = track.stacks()[stack].parent) {
        std::string_view name = track.name(track.stacks()[stack].frame);
        name = name.substr(0, name.find('('));
        std::string method{name.substr(name.find_last_of(".:") + 1)};
        std::ranges::transform(method, method.begin(), [](unsigned char c) { return std::tolower(c); });
        for (const WaitClue& clue : clues) {
            if (contains(method, clue.word)) {
                return clue.type;
            }
        }
    }
    return std::nullopt;
}

/// What is known of a wait. The fields for which a track has nothing are null, 0 or N/A.
struct WaitEvent {
    TypeId type;
    uint64_t start = 0;
    uint64_t thread = none;
    uint64_t stack = none;
    uint64_t its_class = none;
};

void add_waits(const WaitEvent& wait, uint64_t copies, uint64_t duration, uint64_t bytes, EventSink& events) {
    const auto add = [&](const auto&... more) {
        events.add_copies(copies, wait.type, wait.start, duration, wait.thread, wait.stack, more...);
    };
    constexpr uint64_t address = 0;
    constexpr uint64_t port = 0;
    switch (wait.type) {
        case monitor_enter:
            return add(wait.its_class, none, address);
        case monitor_wait:
            return add(wait.its_class, none, unknown_long, false, address);
        case thread_park:
            return add(wait.its_class, unknown_long, unknown_long, address);
        case thread_sleep:
            return add(unknown_long);
        case socket_read:
            return add(none, none, port, unknown_long, bytes, false);
        case socket_write:
            return add(none, none, port, bytes);
        case file_read:
            return add(none, bytes, false);
        case file_write:
            return add(none, bytes);
        case file_force:
            return add(none, false);
        default:
            return add(none, none, none);
    }
}

/// A sample that stands for several waits becomes as many events, with equal parts of its time and its bytes.
/// `type_of` takes a stack, and may give nothing.
template <typename TypeOf>
void write_waits(const Profile& track, EventSink& events, const TypeOf& type_of) {
    const std::optional<size_t> time = metric_in(track, "nanoseconds");
    const std::optional<size_t> bytes = metric_in(track, "bytes");
    const std::optional<size_t> count = metric_in(track, "events");
    const uint64_t all_waits = time && count ? track.total(*count) : 0;
    const bool are_too_many = all_waits > track.samples().size() + max_copied_waits;
    if (are_too_many) {
        events.notes.push_back(
            fmt::format("{} has {} waits, too many for a JFR event each. Other tools show the right sums of "
                        "time, in fewer "
                        "and longer waits.",
                        track.info.event, with_commas(all_waits)));
    }
    uint64_t left_out = 0;
    for (size_t index = 0; time && index < track.samples().size(); ++index) {
        const Sample& sample = track.samples()[index];
        const std::optional<TypeId> type = type_of(sample.stack);
        if (!type) {
            ++left_out;
            continue;
        }
        const uint64_t stack = events.pools.stack(events.pools.above_class(sample.stack));
        const WaitEvent wait{*type, events.clock.at(track, sample), events.pools.thread(sample.thread), stack,
                             events.pools.leaf_class(sample.stack)};
        const uint64_t waits =
            count && !are_too_many ? std::max<uint64_t>(track.values(index)[*count], 1) : 1;
        const uint64_t duration = track.values(index)[*time];
        const uint64_t size = bytes ? track.values(index)[*bytes] : 0;
        add_waits(wait, waits - 1, duration / waits, size / waits, events);
        add_waits(wait, 1, duration / waits + duration % waits, size / waits + size % waits, events);
    }
    if (left_out > 0 && !events.types().empty()) {
        events.notes.push_back(fmt::format(
            "Other tools will not show {} samples of {}, whose stacks do not say which JFR event they are.",
            with_commas(left_out), track.info.event));
    }
}

void write_waits_by_method(const Profile& track, EventSink& events, std::span<const WaitClue> clues) {
    // The JDK's own code for an event may lie under the method.
    constexpr int depth = 3;
    write_waits(track, events, [&](StackId stack) { return type_by_method(track, stack, clues, depth); });
}

}  // namespace

void write_lock_waits(const Profile& track, EventSink& events) {
    write_waits(track, events, [&](StackId stack) {
        const auto leaf_of = [&](StackId id) {
            return id == empty_stack ? "" : track.name(track.stacks()[id].frame);
        };
        const StackId callers = events.pools.above_class(stack);
        const bool parks = contains(leaf_of(callers), "Unsafe.park") ||
                           contains(leaf_of(callers), "LockSupport.park") ||
                           leaf_of(stack).starts_with("java.util.concurrent.locks.");
        return parks ? thread_park : monitor_enter;
    });
}

void write_other_waits(const Profile& track, EventSink& events) {
    constexpr WaitClue clues[] = {{"park", thread_park}, {"sleep", thread_sleep}, {"wait", monitor_wait}};
    write_waits_by_method(track, events, clues);
}

void write_socket_waits(const Profile& track, EventSink& events) {
    constexpr WaitClue clues[] = {{"write", socket_write}, {"read", socket_read}};
    write_waits_by_method(track, events, clues);
}

void write_file_waits(const Profile& track, EventSink& events) {
    constexpr WaitClue clues[] = {{"force", file_force}, {"write", file_write}, {"read", file_read}};
    write_waits_by_method(track, events, clues);
}

void write_pinned_waits(const Profile& track, EventSink& events) {
    write_waits(track, events, [](StackId) { return virtual_thread_pinned; });
}

}  // namespace perf_java::jfr::writer
