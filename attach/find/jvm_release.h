#pragma once

#include <string>
#include <string_view>

#include "attach/find/jvm.h"

namespace perf_java {

/// The numbers of a release: 8 and 472 for "1.8.0_472", 17 and 15 for "17.0.15". Zeros if it has none.
struct JvmRelease {
    int version = 0;
    int update = 0;

    auto operator<=>(const JvmRelease&) const = default;
};

JvmRelease parse_jvm_release(std::string_view release);

/// The release that the JDK's `release` file names, or else libjvm itself. Empty if neither does.
std::string read_installed_release(const Jvm& jvm);

}  // namespace perf_java
