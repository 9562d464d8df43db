#include <fmt/core.h>

#include "formats/text/table.h"
#include "heap/findings/suspects.h"
#include "heap/output/views.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

std::string change_text(uint64_t before, uint64_t after, std::string (*spell)(uint64_t)) {
    return before == after
               ? "0"
               : (after > before ? "+" : "-") + spell(std::max(before, after) - std::min(before, after));
}

/// The largest changes either way, in their order.
template <typename Change>
std::vector<Change> largest_changes(std::vector<Change> changes, size_t most) {
    std::ranges::stable_sort(changes, std::greater{},
                             [](const Change& change) { return std::abs(bytes_gained(change)); });
    changes.resize(std::min(most, changes.size()));
    std::ranges::stable_sort(changes, std::greater{}, bytes_gained<Change>);
    return changes;
}

std::string holder_changes_text(const std::vector<HolderChange>& all, size_t most_rows) {
    constexpr size_t most_paths = 3;
    if (all.empty()) {
        return "No holder has grown or shrunk by a thousandth of the heap.\n\n";
    }
    const std::vector<HolderChange> changes = largest_changes(all, most_rows);
    TextTable table{{"change", "before", "after", "<holder", "in"}};
    std::string paths;
    for (size_t index = 0; index < changes.size(); ++index) {
        const HolderChange& change = changes[index];
        table.add({change_text(change.bytes_before, change.bytes_after, bytes_text),
                   bytes_text(change.bytes_before), bytes_text(change.bytes_after), change.holder,
                   fmt::format("{} {}", change_text(change.objects_before, change.objects_after, with_commas),
                               change.name)});
        if (index < most_paths && bytes_gained(change) > 0 && !change.path.empty()) {
            paths += fmt::format("The path through {}:\n{}\n", change.holder, path_text(change.path, "    "));
        }
    }
    return table.text(all.size() - changes.size()) + '\n' + paths;
}

}  // namespace

std::string growth_text(const Growth& growth, size_t most_rows) {
    std::string text;
    for (const DumpFacts* side : {&growth.before, &growth.after}) {
        text +=
            fmt::format("{} {}: {} in {} objects{}\n", side == &growth.before ? "From" : "To  ", side->name,
                        bytes_text(side->bytes), with_commas(side->objects), side->is_cut ? ", and cut" : "");
    }
    text += fmt::format("Change: {} in {} objects\n\n",
                        change_text(growth.before.bytes, growth.after.bytes, bytes_text),
                        change_text(growth.before.objects, growth.after.objects, with_commas));
    if (growth.before.is_cut || growth.after.is_cut) {
        text +=
            "What is missing from a cut side may only be lost, so the changes that this explains are left "
            "out.\n\n";
    }
    if (growth.holders) {
        text += holder_changes_text(*growth.holders, most_rows);
    }
    const std::vector<ClassChange> changes = largest_changes(growth.classes, most_rows);
    TextTable table{{"change", "before", "after", "instances", "class"}};
    for (const ClassChange& change : changes) {
        table.add({change_text(change.bytes_before, change.bytes_after, bytes_text),
                   bytes_text(change.bytes_before), bytes_text(change.bytes_after),
                   change_text(change.instances_before, change.instances_after, with_commas), change.name});
    }
    return text +
           (changes.empty() ? "No class has changed.\n" : table.text(growth.classes.size() - changes.size()));
}

}  // namespace perf_java::heap
