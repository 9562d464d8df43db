// A track of waits has several of JFR's types in one, and its counts or its frames tell which a sample is.
#include <fmt/core.h>

#include <algorithm>

#include "formats/jfr/write_counterparts.h"
#include "os/text.h"

namespace perf_java::jfr::writer {
namespace {

/// The metric that counts the waits of a type.
struct WaitKind {
    std::string_view metric;
    TypeId type;
};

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
/// `type_of` takes a sample's index, and may give nothing.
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
        const std::optional<TypeId> type = type_of(index);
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
        events.notes.push_back(
            fmt::format("Other tools will not show {} samples of {}, which begin before the range.",
                        with_commas(left_out), track.info.event));
    }
}

void write_waits_by_kind(const Profile& track, EventSink& events, std::initializer_list<WaitKind> kinds) {
    write_waits(track, events, [&](size_t index) {
        std::optional<TypeId> type;
        uint64_t most = 0;
        for (const WaitKind& kind : kinds) {
            const auto metric = std::ranges::find(track.metrics(), kind.metric, &Metric::name);
            const size_t column = metric - track.metrics().begin();
            if (metric != track.metrics().end() && track.values(index)[column] > most) {
                most = track.values(index)[column];
                type = kind.type;
            }
        }
        return type;
    });
}

}  // namespace

void write_lock_waits(const Profile& track, EventSink& events) {
    write_waits(track, events, [&](size_t index) {
        const StackId stack = track.samples()[index].stack;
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
    write_waits_by_kind(track, events,
                        {{"parks", thread_park}, {"object_waits", monitor_wait}, {"sleeps", thread_sleep}});
}

void write_socket_waits(const Profile& track, EventSink& events) {
    write_waits_by_kind(track, events, {{"reads", socket_read}, {"writes", socket_write}});
}

void write_file_waits(const Profile& track, EventSink& events) {
    write_waits_by_kind(track, events,
                        {{"reads", file_read}, {"writes", file_write}, {"forces", file_force}});
}

void write_pinned_waits(const Profile& track, EventSink& events) {
    write_waits(track, events, [](size_t) { return virtual_thread_pinned; });
}

}  // namespace perf_java::jfr::writer
