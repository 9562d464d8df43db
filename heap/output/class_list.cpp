#include "heap/output/class_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "heap/findings/dump_facts.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java::heap {

namespace {

/// An array cannot say that it was shortened. But every heap has classes, and some class with a few bytes.
bool looks_whole(const std::vector<ClassRow>& rows) {
    return std::ranges::count(rows, "java.lang.Class", &ClassRow::name) > 0 &&
           std::ranges::min(rows, {}, &ClassRow::shallow_bytes).shallow_bytes <= 64;
}

}  // namespace

bool starts_as_class_list(std::string_view head) {
    const size_t start = head.find_first_not_of("\xef\xbb\xbf \t\r\n");
    return start != std::string_view::npos && (head[start] == '[' || head[start] == '{') &&
           (contains(head, "\"shallow_bytes\"") || contains(head, "\"reference_bytes\""));
}

HeapReport parse_class_list(std::string_view text, const std::string& name) {
    using nlohmann::json;
    const auto refusal = [&](std::string_view cause) {
        return Error{fmt::format("{} is no list of classes: {}", name, cause),
                     "`perf-java heap PID --histogram -o FILE.json` writes one."};
    };
    HeapReport report;
    try {
        const json all = json::parse(text);
        for (const json& row : all.is_object() ? all.at("classes") : all) {
            if (!row.at("instances").is_number_unsigned() || !row.at("shallow_bytes").is_number_unsigned()) {
                throw refusal("`instances` and `shallow_bytes` must be whole numbers");
            }
            report.classes.push_back(
                {printable(row.at("name").get<std::string>()), row["instances"], row["shallow_bytes"]});
        }
        report.dump = facts_of(report.classes, printable(name));
        report.dump.is_cut = all.is_object() && all.at("dump").at("is_cut").get<bool>();
    } catch (const json::exception& failure) {
        const std::string_view what = failure.what();
        throw refusal(what.substr(what.find("] ") + 2));
    }
    if (!looks_whole(report.classes)) {
        report.dump.is_cut = true;
        report.dump.warnings.emplace_back("The list looks shortened, as by --limit or --class.");
    }
    return report;
}

}  // namespace perf_java::heap
