#include "heap/output/page.h"

#include "formats/gzip_writer.h"
#include "formats/html/page.h"
#include "formats/json_text.h"
#include "generated/heap_body.h"
#include "generated/heap_help.h"
#include "generated/heap_script.h"
#include "generated/heap_style.h"

namespace perf_java::heap {

std::string heap_page(std::string_view report_json, std::string_view title) {
    GzipWriter gzip{6};
    gzip.write(R"({"title":)" + json_text(title) + R"(,"report":)");
    gzip.write(report_json);
    gzip.write("}");
    const PageParts parts{.subject = "heap",
                          .body = embedded::heap_body,
                          .help = embedded::heap_help,
                          .style = embedded::heap_style,
                          .script = embedded::heap_script};
    return viewer_page(parts, gzip.finish());
}

}  // namespace perf_java::heap
