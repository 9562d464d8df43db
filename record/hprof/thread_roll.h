#pragma once

#include <map>
#include <set>

#include "protocol/hprof_threads.h"

namespace perf_java::hprof {

/// Finds the file's number for a thread of a recording, which has only the kernel's id and a name.
///
/// One id can be several threads in turn: `main` comes back as `DestroyJavaVM`, and the kernel reuses ids.
class ThreadRoll {
public:
    void add(const ThreadStart& thread);
    void note_end(ThreadNumber thread);
    /// Forgets those that had ended by the call before this one. Call it after taking the recordings, which
    /// lag.
    void forget_ended();

    /// 0 if it is not known.
    ThreadNumber find(int64_t tid, std::string_view name) const;

private:
    struct Entry {
        ThreadNumber number = 0;
        std::string name;
    };

    /// In the order of their starts. Those whose id is not known are under 0.
    std::multimap<int64_t, Entry> by_tid_;
    std::set<ThreadNumber> just_ended_;
    std::set<ThreadNumber> long_ended_;
};

}  // namespace perf_java::hprof
