#include "formats/text/marked_sections.h"

#include <map>
#include <ranges>

#include "formats/text/table.h"
#include "os/text.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java {

namespace {

/// A row for each of the five heaviest places that have this share or more. `place_of` gives a stack's, or an
/// empty text. Empty if there is no row.
template <typename PlaceOf>
std::string table_of_places(const Profile& profile, const char* heading, double least_percent,
                            PlaceOf place_of) {
    constexpr size_t most_rows = 5;

    const std::vector<uint64_t> weights = self_weights(profile);
    std::map<std::string, uint64_t> places;
    for (StackId stack = 1; stack < weights.size(); ++stack) {
        if (weights[stack] > 0) {
            places[place_of(profile.frames_of(stack))] += weights[stack];
        }
    }
    std::vector<std::pair<std::string, uint64_t>> rows{places.begin(), places.end()};
    std::erase_if(rows, [&](const auto& row) {
        return row.first.empty() || percent_of(row.second, profile.total()) < least_percent;
    });
    std::ranges::stable_sort(rows, std::greater{}, &std::pair<std::string, uint64_t>::second);
    rows.resize(std::min(rows.size(), most_rows));
    const Metric& metric = profile.metrics()[0];
    TextTable table{{"share", amount_heading(metric), heading}};
    for (const auto& [place, weight] : rows) {
        table.add({share_text(weight, profile.total()), short_amount(weight, metric), place});
    }
    return rows.empty() ? "" : table.text();
}

bool is_of_the_program(const Profile& profile, FrameId frame) {
    const std::string_view name = profile.name(frame);
    return is_java(profile.frames()[frame].kind) && !name.starts_with("java.") && !name.starts_with("jdk.") &&
           !name.starts_with("sun.") && !name.starts_with('[') && !contains(name, "$$Lambda");
}

}  // namespace

std::string pinned_section(const Profile& profile) {
    const uint64_t total = weight_with(profile, pinned_frame_name);
    const auto place_of = [&](const std::vector<FrameId>& frames) -> std::string {
        constexpr size_t most_named = 3;
        if (std::ranges::count(frames, pinned_frame_name,
                               [&](FrameId frame) { return profile.name(frame); }) == 0) {
            return {};
        }
        std::vector<std::string> names;
        for (auto frame = frames.rbegin();
             profile.name(*frame) != pinned_frame_name && names.size() < most_named; ++frame) {
            if (is_of_the_program(profile, *frame)) {
                names.emplace_back(profile.name(*frame));
            }
        }
        return names.empty() ? "the JDK" : join(names, " < ");
    };
    return total == 0 ? ""
                      : fmt::format("\nVirtual threads were pinned to their carriers for {}\n{}",
                                    amount_with_unit(total, profile.metrics()[0]),
                                    table_of_places(profile, "where", 0, place_of));
}

std::string inlined_code_section(const Profile& profile) {
    const auto is_mark = [&](FrameId frame) {
        return profile.name(frame).starts_with(inlined_code_frame_name);
    };
    if (std::ranges::none_of(std::views::iota(FrameId{0}, FrameId(profile.frames().size())), is_mark)) {
        return {};
    }
    const std::string table =
        table_of_places(profile, "holder (and candidates)", 1, [&](const std::vector<FrameId>& frames) {
            const auto mark = std::ranges::find_if(frames, is_mark);
            return mark == frames.end() || mark == frames.begin()
                       ? ""
                       : fmt::format("{} {}", profile.name(*std::prev(mark)),
                                     profile.text(profile.frames()[*mark].descriptor));
        });
    return table.empty() ? "" : fmt::format("\nWhat {} may be\n{}", inlined_code_frame_name, table);
}

}  // namespace perf_java
