#include "formats/hprof/read_lines.h"

#include <algorithm>

#include "os/text.h"

namespace perf_java::hprof_text {
namespace {

/// Removes the first word, and the space after it.
std::string_view take_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t"));
    text = trim(text.substr(word.size()));
    return word;
}

/// The digits that follow `key`, after any spaces.
template <typename Integer>
std::optional<Integer> number_after(std::string_view text, std::string_view key) {
    const size_t place = text.find(key);
    if (place == std::string_view::npos) {
        return std::nullopt;
    }
    text = trim(text.substr(place + key.size()));
    return parse_integer<Integer>(text.substr(0, text.find_first_of(" \t,):")));
}

/// "18.18%". The original prints it in the JVM's locale, and as "nan%" of a total of 0.
std::optional<int64_t> parse_share(std::string_view word) {
    if (word == "nan%" || word == "-nan%") {
        return 0;
    }
    const size_t point = word.find_first_of(".,");
    if (point == std::string_view::npos || word.size() != point + 4 || !word.ends_with('%')) {
        return std::nullopt;
    }
    const std::optional<uint8_t> percent = parse_integer<uint8_t>(word.substr(0, point));
    const std::optional<uint8_t> hundredths = parse_integer<uint8_t>(word.substr(point + 1, 2));
    return percent && hundredths ? std::optional<int64_t>{*percent * 1000 + *hundredths * 10} : std::nullopt;
}

/// `columns` are those between the shares and the trace.
std::optional<RankedRow> parse_row(std::string_view line,
                                   std::initializer_list<uint64_t RankedRow::*> columns) {
    const std::optional<uint32_t> rank = parse_integer<uint32_t>(take_word(line));
    const std::optional<int64_t> share = parse_share(take_word(line));
    const std::optional<int64_t> running_share = parse_share(take_word(line));
    if (!rank || !share || !running_share) {
        return std::nullopt;
    }
    RankedRow row{*share, *running_share};
    for (const auto column : columns) {
        const std::optional<uint64_t> number = parse_integer<uint64_t>(take_word(line));
        if (!number) {
            return std::nullopt;
        }
        row.*column = *number;
    }
    const std::optional<uint32_t> trace = parse_integer<uint32_t>(take_word(line));
    if (!trace) {
        return std::nullopt;
    }
    row.trace = *trace;
    row.name = line;
    return row;
}

}  // namespace

std::optional<ThreadLine> parse_thread_line(std::string_view line) {
    if (!line.starts_with("THREAD START (")) {
        return std::nullopt;
    }
    // The name is not escaped.
    constexpr std::string_view before_name = "name=\"";
    const size_t start = line.find(before_name);
    const size_t end = line.rfind("\", group=\"");
    const std::optional<uint32_t> id = number_after<uint32_t>(line.substr(0, start), "id =");
    if (!id || start == std::string_view::npos) {
        return std::nullopt;
    }
    const size_t from = start + before_name.size();
    return ThreadLine{*id, line.substr(from, end < from ? 0 : end - from)};
}

std::optional<TraceLine> parse_trace_line(std::string_view line) {
    const std::optional<uint32_t> id =
        line.starts_with("TRACE ") ? number_after<uint32_t>(line, "TRACE") : std::nullopt;
    if (!id || !contains(line, ":")) {
        return std::nullopt;
    }
    return TraceLine{*id, number_after<uint32_t>(line, "(thread=")};
}

std::optional<Method> parse_method(std::string_view text) {
    const std::string_view name = text.substr(0, text.find('('));
    const size_t dot = name.rfind('.');
    if (dot == std::string_view::npos || dot == 0 || dot + 1 == name.size()) {
        return std::nullopt;
    }
    std::string signature = std::string{"L"}.append(name.substr(0, dot)).append(";");
    std::ranges::replace(signature, '.', '/');
    return Method{std::move(signature), std::string{name.substr(dot + 1)},
                  std::string{text.substr(name.size())}};
}

std::optional<FrameLine> parse_frame_line(std::string_view line) {
    const size_t open = line.rfind('(');
    if (open == std::string_view::npos || !line.ends_with(')')) {
        return std::nullopt;
    }
    std::optional<Method> method = parse_method(line.substr(0, open));
    if (!method) {
        return std::nullopt;
    }
    const std::string_view place = line.substr(open + 1, line.size() - open - 2);
    const size_t colon = place.rfind(':');
    if (colon == std::string_view::npos) {
        return FrameLine{std::move(*method)};
    }
    method->source_file = place.starts_with('<') ? "" : place.substr(0, colon);
    return FrameLine{std::move(*method), parse_integer<uint32_t>(place.substr(colon + 1)).value_or(0)};
}

std::optional<RankedRow> parse_ranked_row(std::string_view line) {
    return parse_row(line, {&RankedRow::count});
}

std::optional<RankedRow> parse_site_row(std::string_view line) {
    return parse_row(line, {&RankedRow::live_bytes, &RankedRow::live_objects, &RankedRow::allocated_bytes,
                            &RankedRow::count});
}

bool is_old_heading(std::string_view line) {
    return take_word(line) == "count" && take_word(line) == "callee" && take_word(line) == "caller" &&
           line == "time";
}

std::optional<OldRow> parse_old_row(std::string_view line) {
    const std::optional<uint64_t> calls = parse_integer<uint64_t>(take_word(line));
    const size_t last_space = line.find_last_of(" \t");
    if (!calls || last_space == std::string_view::npos) {
        return std::nullopt;
    }
    const std::optional<uint64_t> milliseconds = parse_integer<uint64_t>(line.substr(last_space + 1));
    // Kotlin's names may hold spaces, and a descriptor has none.
    const std::string_view methods = trim(line.substr(0, last_space));
    const size_t between = methods.find_first_of(" \t", methods.find(methods.starts_with('<') ? '>' : ')'));
    if (!milliseconds || between == std::string_view::npos) {
        return std::nullopt;
    }
    const std::string_view callee = methods.substr(0, between);
    const std::string_view caller = trim(methods.substr(between));
    const OldRow row{*calls, parse_method(callee), parse_method(caller), *milliseconds};
    const auto is_good = [](const std::optional<Method>& method, std::string_view text) {
        return method ? !method->signature.empty() : text.starts_with("<unknown");
    };
    return is_good(row.callee, callee) && is_good(row.caller, caller) ? std::optional{row} : std::nullopt;
}

std::optional<uint64_t> parse_section_total(std::string_view line) {
    return number_after<uint64_t>(line, "(total =");
}

}  // namespace perf_java::hprof_text
