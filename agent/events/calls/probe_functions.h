#pragma once

#include "agent/bytecode/probes.h"

namespace perf_java::agent {

/// The native methods of the probes, in the order of `bytecode::probe_names`. They may be called for ever,
/// and do nothing outside the recording for which their caller was rewritten.
std::array<void*, bytecode::probe_names.size()> probe_functions();

/// While it lasts, this thread's calls are not counted.
class MutedCalls {
public:
    MutedCalls();
    MutedCalls(const MutedCalls&) = delete;
    MutedCalls& operator=(const MutedCalls&) = delete;
    ~MutedCalls();

private:
    bool* is_muted_ = nullptr;
    bool was_muted_ = false;
};

}  // namespace perf_java::agent
