#include "profile/totals.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace perf_java {
namespace {

/// Adds up the stacks by the name of the frame `frame_of(stack)`, which is null for a stack that does not
/// count.
///
/// A walk of the tree, depth first, knows how often each method is on the path from the root. Only the
/// outermost call adds to a method's total, so recursion counts once.
template <typename FrameOf>
std::vector<MethodTotal> sum_by_method(const Profile& profile, FrameOf frame_of) {
    const std::span<const StackNode> stacks = profile.stacks();
    const std::vector<uint64_t> self = self_weights(profile);
    std::vector<uint64_t> total = self;
    std::vector<StackId> first_child(stacks.size());
    std::vector<StackId> next_sibling(stacks.size());
    for (StackId stack = stacks.size() - 1; stack > 0; --stack) {
        if (total[stack] > 0) {
            total[stacks[stack].parent] += total[stack];
            next_sibling[stack] = std::exchange(first_child[stacks[stack].parent], stack);
        }
    }

    std::vector<MethodTotal> methods(profile.texts().size());
    std::vector<std::array<uint64_t, frame_kind_count>> kind_weights(methods.size());
    std::vector<uint32_t> calls_open(methods.size());
    for (StackId stack = first_child[empty_stack]; stack != empty_stack;) {
        if (const Frame* frame = frame_of(stacks[stack])) {
            methods[frame->name].self += self[stack];
            if (calls_open[frame->name]++ == 0) {
                methods[frame->name].total += total[stack];
                kind_weights[frame->name][static_cast<size_t>(frame->kind)] += total[stack];
            }
        }
        StackId next = first_child[stack];
        for (; next == empty_stack && stack != empty_stack; stack = stacks[stack].parent) {
            if (const Frame* frame = frame_of(stacks[stack])) {
                --calls_open[frame->name];
            }
            next = next_sibling[stack];
        }
        stack = next;
    }

    for (TextId name = 0; name < methods.size(); ++name) {
        const auto& weights = kind_weights[name];
        methods[name].name = name;
        methods[name].kind = static_cast<FrameKind>(std::ranges::max_element(weights) - weights.begin());
    }
    std::erase_if(methods, [](const MethodTotal& method) { return method.total == 0; });
    return methods;
}

}  // namespace

std::vector<uint64_t> self_weights(const Profile& profile, size_t metric) {
    std::vector<uint64_t> self(profile.stacks().size());
    for (size_t sample = 0; sample < profile.samples().size(); ++sample) {
        self[profile.samples()[sample].stack] += profile.values(sample)[metric];
    }
    return self;
}

std::vector<MethodTotal> method_totals(const Profile& profile) {
    std::vector<MethodTotal> methods =
        sum_by_method(profile, [&](StackNode node) { return &profile.frames()[node.frame]; });
    std::ranges::sort(methods, [&](const MethodTotal& a, const MethodTotal& b) {
        return std::tuple{b.self, b.total, profile.text(a.name)} <
               std::tuple{a.self, a.total, profile.text(b.name)};
    });
    return methods;
}

std::vector<MethodTotal> caller_totals(const Profile& profile, TextId method) {
    std::vector<MethodTotal> callers = sum_by_method(profile, [&](StackNode node) {
        const bool is_call = node.parent != empty_stack && profile.frames()[node.frame].name == method;
        return is_call ? &profile.frames()[profile.stacks()[node.parent].frame] : nullptr;
    });
    std::ranges::sort(callers, [&](const MethodTotal& a, const MethodTotal& b) {
        return std::pair{b.total, profile.text(a.name)} < std::pair{a.total, profile.text(b.name)};
    });
    return callers;
}

std::vector<ThreadTotal> thread_totals(const Profile& profile) {
    std::map<std::pair<ThreadId, TextId>, uint64_t> leaves;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        const TextId leaf = sample.stack == empty_stack
                                ? empty_text
                                : profile.frames()[profile.stacks()[sample.stack].frame].name;
        leaves[{sample.thread, leaf}] += profile.weight(index);
    }
    std::vector<ThreadTotal> threads;
    uint64_t hottest = 0;
    for (const auto& [key, weight] : leaves) {
        if (threads.empty() || threads.back().thread != key.first) {
            threads.push_back({key.first});
            hottest = 0;
        }
        threads.back().total += weight;
        if (weight > hottest) {
            hottest = weight;
            threads.back().hottest = key.second;
        }
    }
    std::erase_if(threads, [](const ThreadTotal& thread) { return thread.total == 0; });
    std::ranges::stable_sort(threads, std::greater{}, &ThreadTotal::total);
    return threads;
}

std::vector<uint32_t> samples_by_time(const Profile& profile) {
    std::vector<uint32_t> order(profile.samples().size());
    std::iota(order.begin(), order.end(), 0);
    if (!std::ranges::is_sorted(profile.samples(), {}, &Sample::time)) {
        std::ranges::stable_sort(order, {}, [&](uint32_t index) { return profile.samples()[index].time; });
    }
    return order;
}

std::vector<bool> stacks_with(const Profile& profile, std::string_view name) {
    std::vector<bool> frames;
    for (FrameId id = 0; id < profile.frames().size(); ++id) {
        frames.push_back(profile.name(id) == name);
    }
    std::vector<bool> stacks(profile.stacks().size());
    for (StackId id = 1; id < stacks.size(); ++id) {
        stacks[id] = frames[profile.stacks()[id].frame] || stacks[profile.stacks()[id].parent];
    }
    return stacks;
}

uint64_t weight_with(const Profile& profile, std::string_view name) {
    const std::vector<bool> stacks = stacks_with(profile, name);
    uint64_t weight = 0;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        weight += stacks[profile.samples()[index].stack] ? profile.weight(index) : 0;
    }
    return weight;
}

}  // namespace perf_java
