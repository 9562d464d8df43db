#include "formats/perf_script/lines.h"

#include <algorithm>
#include <array>

#include "os/text.h"
#include "profile/text_index.h"

namespace perf_java {
namespace {

/// perf pads a period to 10 columns and an address to 16. Each has a space before it too.
constexpr size_t period_width = 11;
constexpr size_t address_width = 17;

struct Word {
    std::string_view text;
    size_t start = 0;
    /// With the spaces before it.
    size_t width = 0;

    size_t end() const { return start + text.size(); }
};

inline Word word_after(std::string_view line, size_t from) {
    const auto is_blank = [&](size_t at) { return line[at] == ' ' || line[at] == '\t'; };
    size_t start = from;
    while (start < line.size() && is_blank(start)) {
        ++start;
    }
    size_t end = start;
    while (end < line.size() && !is_blank(end)) {
        ++end;
    }
    return {{line.data() + start, end - start}, start, end - from};
}

bool is_digits(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool is_cpu(std::string_view text) {
    return text.starts_with('[') && text.ends_with(']') && text.size() >= 5 &&
           (is_digits(text.substr(1, text.size() - 2)) || text == "[-01]");
}

bool is_address(const Word& word) {
    return word.width >= address_width && parse_integer<uint64_t>(word.text, 16);
}

/// "TID" or "PID/TID".
std::optional<std::pair<int32_t, int32_t>> parse_ids(std::string_view text) {
    const size_t slash = text.find('/');
    const std::optional<int32_t> tid = parse_integer<int32_t>(text.substr(slash + 1));
    const std::optional<int32_t> pid =
        slash == std::string_view::npos ? -1 : parse_integer<int32_t>(text.substr(0, slash));
    return pid && tid ? std::optional{std::pair{*pid, *tid}} : std::nullopt;
}

/// "812.500100:", with 6 or 9 decimals.
std::optional<std::chrono::nanoseconds> parse_time(std::string_view text) {
    const size_t point = text.ends_with(':') ? text.find('.') : std::string_view::npos;
    if (point == std::string_view::npos) {
        return std::nullopt;
    }
    const std::string_view decimals = text.substr(point + 1, text.size() - point - 2);
    const std::optional<uint32_t> seconds = parse_integer<uint32_t>(text.substr(0, point));
    std::optional<uint32_t> fraction = parse_integer<uint32_t>(decimals);
    if (!seconds || !fraction || decimals.size() < 3 || decimals.size() > 9) {
        return std::nullopt;
    }
    for (size_t count = decimals.size(); count < 9; ++count) {
        *fraction *= 10;
    }
    return std::chrono::seconds{*seconds} + std::chrono::nanoseconds{*fraction};
}

bool is_event(std::string_view text) {
    return (text.size() > 1 && text.ends_with(':')) || text.starts_with("PERF_RECORD_");
}

/// The fields `misc` and `tod`, which lie between the thread and the time.
bool is_mode_or_date(const Word& word) {
    const auto is_made_of = [&](std::string_view set) {
        return word.text.find_first_not_of(set) == std::string_view::npos;
    };
    return is_made_of("KUHGgMESp") ||
           (word.text.size() >= 8 && is_made_of("0123456789-:.") && !is_digits(word.text));
}

/// The first words of a heading. A thread's name is short, so the fields are among them.
class HeadingWords {
public:
    explicit HeadingWords(std::string_view line) {
        for (Word word = word_after(line, 0); !word.text.empty() && count_ < words_.size() - 2;
             word = word_after(line, word.end())) {
            words_[count_++] = word;
        }
    }

    size_t size() const { return count_; }
    /// The two after the last are empty.
    const Word& operator[](size_t index) const { return words_[index]; }

    /// The first word that `is_field` takes and that follows an id or a CPU. Failing that, any that it takes.
    template <typename IsField>
    std::optional<size_t> find(IsField is_field) const {
        std::optional<size_t> found;
        for (size_t index = 0; index < count_; ++index) {
            if (is_field(index)) {
                if (index > 0 && (parse_ids(words_[index - 1].text) || is_cpu(words_[index - 1].text))) {
                    return index;
                }
                found = found.value_or(index);
            }
        }
        return found;
    }

private:
    std::array<Word, 24> words_;
    size_t count_ = 0;
};

/// Reads the fields before word `end`, from the right. What is left is the thread's name.
void read_thread(std::string_view line, const HeadingWords& words, size_t end, PerfHeading& heading) {
    size_t last = end;
    while (last > 1 && is_mode_or_date(words[last - 1])) {
        --last;
    }
    if (last > 0 && (is_cpu(words[last - 1].text) || parse_ids(words[last - 1].text))) {
        end = last;
    }
    end -= end > 0 && is_cpu(words[end - 1].text) ? 1 : 0;
    // With `-F comm,ip,sym`, only the padding tells a tid from the end of "Worker 12".
    const bool ends_in_name =
        !heading.is_certain && end > 1 && words[end - 1].width <= 4 && is_digits(words[end - 1].text);
    if (const auto ids = end > 0 && !ends_in_name ? parse_ids(words[end - 1].text) : std::nullopt) {
        std::tie(heading.pid, heading.tid) = *ids;
        --end;
    }
    heading.thread_name = end == 0 ? "" : line.substr(words[0].start, words[end - 1].end() - words[0].start);
}

std::string_view without_offset(std::string_view text) {
    std::string_view rest = text;
    while (!rest.empty() &&
           ((rest.back() >= '0' && rest.back() <= '9') || (rest.back() >= 'a' && rest.back() <= 'f'))) {
        rest.remove_suffix(1);
    }
    return rest.size() < text.size() && rest.ends_with("+0x") ? rest.substr(0, rest.size() - 3) : text;
}

/// Where the " (" before the module is, or npos. Symbols and paths both may hold parentheses.
size_t module_start(std::string_view text) {
    if (!text.ends_with(')')) {
        return std::string_view::npos;
    }
    // A search for one letter is far faster than one for several.
    for (const std::string_view opening : {" (/", " (["}) {
        for (size_t at = text.rfind('('); at != std::string_view::npos && at > 0;
             at = text.rfind('(', at - 1)) {
            if (text.substr(at - 1).starts_with(opening)) {
                return at - 1;
            }
        }
    }
    const size_t start = text.rfind(" (");
    const bool is_module = start != std::string_view::npos &&
                           text.find_first_of(") ", start + 1) == text.size() - 1 &&
                           !is_digits(text.substr(start + 2, text.size() - start - 3));
    return is_module ? start : std::string_view::npos;
}

}  // namespace

PerfHeading parse_perf_heading(std::string_view line) {
    const HeadingWords words{line};
    PerfHeading heading;
    // The fields from `first` up to `next` are the time, the period and the event.
    size_t first = 0;
    size_t next = 0;
    if (const auto time =
            words.find([&](size_t index) { return parse_time(words[index].text).has_value(); })) {
        heading.time_text = words[*time].text;
        heading.time = parse_time(heading.time_text);
        first = *time;
        next = first + 1;
        if (is_digits(words[next].text) && (is_event(words[next + 1].text) || !is_address(words[next]))) {
            heading.period = parse_integer<uint64_t>(words[next++].text);
        }
    } else {
        const auto event = words.find([&](size_t index) {
            return is_event(words[index].text) &&
                   (index + 1 == words.size() || is_address(words[index + 1]) ||
                    (index > 1 && (parse_ids(words[index - 1].text) || is_cpu(words[index - 1].text))));
        });
        next = event.value_or(std::min<size_t>(1, words.size()));
        while (!event && next < words.size() && !is_address(words[next])) {
            ++next;
        }
        first = next;
        if (first > 0 && is_digits(words[first - 1].text) &&
            words[first - 1].width >= period_width - (first == 1)) {
            heading.period = parse_integer<uint64_t>(words[--first].text);
        }
    }
    if (is_event(words[next].text)) {
        heading.event = words[next++].text;
        heading.event.remove_suffix(heading.event.ends_with(':') ? 1 : 0);
    }
    heading.is_certain = heading.time || !heading.event.empty();
    heading.rest = next == 0 ? line : line.substr(words[next - 1].end());
    read_thread(line, words, first, heading);
    return heading;
}

PerfHeading PerfHeadings::parse(std::string_view line) {
    Known& known = known_[thread_hint(line) % known_.size()];
    const std::string_view last = known.line;
    const std::string_view last_time = known.heading.time_text;
    if (!last_time.empty() && line.size() == last.size()) {
        const size_t start = last_time.data() - last.data();
        if (line.starts_with(last.substr(0, start)) &&
            line.ends_with(last.substr(start + last_time.size()))) {
            if (const auto time = parse_time(line.substr(start, last_time.size()))) {
                known.heading.time = time;
                return known.heading;
            }
        }
    }
    constexpr size_t longest_kept = 512;
    return line.size() > longest_kept ? parse_perf_heading(line)
                                      : known.heading = parse_perf_heading(known.line = line);
}

uint32_t thread_hint(std::string_view heading) {
    return TextIndex::hash_of(heading.substr(0, heading.find('.')));
}

std::optional<SymbolText> parse_perf_row(std::string_view line) {
    const Word first = word_after(line, 0);
    const std::optional<uint64_t> address = parse_integer<uint64_t>(first.text, 16);
    if (!address) {
        return std::nullopt;
    }
    SymbolText text{.address = *address};
    std::string_view rest = line.substr(first.end());
    if (const size_t start = module_start(rest); start != std::string_view::npos) {
        text.module = without_offset(rest.substr(start + 2, rest.size() - start - 3));
        rest = rest.substr(0, start);
    }
    // Old versions of perf print some symbols as nothing, and the script names those with a space.
    text.symbol = rest == " " ? rest : without_offset(trim(rest));
    if (text.module == "inlined") {
        text.is_inlined = true;
        text.module = {};
    }
    return text;
}

bool is_lone_perf_row(std::string_view line) {
    const Word first = word_after(line, 0);
    return line.starts_with(' ') && first.width == address_width && is_address(first) &&
           line.size() > first.end();
}

std::string_view row_in_heading(const PerfHeading& heading) {
    // With the field `addr` there are two addresses, and the instruction's is the later.
    std::string_view row;
    for (Word word = word_after(heading.rest, 0); !word.text.empty();
         word = word_after(heading.rest, word.end())) {
        if (is_address(word) || (word.start == word.width - word.text.size() && heading.rest.ends_with(')') &&
                                 parse_integer<uint64_t>(word.text, 16))) {
            row = heading.rest.substr(word.start);
        }
    }
    return row;
}

bool is_perf_comment(std::string_view line) {
    if (!line.starts_with('#')) {
        return false;
    }
    const PerfHeading heading = parse_perf_heading(line);
    const bool has_own_name = line.size() > 1 && line[1] != ' ' && line[1] != '\t';
    return heading.tid < 0 || !(heading.time || (has_own_name && heading.is_certain));
}

}  // namespace perf_java
