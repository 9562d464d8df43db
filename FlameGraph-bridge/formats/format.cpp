#include "formats/format.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

struct FormatRow {
    std::string_view name;
    std::string_view ending;
    Format format;
};

constexpr FormatRow format_rows[] = {
    {"text", ".txt", Format::text},
    {"folded", ".folded", Format::folded},
    {"collapsed", ".collapsed", Format::folded},
    {"svg", ".svg", Format::svg},
    {"html", ".html", Format::html},
    {"pprof", ".pb.gz", Format::pprof},
    {"speedscope", ".speedscope.json", Format::speedscope},
    {"data", ".data", Format::perf_data},
};

std::string list_formats(std::string_view FormatRow::* column) {
    std::vector<std::string> words;
    for (const FormatRow& row : format_rows) {
        words.emplace_back(row.*column);
    }
    return join(words, ", ");
}

}  // namespace

Detail Output::detail() const {
    const bool has_timeline =
        format == Format::html || format == Format::pprof || format == Format::speedscope;
    return has_timeline ? Detail::times : Detail::totals;
}

Output output_for(const std::string& path, std::string_view format_name) {
    std::string lowered = path;
    std::ranges::transform(path, lowered.begin(), [](unsigned char c) { return std::tolower(c); });
    for (const FormatRow& row : format_rows) {
        if (format_name.empty() ? lowered.ends_with(row.ending)
                                : format_name == row.name || format_name == row.ending.substr(1)) {
            return {path, row.format};
        }
    }
    if (!format_name.empty()) {
        throw UsageError{fmt::format("There is no format '{}'", format_name),
                         fmt::format("Use one of {}.", list_formats(&FormatRow::name))};
    }
    if (path == "-" || path == "/dev/stdout" || path == "/dev/null") {
        return {path, Format::text};
    }
    throw UsageError{fmt::format("The name '{}' does not say which format to write", path),
                     fmt::format("Give --format, or end it in one of {}.", list_formats(&FormatRow::ending))};
}

}  // namespace perf_java
