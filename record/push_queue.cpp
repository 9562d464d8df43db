#include "record/push_queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "os/status.h"

namespace perf_java {

size_t PushQueue::Waiting::bytes() const {
    return sizeof(Waiting) + request.query.size() + request.body.size() + request.description.size() +
           request.amount.size();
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
        drop_oldest(name, lane, "the spool is full");
    }
}

void PushQueue::drop_expired(Time now) {
    for (auto& [name, lane] : lanes_) {
        while (!lane.is_sending && !lane.requests.empty() && lane.requests.front().expiry <= now) {
            drop_oldest(name, lane, "it is an hour old, and the server would refuse it");
        }
    }
    forget_empty_lanes();
}

std::optional<PushQueue::Turn> PushQueue::next(Time now) {
    drop_expired(now);
    std::vector<pid_t> sending;
    size_t retrying = 0;
    for (const auto& [name, lane] : lanes_) {
        if (lane.is_sending) {
            sending.push_back(name.pid);
            retrying += lane.failures > 0 ? 1 : 0;
        }
    }
    const bool may_retry = retrying < max_sending / 2 && now >= next_retry_;
    decltype(lanes_)::pointer chosen = nullptr;
    for (auto& one : lanes_) {
        const auto& [name, lane] = one;
        if (!lane.is_sending && lane.due <= now && (lane.failures == 0 || may_retry) &&
            std::cmp_less(std::ranges::count(sending, name.pid), max_sending / 2) &&
            (chosen == nullptr || lane.due < chosen->second.due)) {
            chosen = &one;
        }
    }
    if (chosen == nullptr || sending.size() == max_sending) {
        return std::nullopt;
    }
    Lane& lane = chosen->second;
    if (lane.failures > 0) {
        // In a quarter of a second, the server's default rate makes room for a whole part.
        next_retry_ = now + first_retry_ / 4;
    }
    lane.is_sending = true;
    lane.bytes -= lane.requests.front().bytes();
    return Turn{chosen->first, &lane.requests.front().request};
}

void PushQueue::settle(const PushLane& lane, const PushOutcome& outcome, Time now) {
    Lane& own = lanes_.at(lane);
    Waiting& sent = own.requests.front();
    own.is_sending = false;
    own.due = now;
    if (outcome.failure.empty()) {
        own.requests.pop_front();
        own.failures = 0;
        next_retry_ = now;
        // The parts of a large profile meet the rate limit again and again, which is one piece of news.
        if (!reported_.empty() && own.requests.empty() &&
            std::ranges::all_of(lanes_, [](const auto& one) { return one.second.failures == 0; })) {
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
        own.due +=
            std::min<Time>(first_retry_ * (1 << std::min(own.failures++, 20)), std::chrono::minutes{1});
        if (reported_.insert(outcome.failure).second) {
            print_warning(fmt::format("Cannot push to {}: {}. Trying again.", url_, outcome.failure));
        }
    }
    make_room();
}

void PushQueue::hurry(Time now) {
    for (auto& [name, lane] : lanes_) {
        lane.due = std::min(lane.due, now);
        lane.failures = std::min(lane.failures, 1);
    }
}

void PushQueue::close() {
    for (auto& [name, lane] : lanes_) {
        if (std::exchange(lane.is_sending, false)) {
            lane.bytes += lane.requests.front().bytes();
        }
        while (!lane.requests.empty()) {
            drop_oldest(name, lane, "the recording has ended");
        }
    }
    lanes_.clear();
    if (has_dropped()) {
        print_warning(
            fmt::format("Pushed {} of {} profiles to {}", profiles_ - dropped_profiles_, profiles_, url_));
    }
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
