#include "tests/support/pid_files.h"

#include <fmt/core.h>
#include <glob.h>
#include <sys/stat.h>

#include <filesystem>
#include <limits>
#include <span>

#include "os/process_status.h"

namespace perf_java::test {
namespace {

void remove_if_changed_before(pid_t pid, time_t time) {
    const std::string pattern = fmt::format(
        "/tmp/{{perf-{0}.*,jit-{0}.dump,.java_pid{0},.attach_pid{0},hsperfdata_*/{0},perf-java-*/{0}-*}}",
        pid);
    glob_t found{};
    glob(pattern.c_str(), GLOB_BRACE, nullptr, &found);
    for (const char* path : std::span{found.gl_pathv, found.gl_pathc}) {
        if (struct stat status{}; lstat(path, &status) == 0 && status.st_mtime < time) {
            std::error_code ignored;
            std::filesystem::remove_all(path, ignored);
        }
    }
    globfree(&found);
}

}  // namespace

PidFiles::PidFiles(pid_t pid) : pid_{pid} {
    using namespace std::chrono;
    // Read first, so that a stall can only make the process seem older.
    const auto now = system_clock::now();
    if (const std::optional<ProcessStatus> process = read_process_status(pid)) {
        remove_if_changed_before(pid, system_clock::to_time_t(now - process->age()) - 1);
    }
}

PidFiles::~PidFiles() {
    remove_if_changed_before(pid_, std::numeric_limits<time_t>::max());
}

}  // namespace perf_java::test
