#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/text/calls_view.h"
#include "formats/text/table.h"
#include "formats/writers.h"
#include "os/text.h"
#include "profile/calls.h"
#include "profile/inlined_code.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// A method's self or total in both profiles.
struct MethodChange {
    std::string_view name;
    uint64_t before = 0;
    uint64_t after = 0;
};

/// The methods that changed, by the size of their change.
std::string change_table(std::string_view heading, std::vector<MethodChange> methods, const Profile& before,
                         const Profile& after, const DiffOptions& options) {
    Metric finer = after.metrics()[0];
    finer.decimals = std::max(finer.decimals, before.metrics()[0].decimals);
    // In points of share, or in the finer of the two units.
    const auto size = [&](const Profile& profile, uint64_t weight) {
        return options.normalize ? 100.0L * weight / std::max<uint64_t>(profile.total(), 1)
                                 : with_decimals(weight, profile.metrics()[0].decimals, finer.decimals);
    };
    const auto change_of = [&](const MethodChange& method) {
        return size(after, method.after) - size(before, method.before);
    };
    const auto amount_text = [&](const Profile& profile, uint64_t weight) {
        return options.normalize ? share_text(weight, profile.total())
                                 : short_amount(weight, profile.metrics()[0]);
    };

    std::erase_if(methods, [&](const MethodChange& method) { return change_of(method) == 0; });
    if (methods.empty()) {
        return fmt::format("\n{}: none\n", heading);
    }
    std::ranges::stable_sort(methods, std::greater{},
                             [&](const MethodChange& method) { return std::abs(change_of(method)); });
    const size_t shown = rows_to_show(methods.size(), options.limit, 15);
    TextTable table{{"change", "before", "after", "method"}};
    for (const MethodChange& method : std::span{methods}.first(shown)) {
        const long double change = change_of(method);
        table.add(
            {options.normalize
                 ? (std::abs(change) < 0.05L ? "0.0" : fmt::format("{:+.1f}", static_cast<double>(change)))
                 : (change < 0 ? "-" : "+") + short_amount(static_cast<uint64_t>(std::abs(change)), finer),
             amount_text(before, method.before), amount_text(after, method.after), std::string{method.name}});
    }
    return fmt::format("\n{}\n{}", heading, table.text(methods.size() - shown));
}

}  // namespace

void write_text_diff(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options,
                     OutputFile& file) {
    std::map<std::string_view, std::pair<MethodTotal, MethodTotal>> by_name;
    // Of a call's metrics only the self time adds up to something that is true of its callers.
    const bool is_of_leaves = is_weighed_by_calls(after.profile) || overlaps_callees(after.profile, 0);
    const auto totals_of = [&](const Profile& profile) {
        const std::optional<Profile> told_apart = with_inlined_code_told_apart(profile);
        std::vector<MethodTotal> methods = method_totals(told_apart ? *told_apart : profile);
        for (MethodTotal& method : methods) {
            method.total = is_of_leaves ? method.self : method.total;
        }
        return methods;
    };
    for (const MethodTotal& method : totals_of(before.profile)) {
        by_name[before.profile.text(method.name)].first = method;
    }
    for (const MethodTotal& method : totals_of(after.profile)) {
        by_name[after.profile.text(method.name)].second = method;
    }
    std::vector<MethodChange> by_self, by_total, added, vanished;
    for (const auto& [name, sides] : by_name) {
        const auto& [earlier, later] = sides;
        by_self.push_back({name, earlier.self, later.self});
        by_total.push_back({name, earlier.total, later.total});
        if (earlier.total == 0 || later.total == 0) {
            (earlier.total == 0 ? added : vanished).push_back(by_total.back());
        }
    }

    file.write(options.title.empty() ? "" : printable(options.title) + "\n");
    file.write(fmt::format("Before  {}\nAfter   {}\n", name_and_total(before), name_and_total(after)));
    file.write(options.normalize
                   ? "Shares are of each profile's own total, and changes are in percentage points.\n"
                   : "Amounts are as recorded.\n");
    file.write(change_table(is_of_leaves ? "By " + after.profile.metrics()[0].name : "By self", by_self,
                            before.profile, after.profile, options));
    file.write(is_of_leaves ? ""
                            : change_table("By total", by_total, before.profile, after.profile, options));
    file.write(latency_change_section(before.profile, after.profile, options.limit));
    file.write(change_table("New", added, before.profile, after.profile, options));
    file.write(change_table("Vanished", vanished, before.profile, after.profile, options));
}

}  // namespace perf_java
