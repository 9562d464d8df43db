#pragma once

#include <vector>

#include "profile/profile.h"
#include "profile/sample_queue.h"
#include "stacks/stack_walk.h"
#include "stacks/symbolizer.h"

namespace perf_java {

struct NamedStack {
    StackId id = empty_stack;
    /// The call chain for a recording that is being written, if there is one.
    std::vector<uint64_t> chain;
};

/// A Profile in the making, with what it takes to name stacks and threads in it.
class PerfProfileBuilder {
public:
    /// With `marks_frame_pointers`, a frame-pointer chain that cannot be whole gets the root `[truncated]`.
    /// Otherwise chains stay as `perf script` prints them.
    PerfProfileBuilder(Profile profile, Modules& modules, const PlaceOptions& options,
                       bool marks_frame_pointers);
    PerfProfileBuilder(const PerfProfileBuilder&) = delete;
    PerfProfileBuilder& operator=(const PerfProfileBuilder&) = delete;

    /// Makes `walked` the stack at hand.
    void name(RecordedThread& thread, uint64_t time, bool is_monotonic_clock, const WalkedStack& walked);
    /// The same for a stack of one frame.
    void name_label(std::string_view text);
    /// Adds what is cut or unnamed in the stack at hand to the profile's info.
    void count_faults();
    /// The stack at hand as a call chain. Empty unless a recording is being written.
    std::vector<uint64_t> chain();

    /// Adds a sample of the stack at hand, which is in the profile after `flush`.
    void add_sample(RecordedThread& thread, uint64_t time, uint64_t period);
    void flush() { adder_.flush(); }
    /// For a builder that never uses `add_sample`: keeps the stack at hand, to be weighed later.
    NamedStack keep();

    ThreadId thread_id(RecordedThread& thread, uint64_t time);

    Profile profile;

private:
    struct Step {
        PlaceId place;
        uint64_t address;
    };

    void add_user_steps(const RecordedProcess& process, const std::vector<UnwoundFrame>& frames);
    bool ends_in_generated_code() const;

    Modules& modules_;
    const PlaceOptions& options_;
    bool marks_frame_pointers_;
    Places places_;
    /// The stack at hand, root first.
    std::vector<Step> steps_;
    size_t user_steps_ = 0;
    bool is_cut_ = false;
    /// By thread, since its next stack mostly begins the same: each place, and the count of frames up to it.
    std::vector<std::vector<std::pair<PlaceId, uint32_t>>> last_stacks_;
    std::array<bool, 2> metric_counts_samples_{};
    SampleAdder adder_{profile};
};

}  // namespace perf_java
