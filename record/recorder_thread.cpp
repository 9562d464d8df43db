#include "record/recorder_thread.h"

#include <fmt/core.h>

namespace perf_java {
namespace {

/// What is left of a recorder that has ended while the others go on.
class EndedRecorder final : public Recorder {
public:
    /// `failure` is what its last pump threw.
    EndedRecorder(Recorder& ended, const std::optional<Error>& failure) : early_end_{failure} {
        const std::optional<Error> at_finish = failure_of([&] { rest_ = ended.finish(); });
        early_end_ = failure ? failure : at_finish ? at_finish : ended.early_end();
        if (failure || at_finish) {
            rest_.info.warn(fmt::format("{}: {}", cut_short_warning, early_end_->what()));
        }
    }

    bool pump() override { return false; }
    const Profile& profile() override { return rest_; }
    Profile snapshot() override { return rest_; }
    Profile take() override {
        Profile none{rest_.metrics(), rest_.detail()};
        none.info = {.event = rest_.info.event, .frequency_hz = rest_.info.frequency_hz};
        return std::exchange(rest_, std::move(none));
    }
    Profile finish() override { return take(); }
    std::optional<Error> early_end() const override { return early_end_; }

private:
    Profile rest_;
    std::optional<Error> early_end_;
};

}  // namespace

RecorderThread::RecorderThread(const std::function<std::unique_ptr<Recorder>()>& start,
                               std::function<void()> on_end)
    : on_end_{std::move(on_end)} {
    std::promise<void> promise;
    std::future<void> started = promise.get_future();
    thread_ = std::thread{[&start, this, promise = std::move(promise)]() mutable {
        std::unique_ptr<Recorder> recorder;
        try {
            recorder = start();
        } catch (const std::exception&) {
            return promise.set_exception(std::current_exception());
        }
        promise.set_value();
        serve(std::move(recorder));
    }};
    try {
        started.get();
    } catch (const std::exception&) {
        thread_.join();
        throw;
    }
}

RecorderThread::~RecorderThread() {
    {
        const std::scoped_lock lock{mutex_};
        must_stop_ = true;
    }
    changed_.notify_one();
    thread_.join();
}

std::future<void> RecorderThread::ask(std::function<void(Recorder&)> work) {
    const std::scoped_lock lock{mutex_};
    changed_.notify_one();
    return requests_.emplace_back(std::move(work)).get_future();
}

std::future<void> RecorderThread::ask_last(std::function<void(Recorder&)> work) {
    return ask([this, work = std::move(work)](Recorder& recorder) {
        is_pumping_ = false;
        work(recorder);
    });
}

void RecorderThread::serve(std::unique_ptr<Recorder> recorder) {
    for (;;) {
        std::unique_lock lock{mutex_};
        changed_.wait(lock, [&] { return is_pumping_ || must_stop_ || !requests_.empty(); });
        if (must_stop_) {
            return;
        }
        auto requests = std::exchange(requests_, {});
        lock.unlock();
        for (auto& request : requests) {
            request(*recorder);
        }
        if (!is_pumping_) {
            continue;
        }
        std::optional<Error> failure;
        try {
            is_pumping_ = recorder->pump();
            profile_bytes_ = recorder->profile_bytes();
        } catch (const std::exception& thrown) {
            failure = as_error(thrown);
            is_pumping_ = false;
        }
        if (!is_pumping_) {
            recorder = std::make_unique<EndedRecorder>(*recorder, failure);
            on_end_();
        }
    }
}

}  // namespace perf_java
