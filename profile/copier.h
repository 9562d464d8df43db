#pragma once

#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// Gives the ids in one profile of the stacks and threads of another. It interns only what is asked for.
class Copier {
public:
    Copier(const StackTables& from, StackTables& to);

    StackId stack(StackId id);
    ThreadId thread(ThreadId id);
    Sample sample(const Sample& given) {
        return {stack(given.stack), thread(given.thread), given.time, given.length};
    }

private:
    FrameId frame(FrameId id);

    const StackTables& from_;
    StackTables& to_;
    std::vector<FrameId> frames_;
    std::vector<StackId> stacks_;
    std::vector<ThreadId> threads_;
    std::vector<StackId> path_;
};

/// `value` in units of 10^-`to` instead of 10^-`from`, which is no finer. Throws if it does not fit.
uint64_t with_decimals(uint64_t value, int from, int to);

}  // namespace perf_java
