#include "formats/text/write.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/text/table.h"
#include "os/text.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java {
namespace {

struct MethodChange {
    std::string_view name;
    MethodTotal before;
    MethodTotal after;
};

using MethodPart = uint64_t MethodTotal::*;

class DiffTables {
public:
    DiffTables(const Profile& before, const Profile& after, const DiffOptions& options)
        : before_{before}, after_{after}, options_{options} {
        std::map<std::string_view, MethodChange> by_name;
        for (const MethodTotal& method : method_totals(before)) {
            by_name[before.text(method.name)].before = method;
        }
        for (const MethodTotal& method : method_totals(after)) {
            by_name[after.text(method.name)].after = method;
        }
        for (const auto& [name, method] : by_name) {
            methods_.push_back({name, method.before, method.after});
        }
    }

    /// The methods that `is_listed` takes, by the size of their change.
    std::string table(std::string_view heading, MethodPart part,
                      bool (*is_listed)(const MethodChange&)) const {
        std::vector<MethodChange> listed;
        std::ranges::copy_if(methods_, std::back_inserter(listed), [&](const MethodChange& method) {
            return is_listed(method) && change(method, part) != 0;
        });
        if (listed.empty()) {
            return fmt::format("\n{}: none\n", heading);
        }
        std::ranges::stable_sort(listed, std::greater{},
                                 [&](const MethodChange& method) { return std::abs(change(method, part)); });
        const size_t shown = rows_to_show(listed.size(), options_.limit, 15);
        TextTable table{{"change", "before", "after", "method"}};
        for (const MethodChange& method : std::span{listed}.first(shown)) {
            table.add({change_text(change(method, part)), amount_text(before_, method.before.*part),
                       amount_text(after_, method.after.*part), std::string{method.name}});
        }
        return fmt::format("\n{}\n{}", heading, table.text(listed.size() - shown));
    }

private:
    int decimals() const { return std::max(before_.metrics()[0].decimals, after_.metrics()[0].decimals); }

    /// In points of share, or in the finer of the two units.
    long double change(const MethodChange& method, MethodPart part) const {
        const auto size = [&](const Profile& profile, uint64_t weight) {
            return options_.normalize ? 100.0L * weight / std::max<uint64_t>(profile.total(), 1)
                                      : with_decimals(weight, profile.metrics()[0].decimals, decimals());
        };
        return size(after_, method.after.*part) - size(before_, method.before.*part);
    }

    std::string change_text(long double change) const {
        const Metric metric{"", after_.metrics()[0].unit, decimals()};
        return options_.normalize
                   ? fmt::format("{:+.1f}", change)
                   : (change < 0 ? "-" : "+") + short_amount(static_cast<uint64_t>(std::abs(change)), metric);
    }

    std::string amount_text(const Profile& profile, uint64_t weight) const {
        return options_.normalize ? share_text(weight, profile.total())
                                  : short_amount(weight, profile.metrics()[0]);
    }

    const Profile& before_;
    const Profile& after_;
    const DiffOptions& options_;
    std::vector<MethodChange> methods_;
};

}  // namespace

std::string side_text(const NamedProfile& side) {
    return fmt::format("{} ({})", printable(side.name),
                       amount_with_unit(side.profile.total(), side.profile.metrics()[0]));
}

std::string diff_text(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options) {
    const DiffTables tables{before.profile, after.profile, options};
    const auto any = [](const MethodChange&) { return true; };
    return fmt::format("{}Before  {}\nAfter   {}\n{}\n",
                       options.title.empty() ? "" : printable(options.title) + "\n", side_text(before),
                       side_text(after),
                       options.normalize
                           ? "Shares are of each profile's own total, and changes are in percentage points."
                           : "Amounts are as recorded.") +
           tables.table("By self", &MethodTotal::self, any) +
           tables.table("By total", &MethodTotal::total, any) +
           tables.table("New", &MethodTotal::total,
                        [](const MethodChange& method) { return method.before.total == 0; }) +
           tables.table("Vanished", &MethodTotal::total,
                        [](const MethodChange& method) { return method.after.total == 0; });
}

void write_text_diff(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options,
                     OutputFile& file) {
    file.write(diff_text(before, after, options));
}

void write_text(const Profile& profile, const WriteOptions& options, OutputFile& file) {
    file.write(options.title.empty() ? "" : printable(options.title) + "\n\n");
    file.write(text_view(profile, options.view, options.threads, options.annotate));
}

}  // namespace perf_java
