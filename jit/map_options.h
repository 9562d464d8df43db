#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace perf_java {

enum class Unfold : uint8_t {
    /// One line for each compiled method.
    none,
    /// `unfold`: "leaf in root".
    leaf_in_root,
    /// `unfoldsimple`: "leaf". It wins over `unfold`.
    leaf,
    /// `unfoldall`: "root->mid->leaf". It wins over both.
    all,
};

/// How a map spells its names.
struct MapOptions {
    Unfold unfold = Unfold::none;
    /// `msig`
    bool signatures = false;
    /// `dottedclass`
    bool dotted_class = false;
    /// `cleanclass`
    bool clean_class = false;
    /// `sourcepos`
    bool source_position = false;
    /// `annotate_java_frames`
    bool annotate = false;
    /// `use_semicolon_unfold_delimiter`
    bool semicolons = false;

    bool operator==(const MapOptions&) const = default;
};

/// Everything that an option string can say.
struct AgentOptions {
    MapOptions map;
    bool follow = false;
    bool unfollow = false;
    /// Implies `follow`.
    bool jitdump = false;
    bool exceptions = false;
    /// `dir=`: where the agent puts the files that it writes itself.
    std::string folder = "/tmp";
    /// `connect=`: a client's socket.
    std::string socket;
    /// `journal_kb=`: the history that one journal file holds before the next is begun.
    uint64_t journal_bytes = 32 << 20;
    /// `debug_dump_unfold_entries`, which is accepted and does nothing.
    bool asks_for_debug_dump = false;
    /// Words that are no option, or whose value is bad.
    std::vector<std::string> unknown;
};

/// Whole words between commas or spaces. A path, as in `dir=/a b`, runs to the next comma.
AgentOptions parse_agent_options(std::string_view text);

inline MapOptions parse_map_options(std::string_view text) {
    return parse_agent_options(text).map;
}

/// For the message about an unknown word.
constexpr std::string_view known_options =
    "unfold, unfoldsimple, unfoldall, msig, dottedclass, cleanclass, sourcepos, annotate_java_frames, "
    "use_semicolon_unfold_delimiter, follow, unfollow, jitdump, exceptions, dir=/FOLDER, journal_kb=N";

}  // namespace perf_java
