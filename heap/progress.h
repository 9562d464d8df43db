#pragma once

#include <fmt/core.h>

#include <string>

#include "os/status.h"

namespace perf_java::heap {

/// One stage of the work, shown on a terminal while this lives. Only one thread may use it.
class Progress {
public:
    Progress(std::string stage, uint64_t total) : stage_{std::move(stage)}, total_{total} { show(0); }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { clear_progress(); }

    /// Cheap enough to call for each object.
    void show(uint64_t done) {
        if (done >= next_) {
            next_ = done + total_ / 100 + 1;
            show_progress(
                fmt::format("{}: {}%", stage_, std::min(done, total_) * 100 / std::max<uint64_t>(total_, 1)));
        }
    }

private:
    std::string stage_;
    uint64_t total_;
    uint64_t next_ = 0;
};

}  // namespace perf_java::heap
