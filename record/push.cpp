#include "record/push.h"

#include <fmt/core.h>

#include "attach/find/jvm.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/status.h"
#include "record/push_ending.h"
#include "record/push_post.h"

namespace perf_java {
namespace {

std::string service_name_of(const Jvm& jvm) {
    std::string_view name = jvm.main_class;
    name.remove_prefix(name.rfind('/') + 1);
    name.remove_suffix(name.ends_with(".jar") ? 4 : 0);
    return name.empty() ? "java" : std::string{name};
}

}  // namespace

Pusher::Pusher(const PushOptions& options)
    : labels_{parse_push_labels(options.labels)},
      options_{options},
      url_{ingest_url(options.url)},
      queue_{url_, options.spool_bytes, options.first_retry, options.overdue_after} {
    if (!options.curl_config.empty()) {
        open_file(options.curl_config);
    }
    try {
        run_program({"curl", "--version"});
    } catch (const Error& error) {
        throw Error{error.what(), "--push needs curl. Install it, as with `apt install curl`."};
    }
    thread_ = std::thread{[this] { send_all(); }};
}

void Pusher::push(const Profile& profile, const Jvm& jvm) {
    if (profile.samples().empty()) {
        return;
    }
    PushLabels labels = labels_;
    labels.insert(
        {{"service_name", service_name_of(jvm)}, {"host", profile.info.host}, {"container", jvm.container}});
    std::unique_lock cutting{requests_mutex_};
    std::vector<PushRequest> requests = requests_.of(profile, std::move(labels));
    cutting.unlock();
    const std::scoped_lock lock{mutex_};
    queue_.add({jvm.pid, profile.info.event}, std::move(requests), monotonic_now());
    changed_.notify_all();
}

bool Pusher::finish(std::chrono::nanoseconds patience) {
    if (thread_.joinable()) {
        const PushEnding ending{.start = monotonic_now(), .patience = patience};
        // A second signal must not end the program before it has said what is lost.
        const StopRequestScope stop_requests;
        std::unique_lock lock{mutex_};
        queue_.hurry(ending.start);
        changed_.notify_all();
        std::optional<std::string> why;
        while (
            !(why = ending.reason_to_give_up(queue_.last_success(), stop_request_times(), monotonic_now())) &&
            !changed_.wait_for(lock, std::chrono::milliseconds{200}, [&] { return queue_.is_empty(); })) {
            const size_t left = queue_.requests_left();
            show_progress(fmt::format("Pushing: {} request{} left. Ctrl-C drops the rest.", left,
                                      left == 1 ? "" : "s"));
        }
        clear_progress();
        must_stop_ = true;
        changed_.notify_all();
        lock.unlock();
        thread_.join();
        queue_.close(why.value_or(""));
    }
    return !queue_.has_dropped();
}

void Pusher::send_all() {
    using namespace std::chrono_literals;
    std::map<PushLane, CurlPost> posts;
    std::unique_lock lock{mutex_};
    while (!must_stop_) {
        for (auto post = posts.begin(); post != posts.end();) {
            if (const std::optional<PushOutcome> outcome = post->second.outcome()) {
                queue_.settle(post->first, *outcome, monotonic_now());
                post = posts.erase(post);
            } else {
                ++post;
            }
        }
        for (const PushLane& lane : queue_.shed_overdue(monotonic_now())) {
            posts.erase(lane);
        }
        while (const std::optional<PushQueue::Turn> turn = queue_.next(monotonic_now())) {
            posts.try_emplace(turn->lane, *turn->request, url_, options_.curl_config);
        }
        if (queue_.is_empty()) {
            changed_.notify_all();
            changed_.wait(lock);
        } else {
            changed_.wait_for(lock, posts.empty() ? 50ms : 10ms);
        }
    }
}

}  // namespace perf_java
