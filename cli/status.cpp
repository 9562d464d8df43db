#include <fmt/core.h>

#include "cli/command.h"
#include "os/text.h"
#include "record/background.h"

namespace perf_java {
namespace {

constexpr const char* status_help = R"(Usage: perf-java status PID

Examples:
  perf-java status 1234  # show the length of the recording and its number of samples

Shows how the recording that `perf-java start` began is going. Exits with 1 if there is none.)";

int show_background_status(Arguments arguments) {
    Flags flags{status_help};
    const auto background = BackgroundRecording::of(only_jvm_name(parse_flags(flags, arguments)));
    if (const auto answer = background.ask("status")) {
        fmt::print("{}\n", printable(*answer));
    } else if (background.has_saved_profile()) {
        fmt::print("The recording of JVM {0} has ended. `perf-java stop {0}` writes it.\n", background.pid());
    } else {
        background.throw_absent();
    }
    return 0;
}

const Command status_entry{"status", show_background_status};

}  // namespace
}  // namespace perf_java
