#include "write/views.h"

namespace perf_java {

View parse_view(std::string_view) {
    return View::summary;
}

}  // namespace perf_java
