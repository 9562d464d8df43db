#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>

namespace perf_java {

/// Turns the ids by which a process knows its threads into those of our pid namespace.
class OuterThreadIds {
public:
    explicit OuterThreadIds(pid_t pid);

    /// Whether the process is in a pid namespace below ours.
    bool differ() const { return differ_; }
    /// A thread that has ended may keep the id that its process knew it by.
    pid_t of(pid_t inner);

private:
    void list_threads();

    pid_t pid_;
    bool differ_;
    /// By the outer id.
    std::map<pid_t, pid_t> inner_ids_;
    std::map<pid_t, pid_t> outer_ids_;
    std::chrono::nanoseconds next_listing_{};
};

}  // namespace perf_java
