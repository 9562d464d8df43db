#include <fmt/core.h>

#include "cli/command.h"
#include "os/text.h"
#include "record/background.h"

namespace perf_java {
namespace {

int show_background_status(Arguments arguments) {
    Flags flags{
        "perf-java status PID\n\n"
        "Says how the recording that `start` began stands. Exits with 1 if there is none."};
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

const Command status_entry{"status", "Show a background recording", show_background_status};

}  // namespace
}  // namespace perf_java
