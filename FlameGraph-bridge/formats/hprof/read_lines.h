#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "jit/method.h"

/// The single lines of HPROF's text. Each function takes a trimmed line, and gives nothing for one of another
/// kind.
namespace perf_java::hprof_text {

/// Shares are in thousandths of a percent. The file has hundredths, so they are off by up to `rounding`.
constexpr int64_t whole_share = 100'000;
constexpr int64_t rounding = 5;

/// `THREAD START (obj=5000018f, id = 200001, name="main", group="main")`
struct ThreadLine {
    uint32_t id = 0;
    std::string_view name;
};
std::optional<ThreadLine> parse_thread_line(std::string_view line);

/// `TRACE 300152:`, perhaps with `(thread=200005)`
struct TraceLine {
    uint32_t id = 0;
    std::optional<uint32_t> thread;
};
std::optional<TraceLine> parse_trace_line(std::string_view line);

/// `com.shop.Cart.total(Cart.java:20)`
struct FrameLine {
    Method method;
    uint32_t line = 0;
};
std::optional<FrameLine> parse_frame_line(std::string_view line);

/// `com.shop.Cart.total`, or with its descriptor
std::optional<Method> parse_method(std::string_view text);

/// `1 18.18% 18.18% 6 300150 W.spin`. In SITES, the live bytes and objects and the allocated bytes come
/// before the count, which is of allocated objects.
struct RankedRow {
    int64_t share = 0;
    /// Of this row and all above it.
    int64_t running_share = 0;
    uint64_t live_bytes = 0;
    uint64_t live_objects = 0;
    uint64_t allocated_bytes = 0;
    uint64_t count = 0;
    uint32_t trace = 0;
    /// A method, a class or a monitor.
    std::string name;

    bool operator==(const RankedRow&) const = default;
};
std::optional<RankedRow> parse_ranked_row(std::string_view line);
std::optional<RankedRow> parse_site_row(std::string_view line);

/// Whether it is `count callee caller time`, with which the rows of `cpu=old` begin.
bool is_old_heading(std::string_view line);

/// `1000 W.leaf(I)I W.alloc()V 1`
struct OldRow {
    uint64_t calls = 0;
    /// Unset for `<unknown callee>`, and the next for `<unknown caller>`.
    std::optional<Method> callee;
    std::optional<Method> caller;
    uint64_t milliseconds = 0;
};
std::optional<OldRow> parse_old_row(std::string_view line);

/// The number in `CPU SAMPLES BEGIN (total = 33) DATE`.
std::optional<uint64_t> parse_section_total(std::string_view line);

}  // namespace perf_java::hprof_text
