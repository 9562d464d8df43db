#include "tests/support/places.h"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

#include "os/error.h"

namespace perf_java::test {

std::string built(const std::string& name) {
    return in_build_folder("out/" + name);
}

std::string in_checkout(const std::string& path) {
    return SOURCE_FOLDER "/" + path;
}

std::string in_build_folder(const std::string& path) {
    return BUILD_FOLDER "/" + path;
}

bool is_cross_built() {
    return CROSS_BUILT != 0;
}

std::string workload_classes() {
    return in_build_folder("tests/classes");
}

// Not under /tmp, which tests of containers hide behind a mount.
TempFolder::TempFolder() : path_{"/var/tmp/perf-java test-XXXXXX"} {
    if (mkdtemp(path_.data()) == nullptr || chmod(path_.c_str(), 0777) != 0) {
        throw errno_error("Cannot make a temporary folder");
    }
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace perf_java::test
