#include "attach/map/map_command.h"
#include "cli/command.h"

namespace perf_java {
namespace {

const Command map_command{"map",
                          [](Arguments arguments) { return run_map_command("perf-java map", arguments); }};

}  // namespace
}  // namespace perf_java
