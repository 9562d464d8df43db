#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/frame.h"
#include "profile/profile_info.h"

namespace perf_java {

/// The root of a stack that does not reach its thread's root.
constexpr std::string_view truncated_frame_name = "[truncated]";

/// A stack is its leaf and the stack of the callers. `parent` is always a smaller id than the stack's own.
struct StackNode {
    StackId parent = empty_stack;
    FrameId frame = 0;
};

struct Thread {
    /// -1 when unknown.
    int32_t pid = -1;
    int32_t tid = -1;
    TextId name = empty_text;

    bool operator==(const Thread&) const = default;
};

struct Sample {
    StackId stack = empty_stack;
    ThreadId thread = 0;
    std::chrono::nanoseconds time{};
};

/// How much of each sample a profile keeps.
enum class Detail : uint8_t {
    /// Samples with the same stack and thread are added up, so memory does not grow with their number.
    totals,
    /// Every sample in its order, for input that has no times.
    order,
    /// Every sample, with its time.
    times,
};

/// What every reader makes and every writer takes: interned frames, a tree of stacks, and weighed samples.
///
/// Names are any bytes; a writer makes them safe for its format. Thread 0 is the unknown thread.
class Profile {
public:
    /// The first metric is the weight that views show.
    explicit Profile(std::vector<Metric> metrics = {{"samples", "samples"}}, Detail detail = Detail::totals);
    Profile(Profile&&) noexcept;
    Profile& operator=(Profile&&) noexcept;
    ~Profile();

    TextId intern(std::string_view text);
    FrameId intern(const Frame& frame);
    FrameId intern_frame(std::string_view name, FrameKind kind) { return intern(Frame{intern(name), kind}); }
    ThreadId intern(const Thread& thread);
    /// The stack in which `callers` calls `leaf`.
    StackId push(StackId callers, FrameId leaf);

    /// Takes one value for each metric. Throws if a metric's total would pass 2^64.
    void add(const Sample& sample, std::span<const uint64_t> values);
    void add(const Sample& sample, uint64_t weight) { add(sample, std::span{&weight, 1}); }
    /// Forgets the samples. Every id stays valid.
    void clear_samples();
    /// The same, for a reader that learns its metrics after it has begun to intern.
    void start_over(std::vector<Metric> metrics, Detail detail);

    /// Views stay valid for as long as the profile lives.
    std::string_view text(TextId id) const { return texts_[id]; }
    std::string_view name(FrameId id) const { return text(frames_[id].name); }
    std::span<const std::string_view> texts() const { return texts_; }
    std::span<const Frame> frames() const { return frames_; }
    std::span<const StackNode> stacks() const { return stacks_; }
    std::span<const Thread> threads() const { return threads_; }
    std::span<const Sample> samples() const { return samples_; }
    /// Root first.
    std::vector<FrameId> frames_of(StackId stack) const;

    const std::vector<Metric>& metrics() const { return metrics_; }
    Detail detail() const { return detail_; }
    std::span<const uint64_t> values(size_t sample) const {
        return std::span{values_}.subspan(sample * metrics_.size(), metrics_.size());
    }
    uint64_t weight(size_t sample) const { return values_[sample * metrics_.size()]; }
    uint64_t total(size_t metric = 0) const { return totals_[metric]; }

    ProfileInfo info;

private:
    struct Indexes;

    std::vector<Metric> metrics_;
    Detail detail_;
    std::vector<std::string_view> texts_;
    std::vector<Frame> frames_;
    std::vector<StackNode> stacks_;
    std::vector<Thread> threads_;
    std::vector<Sample> samples_;
    std::vector<uint64_t> values_;
    std::vector<uint64_t> totals_;
    std::unique_ptr<Indexes> indexes_;
};

}  // namespace perf_java
