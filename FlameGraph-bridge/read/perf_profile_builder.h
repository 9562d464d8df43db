#pragma once

#include <vector>

#include "profile/profile.h"
#include "read/perf_places.h"
#include "read/perf_stack_walk.h"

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

    /// With `is_counted`, cut stacks and unnamed frames are added to the profile's info.
    void name(RecordedThread& thread, uint64_t time, bool is_monotonic_clock, const WalkedStack& walked,
              bool is_counted, NamedStack& named);
    /// A stack of one frame.
    NamedStack label(std::string_view text);
    ThreadId thread_id(RecordedThread& thread, uint64_t time);

    Profile profile;

private:
    struct Step {
        PlaceId place;
        uint64_t address;
    };

    void turn_to(RecordedThread& thread);
    void add_user_steps(const RecordedProcess& process, const std::vector<UnwoundFrame>& frames);
    bool ends_in_generated_code() const;
    StackId push_steps(RecordedThread& thread);
    void write_chain(size_t user_steps, std::vector<uint64_t>& chain);

    Modules& modules_;
    const PlaceOptions& options_;
    bool marks_frame_pointers_;
    Places places_;
    /// The stack at hand, root first.
    std::vector<Step> steps_;
};

}  // namespace perf_java
