#include "agent/events/calls/context_tree.h"

#include <span>
#include <utility>

namespace perf_java::agent {
namespace {

constexpr uint32_t most_whole_contexts = 100'000;
/// Each method has room for a context of its own beyond these.
constexpr uint32_t most_cut_contexts = (1 << context_bits) - most_instrumented_methods - 2;
constexpr uint32_t deepest_cut_context = 256;
/// Marks a key of a caller's method and a callee.
constexpr uint64_t edge_key = uint64_t{1} << 63;

}  // namespace

void ContextTree::open(uint32_t depth) {
    depth_ = std::min(depth, deepest_cut_context);
    tables_[first_table_bits] = call_memory.take<Slot>(sizeof(Slot) << first_table_bits);
    chunks_[0] = call_memory.take<Node>(sizeof(Node) * nodes_in_chunk);
    table_bits_ = first_table_bits;
    used_slots_ = 0;
    count_ = told_ = 1;
    has_been_full_ = false;
}

void ContextTree::close() {
    for (size_t bits = 0; bits < tables_.size(); ++bits) {
        call_memory.give_back(std::exchange(tables_[bits], nullptr), sizeof(Slot) << bits);
    }
    for (Node*& chunk : chunks_) {
        call_memory.give_back(std::exchange(chunk, nullptr), sizeof(Node) * nodes_in_chunk);
    }
}

bool ContextTree::insert(uint64_t key, Transition transition) {
    const auto put = [this](int bits, uint64_t new_key, Transition value) {
        const std::span slots{tables_[bits], size_t{1} << bits};
        size_t place = place_of(new_key, bits);
        while (slots[place].key.load(std::memory_order_relaxed) != 0) {
            place = (place + 1) % slots.size();
        }
        slots[place].transition = value;
        slots[place].key.store(new_key, std::memory_order_release);
    };
    if (const int bits = table_bits_; used_slots_ * 2 >= size_t{1} << bits) {
        if (tables_[bits + 1] = call_memory.take<Slot>(sizeof(Slot) << (bits + 1));
            tables_[bits + 1] == nullptr) {
            return false;
        }
        for (const Slot& slot : std::span{tables_[bits], size_t{1} << bits}) {
            if (slot.key != 0) {
                put(bits + 1, slot.key, slot.transition);
            }
        }
        table_bits_ = bits + 1;
    }
    put(table_bits_, key, transition);
    ++used_slots_;
    return true;
}

Transition ContextTree::add(uint32_t from, uint32_t method) {
    Transition transition;
    if (from == 0 || !has_been_full_) {
        const std::lock_guard lock{mutex_};
        const bool can_grow = tables_[first_table_bits] != nullptr && chunks_[0] != nullptr;
        transition = can_grow ? add_with_suffixes(from, method) : Transition{};
    }
    if (transition.context == 0 && from != 0) {
        if (!has_been_full_) {
            has_been_full_ = true;
        }
        transition = follow(0, method);
        transition.lacks_callers = 1;
    }
    return transition;
}

Transition ContextTree::add_with_suffixes(uint32_t from, uint32_t method) {
    if (const Slot* slot = find(key_of(from, method))) {
        return slot->transition;
    }
    if (depth_ == 0 || from == 0) {
        return add_one(from, method, 0);
    }
    const uint32_t suffix = add_with_suffixes(node(from).suffix, method).context;
    return suffix != 0 ? add_one(from, method, suffix) : Transition{};
}

Transition ContextTree::add_one(uint32_t from, uint32_t method, uint32_t suffix) {
    const uint32_t context = count_;
    if (from != 0 && context > (depth_ == 0 ? most_whole_contexts : most_cut_contexts)) {
        return {};
    }
    Node*& chunk = chunks_[context / nodes_in_chunk];
    if (chunk = chunk != nullptr ? chunk : call_memory.take<Node>(sizeof(Node) * nodes_in_chunk);
        chunk == nullptr) {
        return {};
    }
    node(context) = {from, method, node(from).depth + 1, suffix};
    Transition transition{context, node(context).depth == depth_ ? suffix : context};
    for (uint32_t caller = from; caller != 0 && transition.is_recursive == 0; caller = node(caller).parent) {
        transition.is_recursive = node(caller).method == method ? 1 : 0;
    }
    if (!insert(key_of(from, method), transition)) {
        return {};
    }
    ++count_;
    const uint64_t edge = edge_key | key_of(node(from).method, method);
    transition.is_new_edge = depth_ == 0 && find(edge) == nullptr && insert(edge, {}) ? 1 : 0;
    return transition;
}

CallContexts ContextTree::take_new() {
    uint32_t count = 0;
    {
        const std::lock_guard lock{mutex_};
        count = count_;
    }
    CallContexts fresh;
    fresh.contexts.reserve(count - told_);
    for (; told_ < count; ++told_) {
        fresh.contexts.emplace_back(node(told_).parent, node(told_).method);
    }
    return fresh;
}

}  // namespace perf_java::agent
