#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace perf_java {

/// `--keep N`: the files of the N newest periods that have any stay. So each JVM has N at most, and those of
/// a JVM that has exited go in their turn. Only files that this run wrote are ever removed.
class Retention {
public:
    explicit Retention(size_t periods) : periods_{periods} {}

    /// Takes note of a new file, and gives the paths that are now too old.
    std::vector<std::string> add(int64_t period, const std::string& path);

private:
    size_t periods_;
    std::map<int64_t, std::vector<std::string>> paths_;
};

}  // namespace perf_java
