#pragma once

#include <cstdint>
#include <string>

#include "tests/support/process.h"

namespace perf_java::test {

/// A new cgroup below the test's own, for the controller "pids" or "memory". End its processes first.
class Cgroup {
public:
    explicit Cgroup(const std::string& controller);
    Cgroup(const Cgroup&) = delete;
    Cgroup& operator=(const Cgroup&) = delete;
    ~Cgroup();

    /// False without the right to make one, or if the controller is not passed down to here.
    bool is_usable() const;
    /// A wrapper that runs its command in a cgroup below this one, as a pod's container is.
    Words enter() const;
    /// Sets the limit to what is in use and this much more.
    void leave_room(uint64_t amount) const;

private:
    std::string folder_;
    std::string limit_file_;
    std::string use_file_;
};

}  // namespace perf_java::test
