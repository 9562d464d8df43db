#pragma once

#include <optional>
#include <string>
#include <vector>

namespace perf_java::test {

struct Jdk {
    int version = 0;
    std::string home;

    std::string tool(const std::string& name) const { return home + "/bin/" + name; }
};

/// The versions that the product serves.
inline const std::vector<int> jdk_versions{8, 11, 17, 21, 25, 26, 27, 28};

/// Looks in JAVA_HOME, /usr/lib/jvm and the folder in which ./dev keeps the JDKs that it installs.
std::optional<Jdk> find_jdk(int version);
/// The place of a JDK or another program that ./dev has fetched under this name.
std::string fetched(const std::string& name);

/// 17 if it is there, else the newest.
Jdk default_jdk();

}  // namespace perf_java::test
