#include "record/hprof/trace_tally.h"

#include <algorithm>

namespace perf_java::hprof {

/// Turns the stacks of one profile into keys, looking at each of its frames once.
class TraceTally::ProfileReader {
public:
    struct Stack {
        Key key;
        bool has_java = false;
        bool is_incomplete = false;
    };

    ProfileReader(TraceTally& tally, const Profile& profile)
        : tally_{tally}, profile_{profile}, indexes_(profile.frames().size()) {}

    Stack read(StackId id) {
        Stack stack;
        std::vector<uint32_t>& frames = stack.key.trace.frames;
        for (; id != empty_stack && (!stack.has_java || frames.size() < tally_.detail_.depth);
             id = profile_.stacks()[id].parent) {
            const FrameId frame_id = profile_.stacks()[id].frame;
            const Frame& frame = profile_.frames()[frame_id];
            const std::string_view name = profile_.text(frame.name);
            if (name == truncated_frame_name || name == unsampled_frame_name || name == heap_gap_frame_name) {
                stack.is_incomplete = true;
                break;
            }
            if (frame.class_signature != empty_text && frame.method == empty_text) {
                stack.key.class_signature = profile_.text(frame.class_signature);
            } else if (frame.method != empty_text ||
                       (is_java(frame.kind) && name != inlined_code_frame_name)) {
                stack.has_java = true;
                frames.push_back(index_of(frame_id));
            }
        }
        frames.resize(std::min<size_t>(frames.size(), tally_.detail_.depth));
        return stack;
    }

private:
    uint32_t index_of(FrameId id) {
        if (!indexes_[id]) {
            const Frame& frame = profile_.frames()[id];
            indexes_[id] = tally_.index_of(
                {frame.method != empty_text ? profile_.method_of(frame) : Method{"L[unknown];", "[unknown]"},
                 tally_.detail_.has_lines ? static_cast<int32_t>(frame.line) : TraceFrame::unknown_line});
        }
        return *indexes_[id];
    }

    TraceTally& tally_;
    const Profile& profile_;
    std::vector<std::optional<uint32_t>> indexes_;
};

uint32_t TraceTally::index_of(TraceFrame frame) {
    frame.method.first_line = 0;
    const auto [entry, is_new] = frame_indexes_.try_emplace(std::move(frame), frames_.size());
    if (is_new) {
        frames_.push_back(&entry->first);
    }
    return entry->second;
}

void TraceTally::add(const Profile& profile, const NumberThread& number_thread) {
    ProfileReader reader{*this, profile};
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        const Amount amount = weigh_(profile.values(index));
        if (amount.count == 0 && amount.weight == 0) {
            continue;
        }
        auto [key, has_java, is_incomplete] = reader.read(sample.stack);
        if (!has_java && key.class_signature.empty()) {
            (is_incomplete ? omissions_.unseen : omissions_.outside_java) += amount.count;
            continue;
        }
        if (const Thread& thread = profile.threads()[sample.thread]; detail_.has_threads) {
            key.trace.thread = number_thread(thread, profile.text(thread.name));
        }
        if (rows_.size() >= most_rows_ && !rows_.contains(key)) {
            key.trace.frames.resize(std::min<size_t>(key.trace.frames.size(), 1));
            key.trace.thread = 0;
            omissions_.shortened += amount.count;
        }
        Amount& sum = rows_[std::move(key)];
        sum.count += amount.count;
        sum.weight += is_weightless != nullptr && is_weightless(profile, sample) ? 0 : amount.weight;
    }
}

TraceTally::Result TraceTally::take(TraceTable& traces, double cutoff) {
    Result result{.omissions = std::exchange(omissions_, {})};
    Ranking& ranking = result.ranking;
    std::vector<const std::pair<const Key, Amount>*> rows;
    rows.reserve(rows_.size());
    for (const auto& row : rows_) {
        ranking.total += row.second.weight;
        rows.push_back(&row);
    }
    std::erase_if(rows, [&](const auto* row) {
        return static_cast<double>(row->second.weight) < cutoff * static_cast<double>(ranking.total);
    });
    std::ranges::stable_sort(rows, std::greater{}, [](const auto* row) { return row->second.weight; });
    ranking.rows.reserve(rows.size());
    std::vector<TraceFrame> frames;
    for (const auto* row : rows) {
        const auto& [key, amount] = *row;
        frames.resize(key.trace.frames.size());
        std::ranges::transform(key.trace.frames, frames.begin(),
                               [&](uint32_t index) { return *frames_[index]; });
        ranking.rows.push_back(
            {traces.number(frames, key.trace.thread), amount.count, amount.weight, key.class_signature});
    }
    rows_.clear();
    frames_.clear();
    frame_indexes_.clear();
    return result;
}

}  // namespace perf_java::hprof
