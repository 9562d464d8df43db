#pragma once

#include <string>
#include <string_view>

namespace perf_java {

/// What one kind of page adds to the viewer's shell. `embed_page` in cmake/embed_text.cmake makes the texts.
struct PageParts {
    /// What the page shows, such as "profile".
    std::string_view subject;
    std::string_view body;
    std::string_view help;
    std::string_view style;
    std::string_view script;
};

/// One file of HTML that makes no request. The data is in it as base64, so no name can end an element or
/// start one.
std::string viewer_page(const PageParts& parts, std::string_view gzipped_data);

}  // namespace perf_java
