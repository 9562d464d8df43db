#include <fmt/core.h>

#include <cmath>

#include "cli/command.h"
#include "cli/script_flags.h"
#include "formats/svg/write.h"
#include "formats/svg/xml_text.h"
#include "os/error.h"
#include "os/status.h"
#include "profile/units.h"

namespace perf_java {
namespace {

constexpr const char* palette_map_path = "palette.map";

/// The flags that need more than copying into SvgOptions.
struct FlameFlags {
    std::string title;
    std::string min_width = "0.1";
    std::string colours = "hot";
    std::string attributes_path;
    std::optional<std::string> differential;
    double width = 1200;
    double total = 0;
    bool hashes = false;
    bool keeps_palette = false;
};

void add_flame_flags(Flags& flags, FlameFlags& given, SvgOptions& svg) {
    flags.under("Text")
        .add("title", "TEXT", given.title, "Set the title.")
        .add("subtitle", "TEXT", svg.subtitle, "Add a second line under the title.")
        .add("notes", "TEXT", svg.notes, "Keep this text in the file, without showing it.")
        .add("countname", "TEXT", svg.count_name, "Name the unit of the counts (default samples).")
        .add("nametype", "TEXT", svg.name_type, "Put this before a frame's name (default 'Function:').")
        .add("nameattr", "FILE", given.attributes_path,
             "Read links, titles and attributes for functions from this file.")
        .add("encoding", "NAME", svg.encoding,
             "Read the input and write the SVG in this encoding (default UTF-8).");
    flags.under("Layout")
        .add("reverse", svg.tree.reverse, "Merge the stacks from their leaves.")
        .add("inverted", svg.inverted, "Put the root at the top.")
        .add("flamechart", svg.tree.keep_order, "Keep the order of the lines, in place of sorting them.")
        .add("width", "PIXELS", given.width, "Set the picture's width (default 1200).")
        .add("height", "PIXELS", svg.row_height, "Set a row's height (default 16).")
        .add("minwidth", "PIXELS|N%", given.min_width, "Leave out narrower frames (default 0.1).")
        .add("fonttype", "NAME", svg.font, "Set the font (default Verdana).")
        .add("fontsize", "PIXELS", svg.font_size, "Set the font's size (default 12).")
        .add("fontwidth", "RATIO", svg.font_width,
             "Set a letter's width, as a share of that size (default 0.59).");
    flags.under("Colours")
        .add("colors", "NAME", given.colours,
             "Use this palette: hot (the default), mem, io, wakeup, chain, java, js, perl, red, green, blue, "
             "aqua, yellow, purple or orange.")
        .add("bgcolors", "NAME", svg.background, "Use this background: yellow, blue, green, grey or #rrggbb.")
        .add("hash", given.hashes, "Choose shades by name, which is the default.")
        .add("random", svg.random_shades, "Choose shades at random.")
        .add("cp", given.keeps_palette, "Keep each name's colour in ./palette.map, for later pictures.")
        .add("negate", svg.negate, "Swap the colours of a differential graph.");
    flags.under("Counts")
        .add("total", "COUNT", given.total, "Let the full width stand for this count.")
        .add("factor", "N", svg.factor, "Multiply the counts that are shown by N.")
        .add("diff", "yes|no", given.differential,
             "Say whether the lines have two counts, if that is in doubt.");
}

double in_range(const char* flag, double value, double least, double most) {
    if (!(value >= least && value <= most)) {
        throw UsageError{fmt::format("{} is out of range", flag),
                         fmt::format("Give a number from {:g} to {:g}.", least, most)};
    }
    return value;
}

void read_min_width(std::string_view text, SvgOptions& svg) {
    const bool is_share = text.ends_with('%');
    text.remove_suffix(is_share ? 1 : 0);
    double number = -1;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ptr != text.data() + text.size() ||
        !(number >= 0)) {
        throw UsageError{fmt::format("--minwidth cannot take '{}'", text),
                         "Give pixels, such as 0.5, or a share, such as 1%."};
    }
    svg.min_pixels = is_share ? 0 : number;
    svg.min_percent = is_share ? number : 0;
}

/// Checks all that can be checked before the input is read.
void apply_flame_flags(const FlameFlags& given, SvgOptions& svg) {
    svg.title = !given.title.empty()  ? given.title
                : svg.tree.keep_order ? "Flame Chart"
                : svg.inverted        ? "Icicle Graph"
                                      : "Flame Graph";
    svg.width = static_cast<int>(in_range("--width", given.width, 21, 1e7));
    in_range("--height", svg.row_height, 1, 1e4);
    in_range("--fontsize", svg.font_size, 1, 1e3);
    in_range("--fontwidth", svg.font_width, 0.01, 100);
    in_range("--factor", svg.factor, 1e-18, 1e18);
    in_range("--total", given.total, 0, 1e19);
    read_min_width(given.min_width, svg);
    svg.palette = parse_palette(given.colours);
    svg.random_shades &= !given.hashes;
    background_for(svg.background, svg.palette);
    const XmlText checks_encoding{svg.encoding};
    if (given.differential && given.differential != "yes" && given.differential != "no") {
        throw UsageError{fmt::format("--diff cannot take '{}'", *given.differential), "Give yes or no."};
    }
    if (!given.attributes_path.empty()) {
        svg.attributes_by_name =
            parse_name_attributes(read_file(given.attributes_path), given.attributes_path);
    }
}

constexpr const char* flamegraph_help = R"(Usage: perf-java flamegraph [flags] [FILE]... > out.svg

Examples:
  perf-java flamegraph --colors java --title Shop out.folded > out.svg
  perf-java flamegraph --reverse --inverted out.folded > callers.svg

Draws folded stacks as a flame graph, as flamegraph.pl does. With no file, it reads stdin.)";

int flamegraph(Arguments arguments) {
    Flags flags{flamegraph_help};
    FlameFlags given;
    SvgOptions svg;
    add_flame_flags(flags, given, svg);
    const std::vector<std::string> paths = parse_script_flags(flags, arguments);
    apply_flame_flags(given, svg);
    std::map<std::string, std::string> kept_colours;
    if (given.keeps_palette) {
        kept_colours = parse_palette_map(try_read_file(palette_map_path).value_or(""), palette_map_path);
        svg.kept_colours = &kept_colours;
    }

    const Profile profile =
        read_and_warn(paths, {.detail = svg.tree.keep_order ? Detail::order : Detail::totals,
                              .script = ScriptStyle{.mark_kernel = true, .mark_jit = true},
                              .counts = !given.differential           ? FoldedCounts::either
                                        : given.differential == "yes" ? FoldedCounts::two
                                                                      : FoldedCounts::one});
    const Metric& metric = profile.metrics()[0];
    svg.tree.has_baseline = profile.metrics().size() == 2 && profile.metrics()[1].name == "before";
    svg.count_name = svg.count_name.value_or(metric.unit);
    svg.total = static_cast<uint64_t>(std::min(given.total * std::pow(10.0, metric.decimals), 1.8e19));
    if (svg.total > 0 && svg.total < profile.total()) {
        print_warning(fmt::format("--total is less than the input's {}, so it is not used.",
                                  amount_with_unit(profile.total(), metric)));
    }
    OutputFile output{"-"};
    write_svg(profile, svg, output);
    output.commit();
    if (given.keeps_palette) {
        write_file(palette_map_path, palette_map_text(kept_colours));
    }
    return 0;
}

const Command flamegraph_command{"flamegraph", flamegraph};

}  // namespace
}  // namespace perf_java
