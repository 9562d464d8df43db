#include "record/push_queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "os/clock.h"
#include "os/status.h"

namespace perf_java {
namespace {

constexpr const char* unanswered = "the server did not answer";

}  // namespace

size_t PushQueue::Waiting::bytes() const {
    return sizeof(Waiting) + request.query.size() + request.body.size() + request.description.size() +
           request.amount.size();
}

std::string PushQueue::Lane::with_failure(std::string_view why) const {
    const std::string last = is_overdue ? unanswered : failure;
    return last.empty() ? std::string{why} : fmt::format("{}; {}", why, last);
}

void PushQueue::add(const PushLane& lane, std::vector<PushRequest> requests, Time now) {
    ++profiles_;
    const auto is_whole = std::make_shared<bool>(true);
    for (PushRequest& request : requests) {
        Lane& own = lanes_.try_emplace(lane, Lane{.due = now}).first->second;
        const Time expiry = now + request.shelf_life;
        own.bytes += own.requests.emplace_back(std::move(request), expiry, is_whole).bytes();
    }
    make_room();
}

/// The lane that holds most gives way, so a JVM with large profiles pushes out no other's.
void PushQueue::make_room() {
    while (true) {
        size_t bytes = 0;
        size_t waiting = 0;
        for (const auto& [name, lane] : lanes_) {
            bytes += lane.bytes;
            waiting += lane.requests.size() - (lane.is_sending ? 1 : 0);
        }
        if (bytes <= spool_bytes_ || waiting <= 1) {
            return forget_empty_lanes();
        }
        auto& [name, lane] =
            *std::ranges::max_element(lanes_, {}, [](const auto& one) { return one.second.bytes; });
        drop_oldest(name, lane, lane.with_failure("the spool is full"));
    }
}

void PushQueue::drop_expired(Time now) {
    for (auto& [name, lane] : lanes_) {
        while (!lane.is_sending && !lane.requests.empty() && lane.requests.front().expiry <= now) {
            drop_oldest(name, lane, lane.with_failure("it is an hour old, and the server would refuse it"));
        }
    }
    forget_empty_lanes();
}

std::optional<PushQueue::Turn> PushQueue::next(Time now) {
    drop_expired(now);
    struct Requests {
        size_t open = 0;
        size_t in_slots = 0;
    };
    std::map<pid_t, Requests> of_jvm;
    size_t sending = 0;
    size_t retrying = 0;
    size_t retrying_hung = 0;
    for (const auto& [name, lane] : lanes_) {
        if (lane.is_sending) {
            ++of_jvm[name.pid].open;
        }
        if (lane.is_sending && !lane.is_overdue) {
            ++of_jvm[name.pid].in_slots;
            ++sending;
            retrying += lane.failures > 0 ? 1 : 0;
            retrying_hung += lane.has_hung ? 1 : 0;
        }
    }
    const bool may_retry = retrying < max_sending / 2 && now >= next_retry_;
    decltype(lanes_)::pointer chosen = nullptr;
    std::pair<size_t, Time> chosen_rank;
    for (auto& one : lanes_) {
        const auto& [name, lane] = one;
        const auto found = of_jvm.find(name.pid);
        const Requests own = found == of_jvm.end() ? Requests{} : found->second;
        // A JVM that still waits for an answer goes after those that do not.
        const std::pair rank{own.open, lane.due};
        if (!lane.is_sending && lane.due <= now && (lane.failures == 0 || may_retry) &&
            (!lane.has_hung || retrying_hung < max_sending / 4) && own.in_slots < max_sending / 2 &&
            (chosen == nullptr || rank < chosen_rank)) {
            chosen = &one;
            chosen_rank = rank;
        }
    }
    if (chosen == nullptr || sending == max_sending) {
        return std::nullopt;
    }
    Lane& lane = chosen->second;
    if (lane.failures > 0) {
        // In a quarter of a second, the server's default rate makes room for a whole part.
        next_retry_ = now + first_retry_ / 4;
    }
    lane.is_sending = true;
    lane.sent = now;
    lane.bytes -= lane.requests.front().bytes();
    return Turn{chosen->first, &lane.requests.front().request};
}

void PushQueue::settle(const PushLane& lane, const PushOutcome& outcome, Time now) {
    Lane& own = lanes_.at(lane);
    Waiting& sent = own.requests.front();
    own.is_sending = false;
    own.has_hung = std::exchange(own.is_overdue, false) && !outcome.failure.empty();
    own.failure = outcome.failure;
    own.due = now;
    if (outcome.failure.empty()) {
        own.requests.pop_front();
        own.failures = 0;
        next_retry_ = now;
        last_success_ = now;
        // The parts of a large profile meet the rate limit again and again, which is one piece of news.
        if (!reported_.empty() && own.requests.empty() && std::ranges::all_of(lanes_, [](const auto& one) {
                return one.second.failures == 0 && !one.second.is_overdue;
            })) {
            reported_.clear();
            print_note(fmt::format("Pushing to {} works again", url_));
        }
        return forget_empty_lanes();
    }
    own.bytes += sent.bytes();
    if (outcome.max_tries != 0 && ++sent.tries >= outcome.max_tries) {
        // The next request starts afresh, since this one may have been the trouble.
        own.failures = std::min(own.failures, 1);
        drop_oldest(
            lane, own,
            sent.tries == 1 ? outcome.failure : fmt::format("{}, in {} tries", outcome.failure, sent.tries));
    } else {
        own.due += std::min<Time>(first_retry_ * (1 << std::min(own.failures++, 20)), longest_pause_);
        if (reported_.insert(outcome.failure).second) {
            print_warning(fmt::format("Cannot push to {}: {}. Trying again.", url_, outcome.failure));
        }
    }
    make_room();
}

std::vector<PushLane> PushQueue::shed_overdue(Time now) {
    std::multimap<Time, const PushLane*> overdue;
    for (auto& [name, lane] : lanes_) {
        if (lane.is_sending && now - lane.sent >= overdue_after_) {
            if (!std::exchange(lane.is_overdue, true) && reported_.insert(unanswered).second) {
                print_warning(fmt::format("Cannot push to {}: {} in {:g} s. Still waiting.", url_, unanswered,
                                          in_seconds(overdue_after_)));
            }
            overdue.emplace(lane.sent, &name);
        }
    }
    // The oldest keep all their time, so that a server that is slow for everyone gets something. The newest
    // stay too, so that one slow request gets through among many that hang.
    std::vector<PushLane> shed;
    while (overdue.size() > max_overdue) {
        shed.push_back(*overdue.extract(std::next(overdue.begin(), max_sending)).mapped());
    }
    for (const PushLane& name : shed) {
        settle(name, {unanswered}, now);
    }
    return shed;
}

void PushQueue::hurry(Time now) {
    longest_pause_ = std::min(longest_pause_, 4 * first_retry_);
    for (auto& [name, lane] : lanes_) {
        lane.due = std::min(lane.due, now);
        lane.failures = std::min(lane.failures, 1);
    }
}

void PushQueue::close(std::string_view why) {
    for (auto& [name, lane] : lanes_) {
        if (std::exchange(lane.is_sending, false)) {
            lane.bytes += lane.requests.front().bytes();
        }
        while (!lane.requests.empty()) {
            drop_oldest(name, lane, lane.with_failure(why));
        }
    }
    lanes_.clear();
    if (has_dropped()) {
        print_warning(
            fmt::format("Pushed {} of {} profiles to {}", profiles_ - dropped_profiles_, profiles_, url_));
    }
}

size_t PushQueue::requests_left() const {
    size_t count = 0;
    for (const auto& [name, lane] : lanes_) {
        count += lane.requests.size();
    }
    return count;
}

void PushQueue::drop_oldest(const PushLane& name, Lane& lane, std::string_view why) {
    const auto oldest = std::next(lane.requests.begin(), lane.is_sending ? 1 : 0);
    dropped_profiles_ += std::exchange(*oldest->is_whole, false) ? 1 : 0;
    print_warning(fmt::format("Dropped {} without pushing it: {}. It had {} in JVM {}.",
                              oldest->request.description, why, oldest->request.amount, name.pid));
    lane.bytes -= oldest->bytes();
    lane.requests.erase(oldest);
}

void PushQueue::forget_empty_lanes() {
    std::erase_if(lanes_, [](const auto& one) { return one.second.requests.empty(); });
}

}  // namespace perf_java
