#include "formats/line_reader.h"
#include "formats/perf_script/lines.h"
#include "formats/readers.h"
#include "os/text.h"

namespace perf_java {

std::optional<TextFormat> text_format_of(std::string_view head) {
    // Any format may have stray lines, so the lines vote. A line can count for DTrace and for no format at
    // once, since DTrace's frames are any indented text: only a count on a line of its own proves that
    // format.
    size_t perf = 0;
    size_t folded = 0;
    size_t dtrace = 0;
    size_t others = 0;
    bool has_dtrace_count = false;
    for (const std::string_view raw_line : split(head, "\n")) {
        const std::string_view line = clean_line(raw_line);
        if (line.empty() || (line.starts_with('#') && is_perf_comment(line))) {
            continue;
        }
        const bool is_indented = line.starts_with(' ') || line.starts_with('\t');
        const bool is_counted = ends_with_count(line);
        const std::optional<SymbolText> row = parse_perf_row(line);
        if (is_counted && contains(line, ";") && !contains(line, ";::")) {
            ++folded;
        } else if (const PerfHeading heading = parse_perf_heading(line);
                   (heading.is_certain && (heading.time || heading.tid >= 0)) ||
                   (row && (line.starts_with("\t") || !row->module.empty() || is_lone_perf_row(line))) ||
                   (is_indented && !row_in_heading(heading).empty() && !is_counted)) {
            ++perf;
        } else if (parse_integer<uint64_t>(trim(line))) {
            has_dtrace_count = true;
            ++dtrace;
        } else {
            ++(is_counted ? folded : others);
            dtrace += is_indented && !is_counted ? 1 : 0;
        }
    }
    if (has_dtrace_count && dtrace > folded && dtrace > perf) {
        return TextFormat::dtrace;
    }
    if (perf > 0 && perf >= folded) {
        return TextFormat::perf_script;
    }
    // Many a log has some lines that end in a number.
    return folded > 0 && folded >= others ? std::optional{TextFormat::folded} : std::nullopt;
}

}  // namespace perf_java
