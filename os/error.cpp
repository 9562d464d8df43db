#include "os/error.h"

#include <fmt/core.h>

#include <cerrno>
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

}  // namespace

Error errno_error(std::string_view what, std::string fix) {
    const int error_number = errno;
    return Error{fmt::format("{}: {}", what, std::generic_category().message(error_number)),
                 fix.empty() ? usual_fix(error_number) : std::move(fix)};
}

int report_errors(const std::function<int()>& body) {
    try {
        return body();
    } catch (const UsageError& error) {
        print_error(error.what(), error.fix());
        return 2;
    } catch (const Error& error) {
        print_error(error.what(), error.fix());
    } catch (const std::exception& error) {
        print_error(error.what(), {});
    }
    return 1;
}

}  // namespace perf_java
