#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "stacks/symbols/symbol_frames.h"

/// The lines that `perf script` prints. A sample is a heading, and then a row for each frame, leaf first:
///
///     GC Thread#0  4100/4107 [001]   812.500100:       1000 cpu-clock:
///             7f3a10002000 G1ParScanThreadState::trim_queue+0x11 (/opt/jdk/lib/server/libjvm.so)
///
/// `-F` can leave out any field, and a thread's name is any text. So a heading is read from a field that
/// cannot be mistaken, the time or the event, outwards. Without call graphs, the one frame ends the heading.
namespace perf_java {

struct PerfHeading {
    std::string_view thread_name;
    int32_t pid = -1;
    int32_t tid = -1;
    std::optional<std::chrono::nanoseconds> time;
    std::string_view time_text;
    std::optional<uint64_t> period;
    std::string_view event;
    /// What follows the event: a tracepoint's arguments, or the frame.
    std::string_view rest;
    /// Whether it has a time or an event, and so can be no other kind of line.
    bool is_certain = false;
};

/// Any line gives a heading: at worst, all of it is the thread's name.
PerfHeading parse_perf_heading(std::string_view line);

/// The same for one heading after another. One that differs from its thread's last in its time alone is not
/// parsed again, and has that one's `time_text`. The views last until the next call.
class PerfHeadings {
public:
    PerfHeading parse(std::string_view line);

private:
    struct Known {
        std::string line;
        PerfHeading heading;
    };

    std::array<Known, 256> known_;
};

/// A hash that is mostly the same for a thread's headings within one second. It does not parse them.
uint32_t thread_hint(std::string_view heading);

/// `ADDRESS [SYMBOL[+OFFSET]] [(MODULE)]`, or nothing if the line does not start with an address.
std::optional<SymbolText> parse_perf_row(std::string_view line);

/// Whether the line is a whole sample, from a recording without call graphs and with `-F ip,sym`.
bool is_lone_perf_row(std::string_view line);

/// The row at the end of a heading, or an empty view.
std::string_view row_in_heading(const PerfHeading& heading);

/// Whether the line is one of those that `perf script --header` starts with.
bool is_perf_comment(std::string_view line);

}  // namespace perf_java
