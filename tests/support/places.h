#pragma once

#include <string>

namespace perf_java::test {

/// A command or library of the build, such as "perf-java-flames" or "libperfmap.so".
std::string built(const std::string& name);
/// A path in the checkout, such as "tests/workloads/Split.java".
std::string in_checkout(const std::string& path);
std::string in_build_folder(const std::string& path);
/// Whether the build folder was made on another processor.
bool is_cross_built();
/// The class path of tests/workloads.
std::string workload_classes();

/// A new folder that any user may write, removed with this object. Its path has a space in it.
class TempFolder {
public:
    TempFolder();
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;
    ~TempFolder();

    const std::string& path() const { return path_; }
    std::string operator/(const std::string& name) const { return path_ + "/" + name; }

private:
    std::string path_;
};

}  // namespace perf_java::test
