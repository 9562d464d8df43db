#include "cli/command.h"
#include "os/text.h"
#include "protocol/hprof_messages.h"
#include "record/hprof/server.h"

namespace perf_java {
namespace {

/// The arguments are the JVM's pid and the agent's options.
int run_hprof_server(Arguments arguments) {
    const std::optional<pid_t> jvm =
        arguments.size() == 2 ? parse_integer<pid_t>(arguments[0]) : std::nullopt;
    if (!jvm) {
        throw UsageError{"Only libhprof.so runs this command", "Start the JVM with -agentlib:hprof=help."};
    }
    hprof::serve_library(*jvm, arguments[1]);
    return 0;
}

const Command hprof_server_command{hprof::server_command, run_hprof_server};

}  // namespace
}  // namespace perf_java
