#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace perf_java {

/// A Java method. Every text has been through `clean_name`.
struct Method {
    /// "Lcom/ex/F;"
    std::string class_signature;
    std::string name;
    /// "(J)J"
    std::string signature;
    /// "F.java", or empty.
    std::string source_file;
    /// 0 if it is not known.
    uint32_t first_line = 0;

    auto operator<=>(const Method&) const = default;
};

/// A method lives for as long as some code refers to it.
using MethodRef = std::shared_ptr<const Method>;

/// The JVM's modified UTF-8, or any bytes, as valid UTF-8 on one line. Surrogate pairs are joined. Control
/// characters and invalid bytes become `\xNN`. Clean text is not changed.
std::string clean_name(std::string_view modified_utf8);

}  // namespace perf_java
