#include "jit/code.h"

#include <algorithm>

namespace perf_java {

std::vector<CodePosition> Code::chain_at(uint64_t address) const {
    std::vector<CodePosition> chain;
    const auto range = std::ranges::upper_bound(ranges, address - start, {}, &InlineRange::end);
    if (range != ranges.end()) {
        chain_of(range->frame, chain);
    } else if (!is_stub()) {
        chain.emplace_back();
    }
    return chain;
}

void Code::chain_of(uint32_t frame, std::vector<CodePosition>& chain) const {
    chain.clear();
    for (; frame != InlineFrame::no_caller; frame = frames[frame].caller) {
        chain.push_back(frames[frame].position);
    }
    std::ranges::reverse(chain);
}

void InlineRangeBuilder::add(uint64_t pc, std::span<const CodePosition> chain) {
    if (pc >= code_.start && pc <= code_.end() && !chain.empty()) {
        extend(std::min<uint64_t>(pc - code_.start + 1, code_.size), chain);
    }
}

void InlineRangeBuilder::finish() {
    if (!code_.ranges.empty()) {
        const CodePosition compiled_method;
        extend(code_.size, {&compiled_method, 1});
    }
}

void InlineRangeBuilder::extend(uint32_t end, std::span<const CodePosition> chain) {
    if (end <= (code_.ranges.empty() ? 0 : code_.ranges.back().end)) {
        return;
    }
    size_t shared = 0;
    while (shared < std::min(path_.size(), chain.size()) &&
           code_.frames[path_[shared]].position == chain[shared]) {
        ++shared;
    }
    path_.resize(shared);
    for (const CodePosition& position : chain.subspan(shared)) {
        code_.frames.push_back({position, path_.empty() ? InlineFrame::no_caller : path_.back()});
        path_.push_back(code_.frames.size() - 1);
    }
    if (!code_.ranges.empty() && code_.ranges.back().frame == path_.back()) {
        code_.ranges.back().end = end;
    } else {
        code_.ranges.push_back({end, path_.back()});
    }
}

}  // namespace perf_java
