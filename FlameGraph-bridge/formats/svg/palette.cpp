#include "formats/svg/palette.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

using Rgb = std::array<int, 3>;

/// A plain palette's shades lie between two colours. The others have none.
struct PaletteRow {
    std::string_view name;
    Rgb dark;
    Rgb light;
};

/// In the order of `Palette`.
constexpr PaletteRow palette_rows[] = {
    {"hot", {222, 62, 28}, {254, 222, 52}},
    {"mem", {20, 186, 70}, {40, 236, 200}},
    {"io", {104, 108, 204}, {150, 154, 244}},
    {"wakeup"},
    {"chain"},
    {"java"},
    {"js"},
    {"perl"},
    {"red", {224, 92, 88}, {250, 134, 128}},
    {"green", {72, 196, 80}, {118, 234, 112}},
    {"blue", {104, 116, 222}, {146, 158, 252}},
    {"aqua", {76, 188, 196}, {122, 222, 226}},
    {"yellow", {196, 190, 58}, {230, 224, 84}},
    {"purple", {190, 112, 212}, {224, 152, 244}},
    {"orange", {222, 128, 24}, {252, 170, 52}},
    {"", {168, 216, 150}, {196, 238, 178}},
    {"", {176, 180, 186}, {200, 204, 210}},
};

bool looks_like_java(std::string_view name) {
    const size_t separator = name.find_first_of("./");
    const bool has_class = std::ranges::any_of(name, [](char c) { return c >= 'A' && c <= 'Z'; });
    return contains(name, ":::") ||
           (separator != std::string_view::npos && separator > 0 && has_class && name[0] != '[' &&
            !contains(name.substr(0, separator), "::") && !contains(name, "`") && !contains(name, ".isra.") &&
            !contains(name, ".part.") && !contains(name, ".constprop.") && !name.ends_with(".cold"));
}

Palette java_hue(std::string_view name, FrameKind kind) {
    switch (kind) {
        case FrameKind::compiled:
            return Palette::green;
        case FrameKind::inlined:
            return Palette::aqua;
        case FrameKind::interpreted:
            return Palette::pale_green;
        case FrameKind::stub:
            return Palette::purple;
        case FrameKind::kernel:
            return Palette::orange;
        default:
            if (kind == FrameKind::label && (name == "[truncated]" || looks_like_java(name))) {
                return name == "[truncated]" ? Palette::grey : Palette::green;
            }
            return contains(name, "::") ? Palette::yellow : Palette::red;
    }
}

Palette js_hue(std::string_view name, FrameKind kind) {
    if (is_java(kind)) {
        return contains(name, "/") ? Palette::green : Palette::aqua;
    }
    if (contains(name, "::")) {
        return Palette::yellow;
    }
    if (trim(name).empty() || contains(name.substr(std::min(name.find('/'), name.size())), ".js")) {
        return Palette::green;
    }
    return contains(name, ":") ? Palette::aqua : kind == FrameKind::kernel ? Palette::orange : Palette::red;
}

Palette perl_hue(std::string_view name, FrameKind kind) {
    if (contains(name, "::")) {
        return Palette::yellow;
    }
    if (contains(name, "Perl") || contains(name, ".pl")) {
        return Palette::green;
    }
    return kind == FrameKind::kernel ? Palette::orange : Palette::red;
}

}  // namespace

Palette parse_palette(std::string_view name) {
    std::vector<std::string> names;
    for (const PaletteRow& row : std::span{palette_rows}.first(static_cast<size_t>(Palette::pale_green))) {
        if (row.name == name) {
            return static_cast<Palette>(names.size());
        }
        names.emplace_back(row.name);
    }
    throw UsageError{fmt::format("There is no palette '{}'", name),
                     fmt::format("Give --colors one of {}.", join(names, ", "))};
}

Palette hue_of(Palette palette, std::string_view name, FrameKind kind) {
    if (name == "--" || name == "-") {
        return Palette::grey;
    }
    switch (palette) {
        case Palette::java:
            return java_hue(name, kind);
        case Palette::js:
            return js_hue(name, kind);
        case Palette::perl:
            return perl_hue(name, kind);
        case Palette::wakeup:
            return Palette::aqua;
        case Palette::chain:
            return kind == FrameKind::waker ? Palette::aqua : Palette::blue;
        default:
            return palette;
    }
}

std::string shade_of(Palette hue, uint64_t choice) {
    const PaletteRow& row = palette_rows[static_cast<size_t>(hue)];
    const auto mix = [&](size_t channel) {
        return row.dark[channel] +
               (row.light[channel] - row.dark[channel]) * static_cast<int>(choice % 251) / 250;
    };
    return fmt::format("rgb({},{},{})", mix(0), mix(1), mix(2));
}

uint64_t shade_choice(std::string_view name) {
    // FNV-1a, since std::hash may differ between builds.
    uint64_t hash = 0xcbf29ce484222325;
    for (const char c : name) {
        hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    }
    return hash;
}

std::string change_colour(double change) {
    const auto pale = static_cast<int>(std::lround(232 - 122 * std::sqrt(std::min(std::abs(change), 1.0))));
    return change == 0  ? "rgb(250,250,250)"
           : change > 0 ? fmt::format("rgb(255,{0},{0})", pale)
                        : fmt::format("rgb({0},{0},255)", pale);
}

Background background_for(std::string_view name, Palette palette) {
    if (name.empty()) {
        const bool is_waiting =
            palette == Palette::io || palette == Palette::wakeup || palette == Palette::chain;
        name = palette == Palette::mem   ? "green"
               : is_waiting              ? "blue"
               : palette >= Palette::red ? "grey"
                                         : "yellow";
    }
    if (name.size() == 7 && name[0] == '#' && parse_integer<uint32_t>(name.substr(1), 16)) {
        return {std::string{name}, std::string{name}};
    }
    constexpr std::array<const char*, 3> backgrounds[] = {{"yellow", "#f6f6f0", "#f3f1cc"},
                                                          {"blue", "#f4f5f8", "#dfe3fb"},
                                                          {"green", "#f3f7f3", "#dcf3dc"},
                                                          {"grey", "#fafafa", "#e9e9eb"}};
    for (const auto& [its_name, top, bottom] : backgrounds) {
        if (name == its_name || (name == "gray" && its_name == std::string_view{"grey"})) {
            return {top, bottom};
        }
    }
    throw UsageError{fmt::format("There is no background '{}'", name),
                     "Give --bgcolors yellow, blue, green, grey or #rrggbb."};
}

}  // namespace perf_java
