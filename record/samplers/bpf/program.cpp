#include "record/samplers/bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <linux/capability.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "os/error.h"
#include "os/own_memory.h"
#include "os/process_rights.h"
#include "os/process_status.h"
#include "os/text.h"
#include "record/samplers/counters.h"
#include "record/samplers/kernel_rights.h"

namespace perf_java {

namespace embedded {
/// The compiled sampler.bpf.c, so that the host needs no compiler.
std::string_view bpf_object();
}  // namespace embedded

namespace {

constexpr uint32_t most_waiting_threads = 65'536;
constexpr uint32_t most_processes_of_a_command = 16'384;

void need_bpf_rights() {
    if (!has_capability(CAP_SYS_ADMIN) && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON))) {
        throw Error{"It takes root, or CAP_BPF and CAP_PERFMON",
                    geteuid() == 0 ? "In a container, add those two capabilities." : run_as_root_hint()};
    }
    if (const std::optional<Error> filter = sampling_filter()) {
        throw Error{*filter};
    }
}

Error refusal_of_program(int error) {
    if (const auto filter =
            error == EPERM || error == ENOSYS ? seccomp_obstacle("bpf", "BPF") : std::nullopt) {
        return Error{fmt::format("Cannot load a BPF program: {}", filter->what()), filter->fix()};
    }
    const char* fix = "Use --sampler perf or timer.";
    if (access("/sys/kernel/btf/vmlinux", R_OK) != 0) {
        return Error{"This kernel does not describe its types in /sys/kernel/btf/vmlinux", fix};
    }
    if (error == EPERM) {
        return Error{"The kernel refused the BPF program, as it does in a user namespace or under lockdown",
                     fix};
    }
    utsname system{};
    uname(&system);
    return Error{fmt::format("Linux {} refused the BPF program, which needs 5.15 or later ({})",
                             system.release, std::strerror(error)),
                 fix};
}

/// It has a fixed number, PROC_PID_INIT_INO in linux/proc_ns.h.
bool is_in_outermost_pid_namespace() {
    struct stat space{};
    return stat("/proc/self/ns/pid", &space) == 0 && space.st_ino == 0xEFFFFFFC;
}

/// Room for a quarter of a second of usual stacks from every processor, where memory allows.
size_t ring_bytes_for(int frequency_hz, bool has_waits) {
    constexpr uint64_t usual_sample_bytes = 16 << 10;
    const uint64_t samples =
        uint64_t(frequency_hz) * (sysconf(_SC_NPROCESSORS_ONLN) + (has_waits ? 50 : 0)) / 4;
    const uint64_t wanted =
        std::bit_ceil(std::clamp<uint64_t>(samples * usual_sample_bytes, 16 << 20, 256 << 20));
    return std::bit_floor(std::max<uint64_t>(fitting_buffer_bytes(wanted), 8 << 20));
}

/// The compiler gives the function a suffix when it changes its arguments.
bpf_link* probe_end_of_switch(const bpf_program* program) {
    bpf_link* link = nullptr;
    for (const char* name :
         {"finish_task_switch.isra.0", "finish_task_switch", "finish_task_switch.constprop.0"}) {
        link = link != nullptr ? link : bpf_program__attach_kprobe(program, false, name);
    }
    return link;
}

template <typename Value>
std::vector<std::pair<uint32_t, Value>> entries_of(int map) {
    constexpr uint32_t batch = 4096;
    std::vector<uint32_t> keys(batch);
    std::vector<Value> values(batch);
    std::vector<std::pair<uint32_t, Value>> entries;
    uint32_t place = 0;
    for (bool is_first = true, has_more = true; has_more; is_first = false) {
        uint32_t count = batch;
        const int result = bpf_map_lookup_batch(map, is_first ? nullptr : &place, &place, keys.data(),
                                                values.data(), &count, nullptr);
        has_more = result == 0;
        for (uint32_t index = 0; index < count && (has_more || result == -ENOENT); ++index) {
            entries.emplace_back(keys[index], values[index]);
        }
    }
    return entries;
}

}  // namespace

BpfProgram::BpfProgram(const RecordOptions& options, bool follows_children)
    : has_waits_{event_named(options.event).measures_switches()}, object_{nullptr, bpf_object__close} {
    need_bpf_rights();
    libbpf_set_print(nullptr);
    counter_ = *counter_named(has_waits_ ? "cpu-clock" : perf_event_name(options.event));
    counter_.freq = 1;
    counter_.sample_freq = options.frequency_hz;

    const char* on_counter = is_occurrence(counter_) ? "on_occurrence" : "on_overflow";
    const bool has_counter = event_named(options.event).weighing != Weighing::blocked_time;
    std::vector<const char*> traced;
    if (has_waits_) {
        traced.push_back("on_switch");
    }
    if (follows_children) {
        traced.insert(traced.end(), {"on_exit", "on_fork"});
    }
    const bool is_outermost = is_in_outermost_pid_namespace();
    std::vector<const char*> wanted = traced;
    wanted.insert(wanted.end(), {"describe", has_counter ? on_counter : "", is_outermost ? "" : "identify"});
    const bool has_tracepoint =
        has_waits_ && libbpf_find_vmlinux_btf_id("sched_exit_tp", BPF_TRACE_RAW_TP) > 0;
    const char* on_resume = has_tracepoint ? "on_resume_traced" : "on_resume_probed";
    if (has_waits_) {
        wanted.push_back(on_resume);
    }
    load(wanted, ring_bytes_for(options.frequency_hz, has_waits_));

    pid_level_ = is_outermost ? 0 : run("identify", -1);
    if (has_waits_) {
        keep(has_tracepoint ? bpf_program__attach(program(on_resume))
                            : probe_end_of_switch(program(on_resume)),
             "the end of a wait, which takes kprobes or Linux 6.16");
    }
    for (const char* name : traced) {
        keep(bpf_program__attach(program(name)), "the scheduler");
    }
    if (has_counter) {
        attach_counters(on_counter, options.event);
    }
}

BpfProgram::~BpfProgram() = default;

void BpfProgram::load(const std::vector<const char*>& programs, size_t ring_bytes) {
    object_.reset(
        bpf_object__open_mem(embedded::bpf_object().data(), embedded::bpf_object().size(), nullptr));
    if (!object_) {
        throw refusal_of_program(errno);
    }
    for (bpf_program* one = nullptr; (one = bpf_object__next_program(object_.get(), one)) != nullptr;) {
        bpf_program__set_autoload(one,
                                  std::ranges::count(programs, std::string_view{bpf_program__name(one)}) > 0);
    }
    const auto resize = [&](const char* name, size_t size) {
        bpf_map__set_max_entries(bpf_object__find_map_by_name(object_.get(), name), size);
    };
    resize("ring", ring_bytes);
    resize("targets", bpf_program__autoload(program("on_fork")) ? most_processes_of_a_command
                                                                : uint32_t{most_subscriptions});
    resize("occurrences", is_occurrence(counter_) ? most_subscriptions : 1);
    resize("threads", has_waits_ ? most_waiting_threads : 1);
    // libbpf takes some 12 MB for a moment. Kept on the heap, those pages serve again without new faults.
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    if (const int result = bpf_object__load(object_.get()); result != 0) {
        throw refusal_of_program(-result);
    }
}

int BpfProgram::map(const char* name) const {
    return bpf_object__find_map_fd_by_name(object_.get(), name);
}

bpf_program* BpfProgram::program(const char* name) const {
    return bpf_object__find_program_by_name(object_.get(), name);
}

void BpfProgram::keep(bpf_link* link, std::string_view what) {
    if (link == nullptr) {
        throw errno_error(fmt::format("Cannot watch {}", what), "Use --sampler perf or timer.");
    }
    links_.emplace_back(link, bpf_link__destroy);
}

void BpfProgram::attach_counters(const char* name, const std::string& event) {
    perf_event_attr counter = counter_;
    counter.disabled = 1;
    counter.exclude_idle = counter.type == PERF_TYPE_SOFTWARE;
    // In the kernel's own way to keep a rate, a sample's period is not the count since the last.
    if (is_occurrence(counter)) {
        counter.freq = 0;
        counter.sample_period = 1;
    }
    counters_ = open_on_each_processor(counter, -1, event);
    for (const Fd& one : counters_) {
        if (ioctl(one.get(), PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program(name))) != 0 ||
            ioctl(one.get(), PERF_EVENT_IOC_ENABLE, 0) != 0) {
            throw refusal_of_program(errno);
        }
    }
}

uint32_t BpfProgram::run(const char* name, int64_t argument) const {
    bpf_test_run_opts call{.sz = sizeof call, .ctx_in = &argument, .ctx_size_in = sizeof argument};
    if (const int result = bpf_prog_test_run_opts(bpf_program__fd(program(name)), &call); result != 0) {
        throw refusal_of_program(-result);
    }
    return call.retval;
}

std::string BpfProgram::describe(uint64_t address) const {
    const std::scoped_lock lock{description_mutex_};
    const uint32_t only = 0;
    Description description{};
    if (static_cast<int32_t>(run("describe", static_cast<int64_t>(address))) > 0) {
        bpf_map_lookup_elem(map("description"), &only, &description);
    }
    return description.text;
}

void BpfProgram::set(uint32_t subscription, Subscription settings) const {
    settings.pid_level = pid_level_;
    bpf_map_update_elem(map("subscriptions"), &subscription, &settings, BPF_ANY);
}

Losses BpfProgram::losses_of(uint32_t subscription) const {
    Losses losses{};
    bpf_map_lookup_elem(map("losses"), &subscription, &losses);
    return losses;
}

void BpfProgram::add_target(pid_t pid, const Target& target) const {
    const Fd folder{open(proc_path(pid, "").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    const uint32_t process = !folder ? 0 : pid_level_ == 0 ? pid : run("identify", folder.get());
    if (process == 0) {
        throw Error{fmt::format("Process {} has exited", pid), "`perf-java list` shows the JVMs."};
    }
    if (bpf_map_update_elem(map("targets"), &process, &target, BPF_ANY) != 0) {
        throw errno_error(fmt::format("Cannot add process {} to the BPF program", pid));
    }
}

bool BpfProgram::set_heap_paths(pid_t pid, const HeapPaths* paths) const {
    return (paths != nullptr ? bpf_map_update_elem(map("heaps"), &pid, paths, BPF_ANY)
                             : bpf_map_delete_elem(map("heaps"), &pid)) == 0;
}

void BpfProgram::end(uint32_t subscription) const {
    for (const auto& [process, target] : entries_of<Target>(map("targets"))) {
        if (target.subscription == subscription) {
            bpf_map_delete_elem(map("targets"), &process);
        }
    }
    for (const auto& [thread, state] : entries_of<ThreadState>(map("threads"))) {
        if (state.subscription == subscription) {
            bpf_map_delete_elem(map("threads"), &thread);
        }
    }
}

std::vector<ThreadState> BpfProgram::threads_of(uint32_t subscription) const {
    std::vector<ThreadState> threads;
    for (const auto& [thread, state] : entries_of<ThreadState>(map("threads"))) {
        if (state.subscription == subscription) {
            threads.push_back(state);
        }
    }
    return threads;
}

}  // namespace perf_java
