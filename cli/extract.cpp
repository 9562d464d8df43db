#include <fmt/core.h>

#include <filesystem>

#include "attach/load/deliver_agent.h"
#include "cli/command.h"
#include "os/output_file.h"
#include "os/process_status.h"

namespace perf_java {

namespace embedded {
std::string_view libhprof();
}  // namespace embedded

namespace {

/// It replaces an older file by renaming, which is safe for a JVM that has loaded that.
void write_extracted(const std::filesystem::path& path, std::string_view bytes) {
    OutputFile file{path, 0755};
    file.write(bytes);
    file.commit();
    fmt::print("{}\n", path.string());
}

constexpr const char* extract_help = R"(Usage: perf-java extract FOLDER

Examples:
  perf-java extract /opt/perf-java  # then: java -agentpath:/opt/perf-java/libperfmap.so ...

Writes the two libraries that are inside this program, for a JVM that is to load one at its start:
libperfmap.so, which is the agent, and libhprof.so, which brings back -agentlib:hprof. The second
runs perf-java, so a copy of this program goes beside them. No other command needs these files.)";

int extract(Arguments arguments) {
    Flags flags{extract_help};
    const std::vector<std::string> folders = parse_flags(flags, arguments);
    if (folders.size() != 1 || folders.front().empty()) {
        throw UsageError{"Name one folder", "Usage: perf-java extract FOLDER"};
    }
    const std::filesystem::path folder = std::filesystem::absolute(folders.front()).lexically_normal();
    std::error_code failure;
    if (std::filesystem::create_directories(folder, failure); failure) {
        throw Error{fmt::format("Cannot make the folder {}: {}", folder.string(), failure.message()),
                    "Name one that you may write."};
    }
    write_extracted(folder / "libperfmap.so", AgentLibrary{}.bytes);
    write_extracted(folder / "libhprof.so", embedded::libhprof());
    if (!is_same_file(folder / "perf-java", "/proc/self/exe")) {
        write_extracted(folder / "perf-java", read_file("/proc/self/exe"));
    }
    return 0;
}

const Command extract_command{"extract", extract};

}  // namespace
}  // namespace perf_java
