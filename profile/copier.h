#pragma once

#include <optional>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// Gives the ids in one profile of the stacks and threads of another. It interns only what is asked for.
class Copier {
public:
    Copier(const StackTables& from, StackTables& to)
        : from_{from},
          to_{to},
          frames_(from.frames().size()),
          stacks_(from.stacks().size()),
          threads_(from.threads().size()) {}

    StackId stack(StackId id);
    ThreadId thread(ThreadId id);
    Sample sample(Sample given) {
        given.stack = stack(given.stack);
        given.thread = thread(given.thread);
        return given;
    }

private:
    FrameId frame(FrameId id);

    const StackTables& from_;
    StackTables& to_;
    /// The copies so far, by their ids in `from_`. For a stack, `empty_stack` means none.
    std::vector<std::optional<FrameId>> frames_;
    std::vector<StackId> stacks_;
    std::vector<std::optional<ThreadId>> threads_;
    std::vector<StackId> path_;
};

}  // namespace perf_java
