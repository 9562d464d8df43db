#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "protocol/heap_paths.h"
#include "stacks/unwind/arch.h"
#include "stacks/unwind/stack_memory.h"
#include "stacks/unwind/unwound_stack.h"

/// What a sampler says, whichever it is. Views last as long as the call that hands the record over.
namespace perf_java {

class JvmUnwinder;
class Profile;
struct Sample;

enum class StackEnd : uint8_t {
    /// The thread's first frame, for all that is known.
    root,
    /// The walk failed, or the snapshot was too short.
    cut,
    /// The kernel follows no more frame pointers than this.
    depth_limit,
};

/// For a source that weighs its samples itself. It gets the stack without its first frame, and may add any.
using Weigher = std::function<void(Profile& track, const Sample& named, JvmUnwinder* jvm)>;

struct RawSample {
    /// An index into `SourceInfo::tracks`.
    size_t track = 0;
    pid_t pid = -1;
    pid_t tid = -1;
    uint64_t period = 1;
    /// The stack with which the thread leaves its processor, in a track that measures switches.
    bool is_switch = false;
    /// From a sampler that weighs waits itself: the thread has waited this long, up to the record's time. If
    /// short waits are thinned, `period` is more.
    uint64_t wait_length = 0;
    /// That wait was for a processor alone.
    bool was_preempted = false;
    /// Each begins with a pc.
    std::span<const uint64_t> kernel_chain;
    std::span<const uint64_t> user_chain;
    /// On arm64, lr beside `user_chain`, which may be the caller that the chain skips. Otherwise 0.
    uint64_t link_register = 0;
    /// False if the sampler took one address and followed no frame pointers.
    bool has_chain = true;
    StackEnd chain_end = StackEnd::root;
    /// Set if there is a snapshot, which then takes the place of `user_chain`.
    const Registers* registers = nullptr;
    unwind::StackMemory stack;
    /// From a sampler that reads which Java thread it is.
    const ThreadSighting* thread = nullptr;
    /// Set if the snapshot has been walked already, on another thread.
    const UnwoundStack* unwound = nullptr;
    const Weigher* weigher = nullptr;
};

struct MappingRecord {
    pid_t pid = -1;
    uint64_t start = 0;
    uint64_t size = 0;
    uint64_t file_offset = 0;
    /// 0 or empty when the record does not have it.
    uint64_t inode = 0;
    std::string_view build_id;
    bool is_executable = false;
    bool is_kernel = false;
    std::string_view path;
};

struct NameRecord {
    pid_t pid = -1;
    pid_t tid = -1;
    std::string_view name;
    bool is_exec = false;
    /// The thread was only seen to have it, and may not have renamed itself.
    bool is_sighting = false;
};

struct ForkRecord {
    pid_t pid = -1;
    pid_t parent_pid = -1;
    pid_t tid = -1;
    pid_t parent_tid = -1;
    /// False if the process's own mappings follow.
    bool inherits_mappings = true;
};

struct ExitRecord {
    pid_t tid = -1;
};

struct SwitchRecord {
    pid_t pid = -1;
    pid_t tid = -1;
    bool is_out = false;
    /// The thread could have run on.
    bool is_preempted = false;
};

/// From a sampler that weighs waits itself: the thread is blocked, so its stack can be read at this moment.
struct LookRecord {
    pid_t pid = -1;
    pid_t tid = -1;
    /// When the wait began, if that is known.
    uint64_t since = 0;
    /// The thread's files of these names under /proc, if the sampler has just read them.
    std::string_view syscall;
    std::string_view schedstat;
};

/// From such a sampler: time off the processor, from the record's time on, that comes with no stack.
struct WaitRecord {
    pid_t pid = -1;
    pid_t tid = -1;
    uint64_t length = 0;
    /// It belongs to the stack with which the thread last ran, and not to that of the last look.
    bool is_preempted = false;
    /// If it is the sum of several waits, the longer time over which they lie.
    uint64_t span = 0;
};

struct LossRecord {
    uint64_t count = 0;
    /// The waiting that the lost samples stood for, if that is known.
    uint64_t waiting = 0;
    pid_t pid = -1;
};

struct RawRecord {
    /// In nanoseconds. 0 describes what was there before the recording.
    uint64_t time = 0;
    std::variant<RawSample, MappingRecord, NameRecord, ForkRecord, ExitRecord, SwitchRecord, LookRecord,
                 WaitRecord, LossRecord>
        content;
};

/// The machine on which the samples were taken. Empty means unknown.
struct SampledHost {
    std::string name;
    std::string os_release;
    /// By path. Containers can give one path several.
    std::map<std::string, std::vector<std::string>, std::less<>> build_ids;
    /// Optional: asks the running kernel for the function at an address, which is far quicker than its whole
    /// list. The answer is `NAME+0xOFFSET/0xSIZE`, perhaps with more after a space, or else a bare address.
    std::function<std::string(uint64_t address)> describe_kernel_address;
};

}  // namespace perf_java
