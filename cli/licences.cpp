#include "cli/command.h"
#include "os/output_file.h"

namespace perf_java {

namespace embedded {
/// packaging/licences gathers it.
std::string_view licences();
}  // namespace embedded

namespace {

constexpr const char* licences_help = R"(Usage: perf-java licences

Examples:
  perf-java licences | less

Prints the licences of perf-java and of the libraries inside it, and where their source is.)";

int print_licences(Arguments arguments) {
    Flags flags{licences_help};
    if (!parse_flags(flags, arguments).empty()) {
        throw UsageError{"licences takes no arguments", "Usage: perf-java licences"};
    }
    write_file("-", embedded::licences());
    return 0;
}

const Command licences_command{"licences", print_licences};

}  // namespace
}  // namespace perf_java
