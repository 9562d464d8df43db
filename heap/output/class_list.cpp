#include "heap/output/class_list.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "os/error.h"
#include "os/text.h"

namespace perf_java::heap {

bool starts_as_class_list(std::string_view head) {
    const size_t start = head.find_first_not_of("\xef\xbb\xbf \t\r\n");
    return start != std::string_view::npos && head[start] == '[' && contains(head, "\"instances\"") &&
           contains(head, "\"name\"");
}

std::vector<ClassRow> parse_class_list(std::string_view text, const std::string& name) {
    using nlohmann::json;
    const auto refusal = [&](std::string_view cause) {
        return Error{fmt::format("{} is no list of classes: {}", name, cause),
                     "`perf-java heap PID --histogram -o FILE.json` writes one."};
    };
    try {
        std::vector<ClassRow> rows;
        for (const json& row : json::parse(text)) {
            if (!row.at("instances").is_number_unsigned() || !row.at("shallow_bytes").is_number_unsigned()) {
                throw refusal("`instances` and `shallow_bytes` must be whole numbers");
            }
            rows.push_back(
                {printable(row.at("name").get<std::string>()), row["instances"], row["shallow_bytes"]});
        }
        return rows;
    } catch (const json::exception& failure) {
        const std::string_view what = failure.what();
        throw refusal(what.substr(what.find("] ") + 2));
    }
}

}  // namespace perf_java::heap
