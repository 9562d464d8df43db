#pragma once

#include <functional>

#include "os/error.h"
#include "record/record_options.h"

namespace perf_java {

/// The events of one recording, and how to record them.
struct RecordPlan {
    /// Each once, in the order of their tracks.
    std::vector<std::string> events{"cpu"};
    /// For all of them. Its event is not used.
    RecordOptions options;

    bool has(const std::function<bool(const Event&)>& fits) const;
    /// With only those options that are meant for that event.
    RecordOptions options_for(const std::string& event) const;
    /// The event whose samples of running threads can serve as `event`'s, or an empty text.
    std::string stand_in_for(const std::string& event) const;

    struct MissingEvent {
        std::string event;
        Error cause;
    };
    /// Calls `start` for each event, samplers' first, but not for one whose stand-in has started. Gives those
    /// for which it threw, and throws itself if that is all of them.
    std::vector<MissingEvent> start_each(const std::function<void(const RecordOptions&)>& start) const;
};

/// The values of -e, with their lists taken apart and `all` written out. perf's own commas, as in
/// `cpu/event=1,umask=2/` or `{a,b}`, stay.
std::vector<std::string> listed_events(const std::vector<std::string>& values);

}  // namespace perf_java
