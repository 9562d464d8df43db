#pragma once

#include <linux/perf_event.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "os/fd.h"
#include "record/record_options.h"
#include "record/samplers/bpf/shared.h"

struct bpf_link;
struct bpf_object;
struct bpf_program;

namespace perf_java {

/// sampler.bpf.c, loaded and attached for one event. It samples nothing until it is given a target, and goes
/// with this object or this process. Several threads may use it.
class BpfProgram {
public:
    /// For `wall`, `offcpu` or an event of `counter_named`. Throws, with the cause, if this kernel or this
    /// user cannot have it.
    BpfProgram(const RecordOptions& options, bool follows_children);
    ~BpfProgram();

    /// What perf would sample for the event.
    const perf_event_attr& counter() const { return counter_; }
    int ring_fd() const { return map("ring"); }

    void set(uint32_t subscription, Subscription settings) const;
    /// Since the program was loaded.
    Losses losses_of(uint32_t subscription) const;
    /// Throws if the process is gone.
    void add_target(pid_t pid, const Target& target) const;
    /// False if there is no room. Null removes them.
    bool set_heap_paths(pid_t pid, const HeapPaths* paths) const;
    /// Removes its targets and their threads.
    void end(uint32_t subscription) const;

    std::vector<ThreadState> threads_of(uint32_t subscription) const;
    /// For `SampledHost::describe_kernel_address`.
    std::string describe(uint64_t address) const;

private:
    int map(const char* name) const;
    bpf_program* program(const char* name) const;
    void load(const std::vector<const char*>& programs, size_t ring_bytes);
    void keep(bpf_link* link, std::string_view what);
    void attach_counters(const char* name, const std::string& event);
    uint32_t run(const char* name, int64_t argument) const;

    perf_event_attr counter_{};
    bool has_waits_;
    std::unique_ptr<bpf_object, void (*)(bpf_object*)> object_;
    std::vector<std::unique_ptr<bpf_link, int (*)(bpf_link*)>> links_;
    std::vector<Fd> counters_;
    uint32_t pid_level_ = 0;
    mutable std::mutex description_mutex_;
};

}  // namespace perf_java
