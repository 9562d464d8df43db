#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "os/child.h"
#include "os/clock.h"
#include "record/samplers/perf/perf_output_file.h"
#include "stacks/sample_source.h"

namespace perf_java {

/// A running `perf record` that writes to a pipe, and dies with the thread that started it.
///
/// perf empties the kernel's buffers only when they are half full, which for an idle target is never. So a
/// thread here pings it on its control channel, and it empties them between any two answers. The same thread
/// keeps the pipe drained while the owner is busy.
class PerfProcess {
public:
    /// `arguments` follow `perf record`. With `uses_file`, `read` gives records alone, and the rest of perf's
    /// file layout is in `file`.
    PerfProcess(const std::vector<std::string>& arguments, bool uses_file);
    ~PerfProcess();

    /// Waits until perf samples, and gives that time. Nothing if perf ended first.
    std::optional<std::chrono::nanoseconds> wait_for_start();

    /// Samples then come within milliseconds while the target is busy, and not within a tenth of a second.
    void hurry(bool is_wanted) {
        last_output_ = monotonic_now();
        is_hurried_ = is_wanted;
    }

    using Progress = SampleSource::Progress;
    /// Waits up to `timeout` for news, and hands what has arrived to `consume`.
    Progress read(std::chrono::nanoseconds timeout, const std::function<void(std::string_view)>& consume);

    /// Asks perf to end. `read` then gives the rest.
    void stop();

    /// Waits for perf's end. Its exit status, which is 0 after `stop`.
    int status();
    const Fd* file() const { return file_ ? &file_->file() : nullptr; }
    /// What perf printed.
    std::string messages() const { return memory_file_content(messages_); }

private:
    struct Chunk {
        std::unique_ptr<char[]> bytes;
        size_t size = 0;
    };

    void keep_drained();
    /// False at the end of perf's output.
    bool take_output();

    Pipe output_ = make_pipe();
    Pipe commands_ = make_pipe();
    Pipe answers_ = make_pipe();
    Fd messages_ = memory_file();
    std::optional<PerfOutputFile> file_;
    std::optional<Child> child_;

    std::atomic<bool> is_hurried_ = false;
    std::atomic<std::chrono::nanoseconds> last_output_{};
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Chunk> full_;
    std::vector<Chunk> spare_;
    Chunk filling_;
    Progress progress_;
    std::optional<std::chrono::nanoseconds> start_;
    bool has_news_ = false;
    bool is_abandoned_ = false;
    std::thread reader_;
};

}  // namespace perf_java
