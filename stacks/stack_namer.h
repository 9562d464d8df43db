#pragma once

#include <deque>

#include "profile/recording.h"
#include "profile/sample_queue.h"
#include "stacks/saved_chains.h"
#include "stacks/symbolizer.h"
#include "stacks/thread_namer.h"

namespace perf_java {

struct NamedStack {
    StackId id = empty_stack;
    /// Whose it was when it was taken. 0 for a label.
    ThreadId thread = 0;
    /// Empty unless the samples are kept in a file too.
    SavedChain chain;
};

struct NamingOptions {
    std::optional<ScriptStyle> script;
    /// A frame-pointer chain that cannot be whole gets the root `[truncated]`. Otherwise chains stay as
    /// `perf script` prints them.
    bool marks_short_chains = false;
    /// May be null.
    ChainWriter* chains = nullptr;
};

/// Puts walked stacks and their threads into one recording. `name` makes a stack the current one, and the
/// calls after it use that.
class StackNamer {
public:
    StackNamer(Modules& modules, const NamingOptions& options);

    /// Makes `walked` the current stack, and counts in `faults` what is cut or unnamed in it.
    void name(RecordedThread& thread, uint64_t time, bool is_monotonic_clock, const WalkedStack& walked,
              ProfileInfo& faults);
    /// The same for a stack of one frame.
    void name_label(std::string_view text);

    /// Takes the kernel's frames off the current stack if they only say that the thread sleeps. A look at a
    /// blocked thread has none, and one call is to have one stack however it was seen.
    void drop_plain_sleep();

    SavedChain chain();
    /// Names `walked` and adds its sample, which is in its track after `flush`. Unless chains are kept, this
    /// does not wait while the kernel lists its symbols.
    void add_sample(Profile& track, RecordedThread& thread, uint64_t time, bool is_monotonic_clock,
                    uint64_t period, const WalkedStack& walked);
    void flush();
    /// Keeps the current stack, to be weighed later.
    NamedStack keep();
    /// Of the current stack.
    ThreadId thread_id() const { return thread_; }
    ThreadNamer& threads() { return threads_; }

    Recording recording;

private:
    /// Samples that wait for the kernel's names, with their user stacks and their kernel chains, end to end.
    struct Parked {
        struct Sample {
            SampleQueue::Entry entry;
            uint32_t user_depth;
            uint32_t kernel_depth;
        };

        static constexpr size_t capacity = 512;

        std::vector<Sample> samples;
        std::vector<LocationId> user;
        std::vector<uint64_t> kernel;
    };

    bool begins_in_generated_code() const;
    void name_user(RecordedThread& thread, uint64_t time, bool is_monotonic_clock, const WalkedStack& walked,
                   ProfileInfo& faults);
    void name_kernel(std::span<const uint64_t> chain, ProfileInfo& faults);
    void park(const SampleQueue::Entry& entry, std::span<const uint64_t> kernel);
    void enqueue(const SampleQueue::Entry& entry, std::span<const uint64_t> kernel);
    void add_parked();

    Modules& modules_;
    const NamingOptions& options_;
    Symbolizer symbolizer_;
    /// The current stack, root first.
    std::vector<LocationId> stack_;
    /// If chains are kept, the byte that was looked up for each.
    std::vector<uint64_t> addresses_;
    size_t user_depth_ = 0;
    ThreadNamer threads_{recording, modules_, options_.script.has_value()};
    ThreadId thread_ = 0;
    /// In parts, so that nothing large is copied as they grow.
    std::deque<Parked> parked_;
    SampleQueue queue_{recording};
};

}  // namespace perf_java
