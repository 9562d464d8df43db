#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "record/recorder.h"

namespace perf_java {

/// Runs one Recorder on a thread of its own, from its start to its destruction.
class RecorderThread {
public:
    /// Returns once `start` has, and throws what it throws. `on_end` is called on the thread once the
    /// recorder has ended by itself.
    RecorderThread(const std::function<std::unique_ptr<Recorder>()>& start, std::function<void()> on_end);
    RecorderThread(const RecorderThread&) = delete;
    RecorderThread& operator=(const RecorderThread&) = delete;
    ~RecorderThread();

    /// Has the thread do that between two pumps. Once the real recorder has ended, `work` gets one that holds
    /// its last samples.
    std::future<void> ask(std::function<void(Recorder&)> work);
    /// The same for work that finishes the recorder, which is not pumped after it.
    std::future<void> ask_last(std::function<void(Recorder&)> work);
    /// As of the recorder's last step. It does not wait for the next.
    uint64_t profile_bytes() const { return profile_bytes_; }

private:
    void serve(std::unique_ptr<Recorder> recorder);

    std::function<void()> on_end_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::packaged_task<void(Recorder&)>> requests_;
    bool must_stop_ = false;
    /// Only the thread uses it.
    bool is_pumping_ = true;
    std::atomic<uint64_t> profile_bytes_ = 0;
    std::thread thread_;
};

}  // namespace perf_java
