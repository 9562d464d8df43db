#include "heap/live/pause.h"

#include <fmt/core.h>

#include "attach/load/attach.h"
#include "os/clock.h"
#include "os/status.h"
#include "os/text.h"
#include "profile/units.h"

namespace perf_java::heap {
namespace {

/// The sum of all safepoints so far, in nanoseconds (services/runtimeService.cpp).
std::optional<uint64_t> time_at_safepoints(const Jvm& jvm) {
    return parse_integer<uint64_t>(read_counters(jvm)["sun.rt.safepointTime"]);
}

}  // namespace

void refuse_unattachable(const Jvm& jvm) {
    if (const std::optional<Error> obstacle = attach_obstacle(jvm)) {
        throw Error{*obstacle};
    }
}

void announce_pause(const Jvm& jvm, Objects objects, std::string_view purpose) {
    print_note(fmt::format("This pauses JVM {} while it {}{}", jvm.pid,
                           objects == Objects::reachable ? "runs a full collection and " : "", purpose));
}

PauseClock::PauseClock(const Jvm& jvm)
    : jvm_{jvm}, start_{monotonic_now()}, paused_before_{time_at_safepoints(jvm)} {}

std::string PauseClock::sentence() const {
    const std::optional<uint64_t> paused = time_at_safepoints(jvm_);
    const uint64_t elapsed = (monotonic_now() - start_).count();
    const bool is_measured = paused && paused_before_ && *paused > *paused_before_;
    return fmt::format("JVM {} was paused for {}{}", jvm_.pid, is_measured ? "" : "at most ",
                       short_amount(is_measured ? std::min(*paused - *paused_before_, elapsed) : elapsed,
                                    {"", "nanoseconds"}));
}

}  // namespace perf_java::heap
