// Finding equal values among a hundred million, without a table entry for each.
//
// Most values are unique, and a filter of two bits for each of some buckets tells most of those: they are
// alone in their bucket. The others become one word each, with half of the fingerprint above the object's
// number. Sorting the words brings the copies together, and the whole fingerprint then parts the few that
// only have that half in common.

#include "heap/findings/inspections/duplicates.h"

namespace perf_java::heap::waste {
namespace {

/// Tells fingerprints that may have been added twice from most of those that were not.
class RepeatFilter {
public:
    explicit RepeatFilter(uint64_t count) : words_(count / 4 + 1) {}

    void add(uint64_t fingerprint) {
        uint64_t& word = words_[place_of(fingerprint)];
        const uint64_t once = bit_of(fingerprint);
        repeats_ += (word & once) == 0 ? 0 : (word & once << 1) == 0 ? 2 : 1;
        word |= (word & once) << 1 | once;
    }
    bool may_repeat(uint64_t fingerprint) const {
        return (words_[place_of(fingerprint)] & bit_of(fingerprint) << 1) != 0;
    }
    /// For how many of those added that is true.
    uint64_t repeats() const { return repeats_; }

private:
    size_t place_of(uint64_t fingerprint) const { return (fingerprint >> 32) * words_.size() >> 32; }
    static uint64_t bit_of(uint64_t fingerprint) { return uint64_t{1} << fingerprint % 32 * 2; }

    std::vector<uint64_t> words_;
    uint64_t repeats_ = 0;
};

/// Objects, each in the low half of a word.
using Copies = std::span<uint64_t>;

template <typename FingerprintOf>
std::vector<uint64_t> sorted_candidates(const ObjectSet& objects, FingerprintOf fingerprint_of) {
    const auto for_each_value = [&](auto visit) {
        objects.for_each([&](ObjectIndex object) {
            if (const uint64_t fingerprint = fingerprint_of(object); fingerprint != Fingerprints::none) {
                visit(object, fingerprint);
            }
        });
    };
    uint64_t count = 0;
    objects.for_each([&](ObjectIndex) { ++count; });
    RepeatFilter filter{count};
    for_each_value([&](ObjectIndex, uint64_t fingerprint) { filter.add(fingerprint); });
    std::vector<uint64_t> candidates;
    candidates.reserve(filter.repeats());
    for_each_value([&](ObjectIndex object, uint64_t fingerprint) {
        if (filter.may_repeat(fingerprint)) {
            candidates.push_back(pack_ids(static_cast<uint32_t>(fingerprint), object));
        }
    });
    std::ranges::sort(candidates);
    return candidates;
}

/// Calls `visit` for each run of two or more that have the same key.
template <typename Key, typename Visit>
void for_each_run(Copies words, Key key, Visit visit) {
    for (size_t first = 0, end = 0; first < words.size(); first = end) {
        const uint64_t own = key(words[first]);
        for (end = first + 1; end < words.size() && key(words[end]) == own;) {
            ++end;
        }
        if (end - first > 1) {
            visit(words.subspan(first, end - first));
        }
    }
}

/// Names the holder that has most of the copies, and of equals the one that got there first.
void set_holder(Finding::Row& row, Copies copies, HolderNames& holders, std::vector<uint32_t>& zeros) {
    uint32_t most = 0;
    for (const uint64_t copy : copies) {
        const HolderId holder = holders.of_object(static_cast<ObjectIndex>(copy));
        zeros.resize(std::max<size_t>(zeros.size(), holder + 1));
        if (++zeros[holder] > most) {
            most = zeros[holder];
            row.holder = holder;
        }
    }
    row.has_other_holders = most < copies.size();
    for (const uint64_t copy : copies) {
        zeros[holders.of_object(static_cast<ObjectIndex>(copy))] = 0;
    }
}

/// The copies lie all over the heap. This asks for what the next ones will need, a step at a time, so that
/// the waits for memory overlap. It moves `next` past them.
void prefetch_copies(const Scope& scope, const Fingerprints& fingerprints, Copies all, size_t& next) {
    constexpr size_t batch = 64;
    const Copies copies = all.subspan(next, std::min(batch, all.size() - next));
    next += copies.size();
    const Graph& graph = scope.graph();
    for (const ObjectIndex copy : copies) {
        graph.prefetch(copy);
        scope.paths().prefetch(copy);
    }
    for (const ObjectIndex copy : copies) {
        fetch_early(graph.slots(copy).data());
    }
    for (const ObjectIndex copy : copies) {
        // A String's one slot is its array.
        const ObjectIndex array = graph.slots(copy).empty() ? copy : graph.slots(copy).front();
        graph.prefetch(array);
        if (fingerprints.arrays().contains(array)) {
            fetch_early(&fingerprints[array]);
        }
    }
}

/// `bytes_of` is asked once for each copy, in ascending order, and what it says of the first is not gained.
template <typename FingerprintOf, typename BytesOf>
Finding find_duplicates(const Scope& scope, const Fingerprints& fingerprints, const ObjectSet& objects,
                        HolderNames& holders, FingerprintOf fingerprint_of, BytesOf bytes_of) {
    Finding finding;
    std::vector<uint32_t> counts_by_holder;
    const auto add_value = [&](Copies copies) {
        Finding::Row row{.objects = copies.size() - 1, .example = static_cast<ObjectIndex>(copies.front())};
        bytes_of(row.example);
        for (const uint64_t copy : copies.subspan(1)) {
            row.bytes += bytes_of(static_cast<ObjectIndex>(copy));
        }
        set_holder(row, copies, holders, counts_by_holder);
        finding.add(row);
    };
    const auto half = [](uint64_t word) { return word >> 32; };
    const auto whole = [&](uint64_t word) { return fingerprint_of(static_cast<ObjectIndex>(word)); };
    std::vector<uint64_t> candidates = sorted_candidates(objects, fingerprint_of);
    size_t fetched = 0;
    for_each_run(candidates, half, [&](Copies run) {
        if (const size_t place = run.data() - candidates.data(); place >= fetched) {
            fetched = place;
            prefetch_copies(scope, fingerprints, candidates, fetched);
        }
        const uint64_t first = whole(run.front());
        if (std::ranges::all_of(run, [&](uint64_t word) { return whole(word) == first; })) {
            add_value(run);
        } else {
            std::ranges::sort(run, {}, [&](uint64_t word) { return std::pair{whole(word), word}; });
            for_each_run(run, whole, add_value);
        }
    });
    finding.close();
    return finding;
}

}  // namespace

Finding find_duplicate_strings(const Scope& scope, const Strings& strings, const Fingerprints& fingerprints,
                               HolderNames& holders) {
    const Graph& graph = scope.graph();
    ObjectSet counted_arrays{graph};
    return find_duplicates(
        scope, fingerprints, strings.all(), holders,
        [&](ObjectIndex string) { return strings.fingerprint_of(string, fingerprints); },
        [&](ObjectIndex string) {
            const ObjectIndex array = strings.array_of(string);
            return graph.shallow_size(string) +
                   (counted_arrays.insert(array) ? graph.shallow_size(array) : 0);
        });
}

Finding find_duplicate_arrays(const Scope& scope, const Fingerprints& fingerprints, HolderNames& holders) {
    ObjectSet arrays{scope.graph()};
    fingerprints.arrays().for_each([&](ObjectIndex array) {
        if (scope.contains(array)) {
            arrays.insert(array);
        }
    });
    return find_duplicates(
        scope, fingerprints, arrays, holders, [&](ObjectIndex array) { return fingerprints[array]; },
        [&](ObjectIndex array) { return scope.graph().shallow_size(array); });
}

}  // namespace perf_java::heap::waste
