#include "os/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <system_error>

#include "os/status.h"

namespace perf_java {
namespace {

std::string usual_fix(int error_number) {
    switch (error_number) {
        case ENOENT:
        case ENOTDIR:
            return "Check the path.";
        case EISDIR:
            return "Name a file, not a folder.";
        case EACCES:
        case EPERM:
            return "Check the permissions, or run as a user who has them.";
        case EROFS:
            return "Choose a place that can be written.";
        case ENOSPC:
        case EDQUOT:
            return "Free some space, or choose another disk.";
        default:
            return {};
    }
}

void print_failure(const std::exception& failure) {
    const Error error = as_error(failure);
    print_error(error.what(), error.fix());
}

/// Handles an exception that leaves a thread with nobody to catch it. The usual one is a lack of memory.
[[noreturn]] void report_uncaught_error() {
    // Reporting needs memory too, and may bring a second failure.
    std::set_terminate([] {
        std::fputs("error: perf-java ran out of memory\n", stderr);
        std::_Exit(1);
    });
    if (const std::exception_ptr failure = std::current_exception()) {
        try {
            std::rethrow_exception(failure);
        } catch (const std::exception& uncaught) {
            print_failure(uncaught);
            std::_Exit(1);
        }
    }
    std::abort();
}

}  // namespace

Error errno_error(std::string_view what, std::string fix) {
    const int error_number = errno;
    return Error{fmt::format("{}: {}", what, std::generic_category().message(error_number)),
                 fix.empty() ? usual_fix(error_number) : std::move(fix)};
}

Error as_error(const std::exception& failure) {
    if (const auto* error = dynamic_cast<const Error*>(&failure)) {
        return *error;
    }
    if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) {
        return Error{
            "perf-java ran out of memory",
            "Raise its limit, as with `ulimit -v`. An output without a timeline, such as .svg, takes less."};
    }
    if (const auto* error = dynamic_cast<const std::system_error*>(&failure);
        error != nullptr && error->code() == std::errc::resource_unavailable_try_again) {
        return Error{"perf-java cannot start a thread, for lack of memory or of threads",
                     "Raise its limits: `ulimit -v`, `ulimit -u` or its cgroup's pids.max."};
    }
    return Error{failure.what()};
}

int report_errors(const std::function<int()>& body) {
    std::set_terminate(report_uncaught_error);
    try {
        return body();
    } catch (const std::exception& failure) {
        print_failure(failure);
        return dynamic_cast<const UsageError*>(&failure) != nullptr ? 2 : 1;
    }
}

}  // namespace perf_java
