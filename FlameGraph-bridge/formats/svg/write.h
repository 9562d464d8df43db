#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>

#include "formats/call_tree.h"
#include "formats/svg/palette.h"
#include "os/output_file.h"

namespace perf_java {

/// What to add to the frames of one function. All of it is plain text.
struct FrameAttributes {
    /// Replaces the tooltip.
    std::optional<std::string> title;
    /// Attributes of the frame's element, which is a link if there is an `xlink:href`.
    std::map<std::string, std::string> attributes;
};

/// How a profile with a baseline is drawn.
enum class SvgComparison : uint8_t {
    /// As flamegraph.pl: the later profile's widths, coloured by the change in each frame's own weight.
    by_self,
    /// Both profiles' widths together, so that what vanished shows, coloured by the change in the total.
    by_total,
};

/// A method's `noise_per_root`, for weights.
struct MethodNoise {
    double drawn = std::numeric_limits<double>::infinity();
    /// Of the amounts, which are not what is drawn if the baseline was scaled.
    double amount = std::numeric_limits<double>::infinity();
};

struct SvgOptions {
    TreeOptions tree;
    SvgComparison comparison = SvgComparison::by_self;
    /// For `by_total`: what is within both noises is not coloured.
    std::optional<std::vector<std::pair<std::string_view, MethodNoise>>> noise_by_name;
    /// What the baseline's amounts were multiplied by.
    double baseline_scale = 1;
    /// Shows the kind suffixes. Otherwise they only choose colours.
    bool shows_suffixes = false;

    std::string title = "Flame Graph";
    std::string subtitle;
    /// Lines under the subtitle.
    std::vector<std::string> findings;
    std::string notes;
    /// By default, the metric's unit.
    std::optional<std::string> count_name;
    std::string name_type = "Function:";
    std::string encoding = "UTF-8";

    int width = 1200;
    double row_height = 16;
    /// Frames narrower than either of these are left out.
    double min_pixels = 0.1;
    double min_percent = 0;
    std::string font = "Verdana";
    double font_size = 12;
    /// A character's mean width, as a share of the font's size.
    double font_width = 0.59;

    Palette palette = Palette::hot;
    std::string background;
    bool random_shades = false;
    /// Colours by name that win over the palette. The writer adds those that it chooses.
    std::map<std::string, std::string>* kept_colours = nullptr;

    /// The root at the top.
    bool inverted = false;
    /// Swaps the colours of a comparison.
    bool negate = false;
    /// The weight of the full width, if that is more than the profile's.
    uint64_t total = 0;
    /// Scales the counts that are shown.
    double factor = 1;
    std::map<std::string, FrameAttributes> attributes_by_name;
};

/// A flame graph with zoom and search, that needs no other file and reads well without its script.
void write_svg(const Profile& profile, const SvgOptions& options, OutputFile& output);

/// The text of flamegraph.pl's --nameattr: on each line a function's name, then `ATTRIBUTE=VALUE` after each
/// tab. Throws, naming `path` and the line, for what it cannot take.
std::map<std::string, FrameAttributes> parse_name_attributes(std::string_view text, const std::string& path);

/// The text of its palette.map: `NAME->rgb(R,G,B)` on each line. Throws in the same way.
std::map<std::string, std::string> parse_palette_map(std::string_view text, const std::string& path);
std::string palette_map_text(const std::map<std::string, std::string>& colours);

}  // namespace perf_java
