#include "profile/profile.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include <algorithm>

#include "os/error.h"
#include "profile/text_index.h"

namespace perf_java {
namespace {

uint64_t pack_ids(uint32_t high, uint32_t low) {
    return uint64_t{high} << 32 | low;
}

/// robin_map takes a hash's low bits, so they must depend on all of the key.
struct IdHash {
    size_t operator()(uint64_t key) const {
        const __uint128_t product = __uint128_t{key} * 0x9e3779b97f4a7c15;
        return static_cast<size_t>(product >> 64) ^ static_cast<size_t>(product);
    }
    size_t operator()(const Frame& frame) const {
        return (*this)((*this)(pack_ids(frame.name, frame.line << 3 | static_cast<uint32_t>(frame.kind))) +
                       pack_ids(frame.file, frame.module));
    }
    size_t operator()(const Thread& thread) const {
        return (*this)((*this)(pack_ids(thread.pid, thread.tid)) + thread.name);
    }
};

template <typename Index, typename Key, typename Item>
uint32_t find_or_append(Index& index, const Key& key, std::vector<Item>& items, const Item& item) {
    const auto [entry, is_new] = index.try_emplace(key, static_cast<uint32_t>(items.size()));
    if (is_new) {
        items.push_back(item);
    }
    return entry->second;
}

}  // namespace

struct Profile::Indexes {
    TextIndex texts;
    tsl::robin_map<Frame, FrameId, IdHash> frames;
    tsl::robin_map<Thread, ThreadId, IdHash> threads;
    /// Most stacks have one callee, and the rest mostly have the same one as last time. So each remembers its
    /// last, and only the callees of stacks that fork are in the map, which would not fit the cache
    /// otherwise.
    struct LastCallee {
        FrameId frame = 0;
        StackId stack = empty_stack;
        bool has_forked = false;
    };
    std::vector<LastCallee> last_callees{1};
    tsl::robin_map<uint64_t, StackId, IdHash> stacks;
    tsl::robin_map<uint64_t, uint32_t, IdHash> samples;
};

Profile::Profile(std::vector<Metric> metrics, Detail detail)
    : metrics_{std::move(metrics)},
      detail_{detail},
      stacks_(1),
      totals_(metrics_.size()),
      indexes_{std::make_unique<Indexes>()} {
    intern("");
    intern(Thread{});
}

Profile::Profile(Profile&&) noexcept = default;
Profile& Profile::operator=(Profile&&) noexcept = default;
Profile::~Profile() = default;

TextId Profile::intern(std::string_view text) {
    const auto [id, is_new] = indexes_->texts.intern(text);
    if (is_new) {
        texts_.push_back(indexes_->texts.text(id));
    }
    return id;
}

FrameId Profile::intern(const Frame& frame) {
    return find_or_append(indexes_->frames, frame, frames_, frame);
}

ThreadId Profile::intern(const Thread& thread) {
    return find_or_append(indexes_->threads, thread, threads_, thread);
}

StackId Profile::push(StackId callers, FrameId leaf) {
    Indexes::LastCallee& last = indexes_->last_callees[callers];
    if (last.stack == empty_stack) {
        last = {leaf, static_cast<StackId>(stacks_.size())};
        stacks_.push_back({callers, leaf});
    } else if (last.frame == leaf) {
        return last.stack;
    } else {
        if (!last.has_forked) {
            indexes_->stacks.emplace(pack_ids(callers, last.frame), last.stack);
        }
        last = {leaf,
                find_or_append(indexes_->stacks, pack_ids(callers, leaf), stacks_, StackNode{callers, leaf}),
                true};
    }
    const StackId stack = last.stack;
    if (stack == indexes_->last_callees.size()) {
        indexes_->last_callees.emplace_back();
    }
    return stack;
}

void Profile::add(const Sample& sample, std::span<const uint64_t> values) {
    size_t index = samples_.size();
    if (detail_ == Detail::totals) {
        index = find_or_append(indexes_->samples, pack_ids(sample.stack, sample.thread), samples_,
                               Sample{sample.stack, sample.thread});
    } else {
        samples_.push_back(sample);
    }
    values_.resize(samples_.size() * metrics_.size());
    for (size_t metric = 0; metric < metrics_.size(); ++metric) {
        if (__builtin_add_overflow(totals_[metric], values[metric], &totals_[metric])) {
            throw Error{fmt::format("The profile's {} add up to more than 2^64", metrics_[metric].unit),
                        "Scale the counts down, or split the input."};
        }
        values_[index * metrics_.size() + metric] += values[metric];
    }
}

void Profile::clear_samples() {
    samples_.clear();
    values_.clear();
    std::ranges::fill(totals_, 0);
    indexes_->samples.clear();
}

void Profile::start_over(std::vector<Metric> metrics, Detail detail) {
    metrics_ = std::move(metrics);
    detail_ = detail;
    totals_.resize(metrics_.size());
    clear_samples();
}

std::vector<FrameId> Profile::frames_of(StackId stack) const {
    std::vector<FrameId> frames;
    for (; stack != empty_stack; stack = stacks_[stack].parent) {
        frames.push_back(stacks_[stack].frame);
    }
    std::ranges::reverse(frames);
    return frames;
}

}  // namespace perf_java
