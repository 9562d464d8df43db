#pragma once

#include <string>
#include <string_view>

namespace perf_java {

/// A stub's name as it is on every JDK, from what this JVM calls it. The result is a clean name.
///
/// HotSpot has renamed most stubs several times, so that one is `_new_array_Java`, `C2 Runtime new_array`,
/// `C2 Runtime new_array_blob` and `new_array_blob (C2 runtime)`. The common name is that of JDK 17, without
/// the processor's extension that it sometimes adds.
std::string common_stub_name(std::string_view jvm_name);

}  // namespace perf_java
