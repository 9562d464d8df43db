#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "jit/code.h"
#include "jit/map_options.h"

namespace perf_java {

/// Names one load of one piece of code. A timeline never uses an id twice, so what a reader has worked out
/// for an id and an address stays true.
using CodeId = uint64_t;

struct PlacedCode {
    CodeId id = 0;
    std::chrono::nanoseconds loaded{};
    std::chrono::nanoseconds unloaded = std::chrono::nanoseconds::max();
    Code code;
};

/// Which code lay at which address at which time. A perf map is the timeline at one instant.
///
/// The JVM announces code a little after it has begun to run. So an address that holds nothing at the time
/// asked for belongs to the next code loaded there, if that comes within `latest_event`.
class CodeTimeline {
public:
    static constexpr std::chrono::seconds latest_event{5};

    /// Ends the code that it overlaps, since not every unload is announced. A stub inside a larger stub takes
    /// only its own bytes. Empty code is ignored, and gives null.
    const PlacedCode* load(std::chrono::nanoseconds time, Code code);
    /// Ends the compiled method that begins at `start`, if there is one.
    void unload(std::chrono::nanoseconds time, uint64_t start);
    void unload_all(std::chrono::nanoseconds time);

    /// Says that the timeline lacks the JVM's older code. An address that holds nothing may then hold such
    /// code, and is not given to the next code loaded there.
    void expect_unknown_code() { lateness_ = {}; }

    /// Null if nothing is known. The pointer is good until `forget_before` drops that code.
    const PlacedCode* find(std::chrono::nanoseconds time, uint64_t address) const;

    /// Drops the code that was unloaded before `time`, so that an endless recording has bounded memory.
    void forget_before(std::chrono::nanoseconds time);

    /// The code that has not been unloaded, by its start. No two overlap.
    const std::map<uint64_t, PlacedCode>& current() const { return current_; }
    /// The text of a perf map of that code.
    std::string map_text(const MapOptions& options) const;

private:
    using Current = std::map<uint64_t, PlacedCode>;

    Current::iterator retire(Current::iterator place, std::chrono::nanoseconds time);

    Current current_;
    /// Unloaded code by its start, in one map for each size class, which bounds how far back a search must
    /// look.
    std::array<std::multimap<uint64_t, PlacedCode>, 8> past_;
    CodeId last_id_ = 0;
    std::chrono::nanoseconds lateness_ = latest_event;
};

}  // namespace perf_java
