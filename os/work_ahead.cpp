#include "os/work_ahead.h"

#include <system_error>

#include "os/parallel.h"

namespace perf_java {

WorkAhead::~WorkAhead() {
    const std::lock_guard lock{mutex_};
    is_working_ = false;
    changed_.notify_all();
}

size_t WorkAhead::next() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return filled_ > given_ || !is_working_; });
    if (filled_ == given_) {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        // A short input needs no thread.
        if (fill_(filled_++ % slots_) && given_ == 0) {
            start();
        }
    }
    changed_.notify_all();
    return given_++ % slots_;
}

void WorkAhead::start() {
    try {
        if (usable_processors(2) > 1) {
            thread_ = std::jthread{[this] { fill_all(); }};
            is_working_ = true;
        }
    } catch (const std::system_error&) {
        is_working_ = false;
    }
}

void WorkAhead::fill_all() {
    std::unique_lock lock{mutex_};
    while (true) {
        // The caller still has the last slot that it was given.
        changed_.wait(lock, [&] { return filled_ - given_ + 1 < slots_ || !is_working_; });
        if (!is_working_) {
            return;
        }
        const size_t slot = filled_ % slots_;
        lock.unlock();
        bool has_more = false;
        std::exception_ptr failure;
        try {
            has_more = fill_(slot);
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        failure_ = failure;
        filled_ += failure ? 0 : 1;
        is_working_ &= has_more;
        changed_.notify_all();
    }
}

}  // namespace perf_java
