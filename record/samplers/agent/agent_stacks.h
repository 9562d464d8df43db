#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "jit/map_options.h"
#include "jit/method.h"
#include "profile/profile.h"
#include "protocol/messages.h"
#include "record/record_options.h"

namespace perf_java {

/// Turns the agent's samples into a profile's stacks, with the class of the event as the leaf.
class AgentStacks {
public:
    explicit AgentStacks(const RecordOptions& options);

    /// Takes the fields of a `stack_method` record.
    void add_method(FieldReader fields);
    void forget_methods() { methods_.clear(); }
    /// Call it before `stack_of` is given another profile.
    void forget_frames();

    StackId stack_of(const StackSample& sample, Profile& profile);

private:
    struct KnownMethod {
        Method method;
        /// (bytecode index, line), by index.
        std::vector<std::pair<uint32_t, uint32_t>> lines;
        /// By bytecode index.
        std::unordered_map<uint32_t, FrameId> frames;
    };

    FrameId frame_of(const StackSample::Call& call, Profile& profile);

    std::optional<MapOptions> map_options_;
    bool raw_names_;
    std::unordered_map<uint64_t, KnownMethod> methods_;
};

/// The same sample in the ids of another profile.
Sample carry_over(const Sample& sample, const Profile& from, Profile& to);

}  // namespace perf_java
