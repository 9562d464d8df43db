#pragma once

#include <functional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// Gives the ids in one profile of the stacks and threads of another. It interns only what is asked for.
class Copier {
public:
    using Rename = std::function<std::string(std::string_view name, FrameKind kind)>;

    /// Frames that `rename` gives the same name become one.
    Copier(const Profile& from, Profile& to, Rename rename = {});

    StackId stack(StackId id);
    ThreadId thread(ThreadId id);

private:
    FrameId frame(FrameId id);

    const Profile& from_;
    Profile& to_;
    Rename rename_;
    std::vector<FrameId> frames_;
    std::vector<StackId> stacks_;
    std::vector<ThreadId> threads_;
    std::vector<StackId> path_;
};

/// `value` in units of 10^-`to` instead of 10^-`from`, which is no finer. Throws if it does not fit.
uint64_t with_decimals(uint64_t value, int from, int to);

}  // namespace perf_java
