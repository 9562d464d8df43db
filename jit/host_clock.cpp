#include "jit/host_clock.h"

#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <string>

namespace perf_java {

namespace {

std::string link_text(const std::string& path) {
    std::string text(64, '\0');
    text.resize(std::max<ssize_t>(readlink(path.c_str(), text.data(), text.size()), 0));
    return text;
}

std::chrono::nanoseconds read_clock(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

std::chrono::nanoseconds offset_of_time_namespace() {
    // /proc/self has no namespaces once the first thread has ended. The link reads "PID/task/TID".
    const std::string link = link_text("/proc/thread-self");
    const std::string folder = "/proc/" + link.substr(link.rfind('/') + 1);
    // The file describes the namespace that children get.
    if (link_text(folder + "/ns/time") != link_text(folder + "/ns/time_for_children")) {
        return {};
    }
    long seconds = 0;
    long nanoseconds = 0;
    if (std::FILE* file = std::fopen((folder + "/timens_offsets").c_str(), "re")) {
        seconds = std::fscanf(file, "monotonic %ld %ld", &seconds, &nanoseconds) == 2 ? seconds : 0;
        std::fclose(file);
    }
    return std::chrono::seconds{seconds} + std::chrono::nanoseconds{nanoseconds};
}

}  // namespace

std::chrono::nanoseconds host_clock_now() {
    static const std::chrono::nanoseconds offset = offset_of_time_namespace();
    return read_clock(CLOCK_MONOTONIC) - offset;
}

std::chrono::nanoseconds thread_cpu_time() {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

}  // namespace perf_java
