#include "formats/text/marked_sections.h"

#include <fmt/core.h>

#include <map>
#include <ranges>

#include "formats/text/facts.h"
#include "os/text.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java::views {
namespace {

using Names = std::vector<std::string>;

/// The five heaviest places that have this share or more. `place_of` gives the Names of a stack's, or
/// nothing.
template <typename PlaceOf>
std::vector<std::pair<Names, uint64_t>> heaviest_places(const Profile& profile, double least_percent,
                                                        PlaceOf place_of) {
    constexpr size_t most_rows = 5;

    const std::vector<uint64_t> weights = self_weights(profile);
    std::map<Names, uint64_t> places;
    for (StackId stack = 1; stack < weights.size(); ++stack) {
        if (const std::optional<Names> place =
                weights[stack] > 0 ? place_of(profile.frames_of(stack)) : std::nullopt) {
            places[*place] += weights[stack];
        }
    }
    std::vector<std::pair<Names, uint64_t>> rows{places.begin(), places.end()};
    std::erase_if(rows,
                  [&](const auto& row) { return percent_of(row.second, profile.total()) < least_percent; });
    std::ranges::stable_sort(rows, std::greater{}, &std::pair<Names, uint64_t>::second);
    rows.resize(std::min(rows.size(), most_rows));
    return rows;
}

bool is_of_the_program(const Profile& profile, FrameId frame) {
    const std::string_view name = profile.name(frame);
    return is_java(profile.frames()[frame].kind) && !name.starts_with("java.") && !name.starts_with("jdk.") &&
           !name.starts_with("sun.") && !name.starts_with('[') && !contains(name, "$$Lambda");
}

}  // namespace

std::optional<Pinning> pinning(const Profile& profile) {
    const uint64_t total = weight_with(profile, pinned_frame_name);
    if (total == 0) {
        return std::nullopt;
    }
    const auto place_of = [&](const std::vector<FrameId>& frames) -> std::optional<Names> {
        constexpr size_t most_named = 3;
        if (std::ranges::count(frames, pinned_frame_name,
                               [&](FrameId frame) { return profile.name(frame); }) == 0) {
            return std::nullopt;
        }
        Names names;
        for (auto frame = frames.rbegin();
             profile.name(*frame) != pinned_frame_name && names.size() < most_named; ++frame) {
            if (is_of_the_program(profile, *frame)) {
                names.emplace_back(profile.name(*frame));
            }
        }
        return names;
    };
    Pinning found{share_of(profile, total).amount};
    for (const auto& [names, weight] : heaviest_places(profile, 0, place_of)) {
        found.places.push_back({names, share_of(profile, weight)});
    }
    return found;
}

std::string pinned_section(const TrackSummary& summary) {
    if (!summary.pinned) {
        return {};
    }
    const Metric& metric = summary.track.metric;
    TextTable table{{"share", amount_heading(metric), "where"}};
    for (const auto& [frames, weight] : summary.pinned->places) {
        table.add({percent_cell(weight.percent), amount_cell(weight, metric),
                   frames.empty() ? "the JDK" : join(frames, " < ")});
    }
    return fmt::format("\nVirtual threads were pinned to their carriers for {}\n{}",
                       amount_with_unit(summary.pinned->total.value, metric), table.text());
}

std::vector<InlinedCode> inlined_code_places(const Profile& profile) {
    const auto is_mark = [&](FrameId frame) {
        return profile.name(frame).starts_with(inlined_code_frame_name);
    };
    if (std::ranges::none_of(std::views::iota(FrameId{0}, FrameId(profile.frames().size())), is_mark)) {
        return {};
    }
    const auto place_of = [&](const std::vector<FrameId>& frames) -> std::optional<Names> {
        const auto mark = std::ranges::find_if(frames, is_mark);
        if (mark == frames.end() || mark == frames.begin()) {
            return std::nullopt;
        }
        return Names{std::string{profile.name(*std::prev(mark))},
                     std::string{profile.text(profile.frames()[*mark].descriptor)}};
    };
    std::vector<InlinedCode> found;
    for (const auto& [names, weight] : heaviest_places(profile, 1, place_of)) {
        found.push_back({names[0], names[1], share_of(profile, weight)});
    }
    return found;
}

std::string inlined_code_section(const TrackSummary& summary) {
    const Metric& metric = summary.track.metric;
    TextTable table{{"share", amount_heading(metric), "holder (and candidates)"}};
    for (const auto& [holder, candidates, weight] : summary.inlined_code) {
        table.add({percent_cell(weight.percent), amount_cell(weight, metric),
                   fmt::format("{} {}", holder, candidates)});
    }
    return summary.inlined_code.empty()
               ? ""
               : fmt::format("\nWhat {} may be\n{}", inlined_code_frame_name, table.text());
}

}  // namespace perf_java::views
