#include "heap/findings/suspects.h"

#include <fmt/core.h>

#include <map>

#include "heap/findings/holdings.h"
#include "heap/findings/largest.h"
#include "os/text.h"
#include "profile/units.h"

namespace perf_java::heap {
namespace {

/// A name from the program keeps its case.
std::string sentence_start(std::string words) {
    if (words.starts_with("the ") || words.starts_with("a ")) {
        words[0] = static_cast<char>(std::toupper(words[0]));
    }
    return words;
}

/// " Most of it is byte[] (60%) and java.lang.String (20%).", unless that would only repeat the pile's class.
std::string make_up_of(const HolderTree& holders, const Holdings& holdings, NodeId top, LabelId pile) {
    std::map<LabelId, uint64_t> by_name;
    for (NodeId node = top; node < holders.nodes().size(); ++node) {
        if (holdings.top_of(node) == top) {
            by_name[holders.nodes()[node].name] += holders.nodes()[node].bytes;
        }
    }
    std::vector<std::pair<LabelId, uint64_t>> parts{by_name.begin(), by_name.end()};
    keep_largest(parts, 3, &std::pair<LabelId, uint64_t>::second);
    std::vector<std::string> items;
    for (const auto& [name, bytes] : parts) {
        const double percent = percent_of(bytes, holdings.weight(top));
        if (name == pile && percent >= 80) {
            return "";
        }
        if (percent >= 10 && name != LabelTable::others) {
            items.push_back(fmt::format("{} ({:.0f}%)", holders.labels()[name].text, percent));
        }
    }
    return items.empty() ? "" : fmt::format(" The bytes are in {}.", prose_list(items));
}

std::string fate_of(Strength strength) {
    switch (strength) {
        case Strength::soft:
            return " It is only softly reachable, so the JVM frees it before it runs out.";
        case Strength::finalizing:
            return " It is garbage that waits for its turn there.";
        case Strength::unreachable:
            return " Its GC root is not in the part of the dump that is left.";
        default:
            return "";
    }
}

Suspect suspect_at(const HolderTree& holders, const Holdings& holdings, NodeId top, uint64_t live_bytes) {
    const NodeId pile = holdings.pile_of(top);
    const MergedTree::Node& piled = holders.nodes()[pile];
    const Label& piled_name = holders.labels()[piled.name];
    const auto bytes = static_cast<uint64_t>(holdings.weight(top));
    const std::string amount =
        fmt::format("{} ({:.0f}% of the live heap)", bytes_text(bytes), percent_of(bytes, live_bytes));
    const std::string what = holdings.is_mixed(pile)
                                 ? "objects of many classes"
                                 : fmt::format("{} {}", with_commas(piled.objects), piled_name.text);
    const std::string holder = holders.holder_name(top);
    const std::string anchor = holders.anchor_name(top);
    const std::string under = anchor.empty() ? "" : ", under " + anchor;
    const Strength strength = holders.strength_of(top);
    std::string sentence;
    if (holder.empty()) {
        sentence = fmt::format("{} is in {}.", amount, what);
    } else if (holders.is_shared(top)) {
        sentence =
            fmt::format("{} is in {}, held from several places, such as {}{}.", amount, what, holder, under);
    } else {
        sentence = fmt::format("{}{}{} holds {} in {}.", sentence_start(holder), under,
                               under.empty() ? "" : ",", amount, what);
    }
    return {holder.empty() ? holders.labels()[holders.nodes()[top].name].text : holder,
            sentence + make_up_of(holders, holdings, top, piled.name) + fate_of(strength), bytes,
            holders.path_of(pile), holders.place_of(top)};
}

/// One for the loaders of each class and reason.
std::vector<Suspect> leaked_loaders(const std::vector<LoaderRow>& loaders) {
    std::map<std::pair<std::string, std::string>, std::vector<const LoaderRow*>> groups;
    for (const LoaderRow& loader : loaders) {
        if (!loader.leak.empty()) {
            groups[{loader.path.back().name, loader.leak}].push_back(&loader);
        }
    }
    std::vector<Suspect> suspects;
    for (const auto& [key, group] : groups) {
        Suspect& suspect = suspects.emplace_back(Suspect{.holder = key.first, .path = group.front()->path});
        uint64_t classes = 0;
        for (const LoaderRow* loader : group) {
            classes += loader->classes;
            suspect.retained_bytes += loader->retained_bytes;
        }
        const std::string kept = fmt::format("{} class{} loaded, and {} of the heap", with_commas(classes),
                                             classes == 1 ? "" : "es", bytes_text(suspect.retained_bytes));
        suspect.sentence = group.size() == 1
                               ? fmt::format(
                                     "A class loader of the class {} looks leaked. It is still held, though "
                                     "{}. It keeps {}.",
                                     key.first, key.second, kept)
                               : fmt::format(
                                     "{} class loaders of the class {} look leaked. Each is still held, "
                                     "though {}. They keep {}.",
                                     with_commas(group.size()), key.first, key.second, kept);
    }
    constexpr size_t most_groups = 10;
    keep_largest(suspects, most_groups, &Suspect::retained_bytes);
    return suspects;
}

}  // namespace

std::string bytes_text(uint64_t bytes) {
    return short_amount(bytes, {"", "bytes"});
}

std::vector<Suspect> find_suspects(const HolderTree& holders, const std::vector<LoaderRow>& loaders,
                                   const DumpFacts& dump) {
    std::vector<int64_t> weights(holders.nodes().size());
    uint64_t total = 0;
    for (NodeId node = 1; node < weights.size(); ++node) {
        if (!is_garbage(holders.strength_of(node), dump)) {
            weights[node] = static_cast<int64_t>(holders.nodes()[node].bytes);
            total += weights[node];
        }
    }
    const Holdings holdings{holders.nodes(), holders.labels(), std::move(weights),
                            total * suspect_percent / 100 + 1};
    std::vector<Suspect> suspects = leaked_loaders(loaders);
    for (const NodeId top : holdings.tops()) {
        suspects.push_back(suspect_at(holders, holdings, top, total));
    }
    keep_largest(suspects, SIZE_MAX, &Suspect::retained_bytes);
    return suspects;
}

}  // namespace perf_java::heap
