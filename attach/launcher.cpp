// perf-java-map: `perf-java map` alone, which starts sooner and is a third of the size.
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "attach/load/library_holder.h"
#include "attach/map/map_command.h"
#include "os/error.h"
#include "os/version.h"

int main(int argc, char** argv) {
    if (argc == 1 && std::string_view{argv[0]} == perf_java::holder_program_name) {
        return perf_java::hold_library();
    }
    if (argc == 2 && std::string_view{argv[1]} == "--version") {
        return std::puts(perf_java::version_line) < 0 ? 1 : 0;
    }
    return perf_java::report_errors([&] {
        return perf_java::run_map_command("perf-java-map", std::vector<std::string>{argv + 1, argv + argc});
    });
}
