#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profile/frame.h"

/// The colours of a flame graph. A palette picks a hue by a frame's kind or name, and the name picks the
/// shade.
namespace perf_java {

enum class Palette : uint8_t {
    hot,
    mem,
    io,
    wakeup,
    chain,
    java,
    js,
    perl,
    red,
    green,
    blue,
    aqua,
    yellow,
    purple,
    orange,
    /// Only as hues of other palettes.
    pale_green,
    grey,
};

/// Throws UsageError.
Palette parse_palette(std::string_view name);

/// The plain palette from which a frame takes its colour. `name` has no kind suffix.
Palette hue_of(Palette palette, std::string_view name, FrameKind kind);

/// "rgb(R,G,B)". Any 64 bits choose the shade.
std::string shade_of(Palette hue, uint64_t choice);

/// The choice of shade that gives a name the same colour in every graph.
uint64_t shade_choice(std::string_view name);

/// Red for growth and blue for decline, the deeper the nearer `change` is to 1 or -1.
std::string change_colour(double change);

struct Background {
    std::string top;
    std::string bottom;
};

/// `name` is yellow, blue, green, grey or #rrggbb, or empty for the palette's own. Throws UsageError.
Background background_for(std::string_view name, Palette palette);

}  // namespace perf_java
