#pragma once

#include <string>
#include <string_view>

#include "os/text.h"

namespace perf_java {

/// Any bytes as a JSON string, with its quotes.
inline std::string json_text(std::string_view bytes) {
    std::string json = "\"";
    for (const char c : printable(bytes)) {
        if (c == '"' || c == '\\') {
            json += '\\';
        }
        json += c;
    }
    return json + '"';
}

}  // namespace perf_java
