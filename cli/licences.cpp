#include "cli/command.h"
#include "os/output_file.h"

namespace perf_java {

namespace embedded {
/// packaging/licences gathers it.
std::string_view licences();
}  // namespace embedded

namespace {

int print_licences(Arguments arguments) {
    Flags flags{
        "perf-java licences\n\n"
        "Prints the licences of perf-java and of the libraries inside it, and where their source is."};
    if (!parse_flags(flags, arguments).empty()) {
        throw UsageError{"licences takes no arguments", "Usage: perf-java licences"};
    }
    write_file("-", embedded::licences());
    return 0;
}

const Command licences_command{"licences", print_licences};

}  // namespace
}  // namespace perf_java
