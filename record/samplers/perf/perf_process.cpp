#include "record/samplers/perf/perf_process.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "os/error.h"
#include "os/process_status.h"
#include "record/samplers/perf/perf_program.h"

namespace perf_java {
namespace {

constexpr size_t perf_chunk_bytes = 1 << 20;
/// Past this, perf waits for us, and the kernel counts the samples that it drops.
constexpr size_t most_waiting_chunks = 256;
constexpr size_t most_spare_chunks = 8;

}  // namespace

PerfProcess::PerfProcess(const std::vector<std::string>& arguments, bool uses_file) {
    std::vector<std::string> command{perf_program(), "record", "--control", "fd:3,4", "-o", "-"};
    if (uses_file) {
        file_.emplace();
        command.back() = "/proc/self/fd/5";
        command.emplace_back("--no-buildid");
    }
    command.insert(command.end(), arguments.begin(), arguments.end());
    fcntl(output_.read_end.get(), F_SETPIPE_SZ, perf_chunk_bytes);
    fcntl(output_.read_end.get(), F_SETFL, O_NONBLOCK);
    const Fd nothing = open_file("/dev/null");
    child_.emplace(command, ChildOptions{.fds = {{0, nothing.get()},
                                                 {1, output_.write_end.get()},
                                                 {2, messages_.get()},
                                                 {3, commands_.read_end.get()},
                                                 {4, answers_.write_end.get()},
                                                 {5, (file_ ? file_->file() : nothing).get()}},
                                         .environment = {"LC_ALL=C"},
                                         .own_process_group = true});
    // Gaining capabilities cancels the signal that ends a child with us. With a file, no broken pipe would
    // end it either.
    const auto capabilities = [](pid_t pid) {
        return read_process_status(pid).value_or(ProcessStatus{}).capabilities;
    };
    if (file_ && (capabilities(child_->pid()) & ~capabilities(getpid())) != 0) {
        throw Error{"With this many threads, a perf that has capabilities of its own could outlive us",
                    "Run this as root, or use --sampler timer."};
    }
    // The ends of the control pipes stay open here, so that a ping to a dead perf raises no SIGPIPE.
    output_.write_end.close();
    reader_ = std::thread{[this] { keep_drained(); }};
}

PerfProcess::~PerfProcess() {
    {
        const std::lock_guard lock{mutex_};
        is_abandoned_ = true;
    }
    changed_.notify_all();
    child_->signal(SIGKILL);
    reader_.join();
}

bool PerfProcess::take_output() {
    // With a file, the pipe only tells of perf's end.
    char byte = 0;
    const bool has_ended = file_ && ::read(output_.read_end.get(), &byte, 1) == 0;
    if (has_ended) {
        file_->note_end();
    }
    std::unique_lock lock{mutex_};
    while (!is_abandoned_) {
        if (filling_.size == perf_chunk_bytes) {
            full_.push_back(std::exchange(filling_, {}));
            has_news_ = true;
            changed_.notify_all();
            // A file does not hold its writer up, as a pipe does.
            const bool stops_perf = file_ && full_.size() >= most_waiting_chunks;
            child_->signal(stops_perf ? SIGSTOP : 0);
            changed_.wait(lock, [&] { return full_.size() < most_waiting_chunks || is_abandoned_; });
            child_->signal(stops_perf ? SIGCONT : 0);
        }
        if (!filling_.bytes && spare_.empty()) {
            filling_.bytes = std::make_unique_for_overwrite<char[]>(perf_chunk_bytes);
        } else if (!filling_.bytes) {
            filling_.bytes = std::move(spare_.back().bytes);
            spare_.pop_back();
        }
        const std::span room{&filling_.bytes[filling_.size], perf_chunk_bytes - filling_.size};
        const ssize_t size = file_ ? static_cast<ssize_t>(file_->read(room))
                                   : ::read(output_.read_end.get(), room.data(), room.size());
        if (size <= 0) {
            return file_ ? !has_ended : size < 0 && (errno == EAGAIN || errno == EINTR);
        }
        filling_.size += size;
        last_output_ = monotonic_now();
    }
    return false;
}

void PerfProcess::keep_drained() {
    std::chrono::nanoseconds last_answer{};
    std::chrono::nanoseconds last_ping{};
    std::chrono::nanoseconds ping_before{};
    std::chrono::nanoseconds flushed_ping{};
    bool awaits_answer = false;
    for (bool is_open = true; is_open;) {
        using namespace std::chrono_literals;
        const std::chrono::milliseconds ping_interval =
            is_hurried_ && monotonic_now() < last_output_.load() + 200ms ? 1ms : 50ms;
        if (!awaits_answer && monotonic_now() >= last_answer + ping_interval) {
            // A file is read one ping later.
            flushed_ping = file_ ? ping_before : last_ping;
            ping_before = std::exchange(last_ping, monotonic_now());
            if (file_) {
                file_->note_ping();
            }
            awaits_answer = write(commands_.write_end.get(), "ping\n", 5) > 0;
        }
        const auto until_ping =
            std::chrono::ceil<std::chrono::milliseconds>(last_answer + ping_interval - monotonic_now());
        std::array<pollfd, 2> waits{
            {{output_.read_end.get(), POLLIN, 0}, {answers_.read_end.get(), POLLIN, 0}}};
        poll(waits.data(), waits.size(),
             awaits_answer ? ping_interval.count() : std::max<int>(until_ping.count(), 0));
        std::array<char, 64> answer{};
        const bool is_answered =
            waits[1].revents != 0 && ::read(answers_.read_end.get(), answer.data(), answer.size()) > 0;
        if (file_ && is_answered) {
            file_->note_answer(child_->pid());
        }
        is_open = take_output();
        if (is_answered || !is_open) {
            const std::lock_guard lock{mutex_};
            // perf read its buffers after it answered the ping before, and wrote that out before it gave this
            // answer. A record reaches its buffer a moment after its time.
            progress_ = {flushed_ping - ping_interval / 2, !is_open};
            last_answer = monotonic_now();
            if (is_answered && !start_) {
                start_ = last_answer;
            }
            awaits_answer = false;
            has_news_ = true;
            changed_.notify_all();
        }
    }
}

std::optional<std::chrono::nanoseconds> PerfProcess::wait_for_start() {
    std::unique_lock lock{mutex_};
    constexpr std::chrono::seconds patience{60};
    if (!changed_.wait_for(lock, patience, [&] { return start_ || progress_.has_ended; })) {
        throw Error{"perf did not start to record within a minute",
                    "It must be version 5.12 or later. `perf-java doctor` checks it."};
    }
    return start_;
}

PerfProcess::Progress PerfProcess::read(std::chrono::nanoseconds timeout,
                                        const std::function<void(std::string_view)>& consume) {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, timeout, [&] { return has_news_ || progress_.has_ended; });
    has_news_ = false;
    const Progress progress = progress_;
    if (filling_.size > 0) {
        full_.push_back(std::exchange(filling_, {}));
    }
    for (size_t count = full_.size(); count > 0; --count) {
        Chunk chunk = std::move(full_.front());
        full_.pop_front();
        changed_.notify_all();
        lock.unlock();
        consume({chunk.bytes.get(), chunk.size});
        lock.lock();
        if (spare_.size() < most_spare_chunks) {
            spare_.push_back(std::move(chunk));
        }
    }
    return progress;
}

void PerfProcess::stop() {
    // Unlike a signal, the command also wakes a perf that is about to wait.
    write_all(commands_.write_end.get(), "stop\n", "perf's control channel");
}

int PerfProcess::status() {
    return child_->wait();
}

}  // namespace perf_java
