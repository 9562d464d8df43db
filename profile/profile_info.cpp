#include "profile/profile_info.h"

#include "os/text.h"

namespace perf_java {

std::string releases_of(const std::vector<RecordedJvm>& jvms) {
    std::vector<std::string> releases;
    for (const RecordedJvm& jvm : jvms) {
        if (!jvm.release.empty() && std::ranges::count(releases, jvm.release) == 0) {
            releases.push_back(jvm.release);
        }
    }
    return join(releases, ", ");
}

}  // namespace perf_java
