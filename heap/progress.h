#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <string>

#include "os/status.h"

namespace perf_java::heap {

/// One stage of the work, shown on a terminal while this lives. Only one thread may use it. Of stages that
/// run side by side, that of the main thread is shown.
class Progress {
public:
    Progress(std::string stage, uint64_t total) : stage_{std::move(stage)}, total_{total} { show(0); }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() {
        if (is_shown_) {
            clear_progress();
        }
    }

    /// Cheap enough to call for each object.
    void show(uint64_t done) {
        if (done >= next_ && is_shown_) {
            next_ = done + total_ / 100 + 1;
            show_progress(
                fmt::format("{}: {}%", stage_, std::min(done, total_) * 100 / std::max<uint64_t>(total_, 1)));
        }
    }

private:
    std::string stage_;
    uint64_t total_;
    uint64_t next_ = 0;
    bool is_shown_ = gettid() == getpid();
};

}  // namespace perf_java::heap
