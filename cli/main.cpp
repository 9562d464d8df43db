#include <fmt/core.h>

#include <algorithm>

#include "attach/load/library_holder.h"
#include "cli/command.h"
#include "os/error.h"
#include "os/own_memory.h"
#include "os/version.h"

namespace perf_java {
namespace {

// The man page and the bash completion take the commands from here: a name between two pairs of spaces.
constexpr const char* overview = R"(Usage: perf-java COMMAND [flags]

Profiles Java programs on Linux, with no restart and no JVM flags.

Examples:
  perf-java list                              # find the pid of your JVM
  perf-java record 1234 -d 30                 # record 30 s of CPU time into profile-1234.html
  perf-java record 1234 -e all -d 30 -o -     # also waits, locks and allocations, as text
  perf-java record -- java -jar app.jar       # record a program from its start to its end
  perf-java top 1234                          # watch the busiest methods
  perf-java heap 1234                         # pause the JVM, and show what holds its memory

Find a JVM:
  list           List the JVMs on this host
  doctor         Check what would stop or limit a profile, and print the fix

Record:
  record         Record a JVM, every JVM or a command, and write the profile
  top            Show a JVM's busiest methods or threads, live
  trace          Log a JVM's threads, GC pauses, class loads and compilations

Record in the background:
  start          Start a recording, and return at once
  status         Show how the recording is going
  dump           Write what has been recorded so far, and keep recording
  stop           End the recording, and write it

Analyse:
  report         Turn recordings into tables, flame graphs and other formats
  diff           Compare two profiles or two heap dumps, or fail a CI job on a regression
  heap           Show what holds the memory of a running JVM or of a heap dump

Work with perf and the FlameGraph scripts:
  map            Write /tmp/perf-PID.map, with which perf can name Java methods
  stackcollapse  Fold stacks into one line each, as stackcollapse-perf.pl does
  flamegraph     Draw folded stacks, as flamegraph.pl does
  difffolded     Join two files of folded stacks, as difffolded.pl does

This program:
  extract        Write the agent and libhprof.so into a folder, for -agentpath
  licences       Print the licences of the code that it includes

In place of a pid, you can give a main class or a jar that matches one JVM.
`perf-java COMMAND --help` has examples and flags, and `perf-java --version` names the release.
)";

int run_command(Arguments arguments) {
    const std::string see_help = "`perf-java --help` lists the commands.";
    if (arguments.empty()) {
        throw UsageError{"No command was given", see_help};
    }
    const std::string& name = arguments.front();
    if (name == "--help" || name == "-h" || name == "help") {
        fmt::print("{}", overview);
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
    // A command of the user's, after `--`, must not inherit this, so HeldCommand does it once it has forked.
    if (std::ranges::count(arguments, "--") == 0) {
        be_killed_first();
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
    if (argc == 1 && std::string_view{argv[0]} == perf_java::holder_program_name) {
        return perf_java::hold_library();
    }
    return perf_java::report_errors(
        [&] { return perf_java::run_command(std::vector<std::string>{argv + 1, argv + argc}); });
}
