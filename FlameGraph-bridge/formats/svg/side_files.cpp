// The two files that flamegraph.pl keeps beside its input. Their text ends up in tags, so it is checked.
#include <fmt/core.h>

#include <algorithm>

#include "formats/svg/write.h"
#include "os/error.h"

namespace perf_java {
namespace {

/// Calls `read` with each line that is not blank. It returns false for a bad one.
void read_side_file(std::string_view text, const std::string& path, const char* fix,
                    const std::function<bool(std::string_view line)>& read) {
    text.remove_prefix(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
    for (const std::string_view line : split(text, "\r\n")) {
        if (!trim(line).empty() && !read(trim(line))) {
            throw Error{
                fmt::format("Cannot read line {} of {}: {}", 1 + std::count(text.data(), line.data(), '\n'),
                            path, printable(line.substr(0, 80))),
                fix};
        }
    }
}

bool is_attribute_name(std::string_view name) {
    name.remove_prefix(name.starts_with("xlink:") ? 6 : 0);
    return !name.empty() && name[0] >= 'a' && name[0] <= 'z' && !name.starts_with("xml") &&
           name != "data-at" && name != "data-name" && std::ranges::all_of(name, [](unsigned char c) {
               return std::isalnum(c) != 0 || c == '-' || c == '_';
           });
}

/// Reads `a="1" b='2'`, which the script would paste into the tag.
bool add_written_attributes(std::string_view text, std::map<std::string, std::string>& attributes) {
    for (text = trim(text); !text.empty();) {
        const size_t equals = text.find('=');
        const std::string_view value = trim(text.substr(equals + 1));
        const size_t close = value.starts_with('"') || value.starts_with('\'') ? value.find(value[0], 1)
                                                                               : std::string_view::npos;
        if (equals == std::string_view::npos || close == std::string_view::npos ||
            !is_attribute_name(trim(text.substr(0, equals)))) {
            return false;
        }
        attributes[std::string{trim(text.substr(0, equals))}] = value.substr(1, close - 1);
        text = trim(value.substr(close + 1));
    }
    return true;
}

bool add_name_attribute(std::string_view field, FrameAttributes& frame) {
    const size_t equals = field.find('=');
    if (equals == std::string_view::npos) {
        return false;
    }
    const std::string name{trim(field.substr(0, equals))};
    const std::string_view value = field.substr(equals + 1);
    if (name == "g_extra" || name == "a_extra") {
        return add_written_attributes(value, frame.attributes);
    }
    if (name == "title") {
        frame.title = value;
    } else if (name == "href") {
        frame.attributes["xlink:href"] = value;
        frame.attributes.try_emplace("target", "_top");
    } else if (is_attribute_name(name)) {
        frame.attributes[name] = value;
    } else {
        return false;
    }
    return true;
}

}  // namespace

std::map<std::string, FrameAttributes> parse_name_attributes(std::string_view text, const std::string& path) {
    std::map<std::string, FrameAttributes> by_name;
    read_side_file(text, path,
                   "Write a function's name, and after each tab one of title=, href=, target=, id=, class=, "
                   "g_extra= or a_extra=.",
                   [&](std::string_view line) {
                       const std::vector<std::string_view> fields = split(line, "\t");
                       FrameAttributes& frame = by_name[printable(fields[0])];
                       return fields.size() > 1 &&
                              std::ranges::all_of(std::span{fields}.subspan(1), [&](auto field) {
                                  return add_name_attribute(field, frame);
                              });
                   });
    return by_name;
}

std::map<std::string, std::string> parse_palette_map(std::string_view text, const std::string& path) {
    std::map<std::string, std::string> colours;
    read_side_file(
        text, path, "Each line is NAME->rgb(R,G,B). Correct it, or delete the file.",
        [&](std::string_view line) {
            const size_t arrow = line.rfind("->");
            const std::string_view colour = arrow == std::string_view::npos ? "" : line.substr(arrow + 2);
            colours[std::string{line.substr(0, arrow)}] = colour;
            return !colour.empty() && std::ranges::all_of(colour, [](char c) {
                return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("#(), .%", {&c, 1});
            });
        });
    return colours;
}

std::string palette_map_text(const std::map<std::string, std::string>& colours) {
    std::string text;
    for (const auto& [name, colour] : colours) {
        text += fmt::format("{}->{}\n", name, colour);
    }
    return text;
}

}  // namespace perf_java
