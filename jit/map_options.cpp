#include "jit/map_options.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace perf_java {
namespace {

bool apply_option_value(std::string_view name, std::string_view value, AgentOptions& options) {
    if ((name == "dir" || name == "connect") && value.starts_with('/')) {
        (name == "dir" ? options.folder : options.socket) = value;
        return true;
    }
    uint32_t kilobytes = 0;
    const char* end = value.data() + value.size();
    if (name == "journal_kb" && std::from_chars(value.data(), end, kilobytes).ptr == end && kilobytes > 0) {
        options.journal_bytes = uint64_t{kilobytes} << 10;
        return true;
    }
    return false;
}

bool apply_option(std::string_view word, AgentOptions& options) {
    if (const size_t equals = word.find('='); equals != std::string_view::npos) {
        return apply_option_value(word.substr(0, equals), word.substr(equals + 1), options);
    }
    const std::pair<std::string_view, Unfold> unfoldings[] = {
        {"unfold", Unfold::leaf_in_root}, {"unfoldsimple", Unfold::leaf}, {"unfoldall", Unfold::all}};
    for (const auto& [name, unfold] : unfoldings) {
        if (word == name) {
            options.map.unfold = std::max(options.map.unfold, unfold);
            return true;
        }
    }
    const std::pair<std::string_view, bool*> switches[] = {
        {"msig", &options.map.signatures},
        {"dottedclass", &options.map.dotted_class},
        {"cleanclass", &options.map.clean_class},
        {"sourcepos", &options.map.source_position},
        {"annotate_java_frames", &options.map.annotate},
        {"use_semicolon_unfold_delimiter", &options.map.semicolons},
        {"follow", &options.follow},
        {"unfollow", &options.unfollow},
        {"jitdump", &options.jitdump},
        {"exceptions", &options.exceptions},
        {"debug_dump_unfold_entries", &options.asks_for_debug_dump}};
    for (const auto& [name, target] : switches) {
        if (word == name) {
            *target = true;
            return true;
        }
    }
    return false;
}

}  // namespace

AgentOptions parse_agent_options(std::string_view text) {
    constexpr std::string_view separators = ", \t\r\n";
    AgentOptions options;
    for (size_t start = 0; (start = text.find_first_not_of(separators)) != std::string_view::npos;) {
        text.remove_prefix(start);
        std::string_view word = text.substr(0, text.find_first_of(separators));
        if (word.starts_with("dir=") || word.starts_with("connect=")) {
            word = text.substr(0, text.find(','));
            word = word.substr(0, word.find_last_not_of(separators) + 1);
        }
        if (!apply_option(word, options)) {
            options.unknown.emplace_back(word);
        }
        text.remove_prefix(word.size());
    }
    options.follow = options.follow || options.jitdump;
    return options;
}

}  // namespace perf_java
