#include "heap/findings/thread_pools.h"

#include <algorithm>
#include <map>
#include <set>

#include "profile/spelling.h"

namespace perf_java::heap {
namespace {

/// With `*` for every number, and for every word that could be a piece of a UUID.
std::string family_name(std::string_view name) {
    const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
    std::string family;
    while (!name.empty()) {
        const auto* end =
            std::ranges::find_if_not(name, [](unsigned char c) { return std::isalnum(c) != 0; });
        const std::string_view word = name.substr(0, std::max<size_t>(end - name.begin(), 1));
        name.remove_prefix(word.size());
        if (word.size() >= 4 &&
            std::ranges::all_of(word, [](unsigned char c) { return std::isxdigit(c) != 0; })) {
            family += '*';
            continue;
        }
        for (const char c : word) {
            if (!is_digit(c) || !family.ends_with('*')) {
                family += is_digit(c) ? '*' : c;
            }
        }
    }
    return family;
}

std::map<std::string, size_t> counts_of(const std::vector<std::string>& names) {
    std::map<std::string, size_t> counts;
    for (const std::string& name : names) {
        ++counts[name];
    }
    return counts;
}

}  // namespace

std::vector<std::string> pool_names(const std::vector<std::string>& thread_names) {
    constexpr size_t most_pools_in_family = 8;
    constexpr size_t most_single_threads = 200;
    std::vector<std::string> names(thread_names.size());
    std::ranges::transform(thread_names, names.begin(), thread_group_name);
    std::map<std::string, size_t> sizes = counts_of(names);
    std::map<std::string, std::set<std::string>> families;
    for (size_t index = 0; index < names.size(); ++index) {
        families[family_name(thread_names[index])].insert(names[index]);
    }
    for (size_t index = 0; index < names.size(); ++index) {
        const auto family = families.find(family_name(thread_names[index]));
        names[index] = family->second.size() > most_pools_in_family ? family->first
                       : sizes[names[index]] > 1                    ? names[index]
                                                                    : thread_names[index];
    }
    sizes = counts_of(names);
    if (static_cast<size_t>(std::ranges::count(sizes, 1, &decltype(sizes)::value_type::second)) >
        most_single_threads) {
        for (std::string& name : names) {
            name = sizes[name] > 1 ? name : "*";
        }
    }
    return names;
}

}  // namespace perf_java::heap
