#include <fmt/core.h>

#include "cli/command.h"
#include "os/error.h"
#include "os/version.h"

namespace perf_java {
namespace {

void print_commands() {
    fmt::print("Usage: perf-java COMMAND [flags]\n\nProfiles Java on Linux.\n\nCommands:\n");
    for (const auto& [name, command] : Command::all()) {
        if (!command->summary.empty()) {
            fmt::print("  {:<15}{}\n", name, command->summary);
        }
    }
    fmt::print("\n`perf-java COMMAND --help` lists a command's flags.\n");
}

int run_command(Arguments arguments) {
    const std::string see_help = "`perf-java --help` lists the commands.";
    if (arguments.empty()) {
        throw UsageError{"No command was given", see_help};
    }
    const std::string& name = arguments.front();
    if (name == "--help" || name == "-h" || name == "help") {
        print_commands();
        return 0;
    }
    if (name == "--version") {
        fmt::print("{}\n", version_line);
        return 0;
    }
    const auto found = Command::all().find(name);
    if (found == Command::all().end()) {
        throw UsageError{fmt::format("There is no command '{}'", name), see_help};
    }
    try {
        return found->second->body(arguments.subspan(1));
    } catch (const HelpWasShown&) {
        return 0;
    }
}

}  // namespace
}  // namespace perf_java

int main(int argc, char** argv) {
    return perf_java::report_errors(
        [&] { return perf_java::run_command(std::vector<std::string>{argv + 1, argv + argc}); });
}
