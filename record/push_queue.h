#pragma once

#include <sys/types.h>

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "record/push_request.h"

namespace perf_java {

/// One event of one JVM.
struct PushLane {
    pid_t pid = 0;
    std::string event;

    auto operator<=>(const PushLane&) const = default;
};

struct PushOutcome {
    /// Empty on success. Only our own words: curl's and the server's could repeat a credential.
    std::string failure;
    /// How many failures of this kind one request gets. 0 if they say nothing about the request, which is
    /// then tried for as long as the server would take it.
    int max_tries = 0;
};

/// Decides which request is sent when, and which is given up. It warns of failures and of each that it drops.
///
/// A lane sends its requests in order, one at a time, and pauses for itself after a failure. Lanes take
/// turns at `max_sending` slots. Those that are failing get half of the slots at most, as does one JVM, so
/// neither holds up the rest. Their retries share one pace, so that a thousand lanes press a server that is
/// down no harder than a few.
///
/// A request that has no answer after `overdue_after` is overdue. It stays open but leaves its slot, since a
/// few that hang would otherwise hold all slots until curl gives up. Lanes that fail in this way get a
/// quarter of the slots, which leaves some for a lane that has merely met the rate limit.
///
/// It does no sending, has no lock and reads no clock.
class PushQueue {
public:
    using Time = std::chrono::nanoseconds;
    static constexpr size_t max_sending = 8;
    static constexpr size_t max_overdue = 24;

    /// `url` is for messages.
    PushQueue(std::string url, size_t spool_bytes, Time first_retry, Time overdue_after)
        : url_{std::move(url)},
          spool_bytes_{spool_bytes},
          first_retry_{first_retry},
          overdue_after_{overdue_after} {}

    /// The parts of one profile.
    void add(const PushLane& lane, std::vector<PushRequest> requests, Time now);

    struct Turn {
        PushLane lane;
        /// Valid until `settle`.
        const PushRequest* request;
    };
    /// What may be sent now, if anything. Each turn must be settled.
    std::optional<Turn> next(Time now);
    void settle(const PushLane& lane, const PushOutcome& outcome, Time now);
    /// Frees the slots of requests that have become overdue. Gives the lanes of those past `max_overdue`:
    /// they are settled as failed, and the caller must break them off.
    std::vector<PushLane> shed_overdue(Time now);

    /// Cuts the pauses short, and keeps later ones short enough for a `PushEnding` to see the next try.
    void hurry(Time now);
    /// Drops all that is left, even what is being sent, and sums up if anything was ever dropped.
    void close(std::string_view why);

    bool is_empty() const { return lanes_.empty(); }
    /// Those that wait or are being sent.
    size_t requests_left() const;
    Time last_success() const { return last_success_; }
    bool has_dropped() const { return dropped_profiles_ > 0; }

private:
    struct Waiting {
        PushRequest request;
        Time expiry{};
        /// Shared by the parts of a profile.
        std::shared_ptr<bool> is_whole;
        int tries = 0;

        size_t bytes() const;
    };
    struct Lane {
        std::list<Waiting> requests;
        /// Of those that are not being sent.
        size_t bytes = 0;
        /// The first request is.
        bool is_sending = false;
        /// When that began, and whether it has left its slot.
        Time sent{};
        bool is_overdue = false;
        /// The last try was overdue, and then failed.
        bool has_hung = false;
        /// Of the last try.
        std::string failure;
        /// Since its last success. While there are any, the lane is failing.
        int failures = 0;
        Time due{};

        /// `why` a request is dropped, and what has kept it from the server.
        std::string with_failure(std::string_view why) const;
    };

    void make_room();
    void drop_expired(Time now);
    /// The oldest request that is not being sent.
    void drop_oldest(const PushLane& name, Lane& lane, std::string_view why);
    void forget_empty_lanes();

    const std::string url_;
    const size_t spool_bytes_;
    const Time first_retry_;
    const Time overdue_after_;

    std::map<PushLane, Lane> lanes_;
    Time next_retry_{};
    Time last_success_{};
    Time longest_pause_ = std::chrono::minutes{1};
    size_t profiles_ = 0;
    size_t dropped_profiles_ = 0;
    /// The failures that have been reported since all was last well.
    std::set<std::string> reported_;
};

}  // namespace perf_java
