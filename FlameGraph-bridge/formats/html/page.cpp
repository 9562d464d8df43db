#include "formats/html/page.h"

#include <fmt/core.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "generated/shell_page.h"
#include "generated/shell_script.h"
#include "generated/shell_style.h"

namespace perf_java {

std::string viewer_page(const PageParts& parts, std::string_view gzipped_data) {
    // A browser needs no padding.
    using Base64 = boost::archive::iterators::base64_from_binary<
        boost::archive::iterators::transform_width<const char*, 6, 8>>;
    const std::string data{Base64{gzipped_data.data()}, Base64{gzipped_data.data() + gzipped_data.size()}};
    return fmt::format(fmt::runtime(embedded::shell_page), fmt::arg("shell_style", embedded::shell_style),
                       fmt::arg("shell_script", embedded::shell_script), fmt::arg("subject", parts.subject),
                       fmt::arg("body", parts.body), fmt::arg("help", parts.help),
                       fmt::arg("style", parts.style), fmt::arg("script", parts.script),
                       fmt::arg("data", data));
}

}  // namespace perf_java
