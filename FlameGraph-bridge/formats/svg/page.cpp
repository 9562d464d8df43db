#include "formats/svg/page.h"

#include <fmt/core.h>

#include <cmath>

#include "generated/svg_script.h"

namespace perf_java {

SvgPage::SvgPage(const SvgOptions& options, const XmlText& xml, size_t rows)
    : options_{options},
      xml_{xml},
      frames_top_{std::ceil(options.font_size * ((options.subtitle.empty() ? 3.5 : 5) +
                                                 1.5 * static_cast<double>(options.findings.size())))},
      frames_bottom_{frames_top_ + options.row_height * static_cast<double>(rows)},
      height_{std::ceil(frames_bottom_ + options.font_size * 4)} {}

double SvgPage::row_top(size_t depth) const {
    const double offset = options_.row_height * static_cast<double>(depth);
    return options_.inverted ? frames_top_ + offset : frames_bottom_ - options_.row_height - offset;
}

std::string SvgPage::text(std::string_view attributes, double x, double y, std::string_view content) const {
    return fmt::format("<text {} x=\"{:g}\" y=\"{:.1f}\">{}</text>\n", attributes, x, y, xml_(content));
}

std::string SvgPage::opening(double full_weight, bool has_omitted_frames) const {
    const Background background = background_for(options_.background, options_.palette);
    const double size = options_.font_size;
    const int right = options_.width - margin;
    std::string page = fmt::format(
        R"(<?xml version="1.0" encoding="{0}" standalone="no"?>
<svg version="1.1" width="{1}" height="{2}" viewBox="0 0 {1} {2}" font-family="{3}, sans-serif" font-size="{4}" )"
        R"svg(xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink">
<desc>{5}</desc>
<linearGradient id="background" x2="0" y2="1"><stop stop-color="{6}"/><stop offset="1" stop-color="{7}"/></linearGradient>
<style>
.control {{ cursor: pointer; fill: #245a9c }}
.control:hover, .on {{ font-weight: bold }}
#frames > * {{ cursor: pointer }}
#frames > :hover rect {{ stroke: #000; stroke-width: 0.6 }}
#frames .match rect {{ fill: rgb(230,60,230) }}
.caller {{ opacity: 0.5 }}
.hide {{ display: none }}
.bar {{ fill: #fff; opacity: 0.92 }}
</style>
<rect width="{1}" height="{2}" fill="url(#background)"/>
)svg",
        options_.encoding, options_.width, height_, xml_(options_.font), size, xml_(options_.notes),
        background.top, background.bottom);
    page += text(fmt::format(R"(id="title" text-anchor="middle" font-size="{}")", size + 5),
                 options_.width / 2.0, 2 * size, options_.title);
    if (!options_.subtitle.empty()) {
        page += text(R"(id="subtitle" text-anchor="middle" fill="#555")", options_.width / 2.0, 3.7 * size,
                     options_.subtitle);
    }
    double baseline = 3.7 * size;
    for (const std::string& line : options_.findings) {
        baseline += 1.5 * size;
        page += text(R"(class="findings" text-anchor="middle")", options_.width / 2.0, baseline, line);
    }
    return page + fmt::format(R"(<g id="frames" data-left="{}" data-width="{}" data-weight="{}" )"
                              R"(data-letter="{}" data-name-type="{}" data-omits="{}">)"
                              "\n",
                              margin, right - margin, full_weight, size * options_.font_width,
                              xml_(options_.name_type), has_omitted_frames);
}

std::string SvgPage::closing(const std::set<Palette>& hues) const {
    std::vector<std::pair<std::string, std::string_view>> keys;
    if (options_.tree.has_baseline) {
        const double growth = options_.negate ? -1 : 1;
        keys = {{change_colour(0.7 * growth), "grew"}, {change_colour(-0.7 * growth), "shrank"}};
        if (options_.comparison == SvgComparison::by_total) {
            keys.emplace_back(shade_of(Palette::orange, 200), "new");
            keys.emplace_back(shade_of(Palette::aqua, 200), "vanished");
        }
        if (options_.noise_by_name) {
            keys.emplace_back(change_colour(0), "within the noise");
        }
    } else if (options_.palette == Palette::java && options_.kept_colours == nullptr) {
        constexpr std::pair<Palette, std::string_view> meanings[] = {
            {Palette::green, "Java"},      {Palette::aqua, "inlined"}, {Palette::pale_green, "interpreted"},
            {Palette::purple, "JVM stub"}, {Palette::yellow, "C++"},   {Palette::red, "native or other"},
            {Palette::orange, "kernel"}};
        for (const auto& [hue, meaning] : meanings) {
            if (hues.contains(hue)) {
                keys.emplace_back(shade_of(hue, 125), meaning);
            }
        }
    }
    const double size = options_.font_size;
    const double baseline = frames_bottom_ + 3.1 * size;
    std::string legend;
    double x = margin;
    for (const auto& [colour, meaning] : keys) {
        legend += fmt::format(
            R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="{}"/><text x="{:.1f}" y="{:.1f}">{}</text>)",
            x + 0.45 * size, baseline - 0.35 * size, 0.45 * size, colour, x + 1.2 * size, baseline, meaning);
        x += size * (2.6 + options_.font_width * static_cast<double>(meaning.size()));
    }
    const double right = options_.width - margin;
    const auto bar = [&](std::string_view id, double top, double bottom) {
        return fmt::format(R"(<g id="{}"><rect class="bar hide" y="{:g}" width="{}" height="{:g}"/>)", id,
                           top, options_.width, bottom - top);
    };
    // The script keeps both bars in the window, so they come after the frames, which they may cover.
    std::string page = "</g>\n" + bar("top-bar", 0, 3 * size);
    page += text(R"(id="unzoom" class="control hide")", margin, 2 * size, "Reset zoom");
    page +=
        text(R"(id="search" class="control hide" text-anchor="end")", right - 3 * size, 2 * size, "Search");
    page += text(R"(id="ignorecase" class="control hide" text-anchor="end")", right, 2 * size, "ic");
    page += "</g>\n" + bar("bottom-bar", frames_bottom_, height_);
    page += text(R"(id="details")", margin, frames_bottom_ + 1.5 * size, "");
    page += text(R"(id="matched" text-anchor="end")", right, baseline, "");
    return page +
           fmt::format("<g id=\"legend\" fill=\"#555\">{}</g></g>\n<script><![CDATA[{}]]></script>\n</svg>\n",
                       legend, embedded::svg_script);
}

}  // namespace perf_java
