#include "record/retention.h"

namespace perf_java {

std::vector<std::string> Retention::add(int64_t period, const std::string& path) {
    paths_[period].push_back(path);
    return paths_.size() > periods_ ? paths_.extract(paths_.begin()).mapped() : std::vector<std::string>{};
}

}  // namespace perf_java
