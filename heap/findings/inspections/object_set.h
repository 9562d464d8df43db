#pragma once

#include <atomic>

#include "heap/graph/graph.h"

namespace perf_java::heap::waste {

/// A bit for each object of a graph.
class ObjectSet {
public:
    explicit ObjectSet(const Graph& graph) : words_(graph.size() / 64 + 1) {}

    bool contains(ObjectIndex object) const { return (words_[object / 64] & bit_of(object)) != 0; }
    /// Whether it is new.
    bool insert(ObjectIndex object) {
        const bool is_new = !contains(object);
        words_[object / 64] |= bit_of(object);
        return is_new;
    }
    /// For several threads at once, while none reads.
    void insert_atomically(ObjectIndex object) {
        std::atomic_ref{words_[object / 64]}.fetch_or(bit_of(object), std::memory_order_relaxed);
    }
    void erase(ObjectIndex object) { words_[object / 64] &= ~bit_of(object); }

    /// In ascending order. `visit` may erase the object that it is given.
    template <typename Visit>
    void for_each(Visit visit) const {
        for (size_t index = 0; index < words_.size(); ++index) {
            for (uint64_t word = words_[index]; word != 0; word &= word - 1) {
                visit(static_cast<ObjectIndex>(index * 64 + std::countr_zero(word)));
            }
        }
    }

    bool empty() const {
        return std::ranges::all_of(words_, [](uint64_t word) { return word == 0; });
    }

private:
    friend class RankedSet;

    static uint64_t bit_of(ObjectIndex object) { return uint64_t{1} << object % 64; }

    std::vector<uint64_t> words_;
};

/// A fixed set whose members are numbered from 0, so that a plain array can have an item for each.
class RankedSet {
public:
    explicit RankedSet(ObjectSet members) : members_{std::move(members)} {
        before_.reserve(members_.words_.size());
        for (const uint64_t word : members_.words_) {
            before_.push_back(size_);
            size_ += std::popcount(word);
        }
    }

    const ObjectSet& members() const { return members_; }
    uint32_t size() const { return size_; }
    uint32_t rank_of(ObjectIndex member) const {
        return before_[member / 64] +
               std::popcount(members_.words_[member / 64] & (ObjectSet::bit_of(member) - 1));
    }

private:
    ObjectSet members_;
    std::vector<uint32_t> before_;
    uint32_t size_ = 0;
};

}  // namespace perf_java::heap::waste
