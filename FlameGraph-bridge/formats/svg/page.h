#pragma once

#include <set>
#include <string>

#include "formats/svg/write.h"
#include "formats/svg/xml_text.h"

namespace perf_java {

/// All of a flame graph but its frames: the size, the titles, the controls and the legend.
class SvgPage {
public:
    static constexpr int margin = 10;

    /// `rows` counts the root's too.
    SvgPage(const SvgOptions& options, const XmlText& xml, size_t rows);

    /// The top of the row that is `depth` from the root.
    double row_top(size_t depth) const;

    /// What comes before the frames. `full_weight` is that of the whole width.
    std::string opening(double full_weight, bool has_omitted_frames) const;
    /// What comes after them. `hues` are those that were used, for the legend.
    std::string closing(const std::set<Palette>& hues) const;

private:
    std::string text(std::string_view attributes, double x, double y, std::string_view content) const;

    const SvgOptions& options_;
    const XmlText& xml_;
    double frames_top_;
    double frames_bottom_;
    double height_;
};

}  // namespace perf_java
