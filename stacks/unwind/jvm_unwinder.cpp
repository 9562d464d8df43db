#include "stacks/unwind/jvm_unwinder.h"

#include <fmt/core.h>

#include <algorithm>

#include "hotspot/live_jvm.h"
#include "os/clock.h"
#include "os/fd.h"
#include "os/text.h"
#include "stacks/unwind/walker.h"

namespace perf_java {
namespace {

/// From /proc/PID/task/TID/syscall, whose last two words are sp and pc unless the thread is running.
std::optional<Registers> registers_of_blocked(std::string_view syscall) {
    const std::vector<std::string_view> words = split(syscall, " \n");
    const auto address = [&](size_t from_end) {
        const std::string_view word = words[words.size() - from_end];
        return word.starts_with("0x") ? parse_integer<uint64_t>(word.substr(2), 16).value_or(0) : 0;
    };
    if (words.size() < 3 || address(1) == 0) {
        return std::nullopt;
    }
    return Registers{.pc = address(1), .sp = address(2)};
}

}  // namespace

struct JvmUnwinder::Parts {
    explicit Parts(hotspot::LiveJvm& jvm) : jvm{jvm} {}

    void begin(std::chrono::nanoseconds time) {
        sites.begin(time);
        result.frames.clear();
        result = {.frames = std::move(result.frames)};
    }

    /// The JVM keeps records between safepoints for all code if it has the flag, and for code that it
    /// compiles while an agent listens.
    bool is_approximate(const unwind::Site* leaf) {
        if (leaf == nullptr || !leaf->has_inlined_methods || (has_agent && !leaf->is_original)) {
            return false;
        }
        if (!has_debug_flag) {
            has_debug_flag = jvm.flag("DebugNonSafepoints").value_or(false);
        }
        return !*has_debug_flag;
    }

    /// Null if that is an exact place. A call of an intrinsic stub or of a leaf of the JVM's has no record.
    const unwind::Site* newest_java_site(uint64_t pc) {
        for (const UnwoundFrame& frame : result.frames) {
            if (frame.id != native_frame && sites.table()[frame.id].kind != FrameKind::stub) {
                const unwind::Site* site = sites.at(frame.address, frame.address == pc);
                return site != nullptr && !site->has_record ? site : nullptr;
            }
        }
        return nullptr;
    }

    void walk_blocked(pid_t tid, const Registers& registers, size_t most_bytes) {
        live_stack.resize(most_bytes);
        const unwind::StackBytes bytes{registers.sp,
                                       {live_stack.data(), jvm.memory().read_some(registers.sp, live_stack)}};
        begin(monotonic_now());
        walker->walk(registers, true, bytes, result);
        if (result.reached_root || result.ran_out_of_bytes) {
            return;
        }
        // The kernel does not give rbp, and it cannot always be worked out. The JVM knows where native frames
        // end.
        const auto is_native = [](const UnwoundFrame& frame) { return frame.id == native_frame; };
        if (const std::optional<hotspot::LastJavaFrame> last = jvm.last_java_frame(tid)) {
            result.frames.erase(std::ranges::find_if_not(result.frames, is_native), result.frames.end());
            walker->walk({last->pc, last->sp, last->fp}, false, bytes, result);
        }
    }

    hotspot::LiveJvm& jvm;
    unwind::ProcessLibraries libraries{jvm.pid(), jvm.memory()};
    unwind::Sites sites{jvm.code(), libraries};
    std::unique_ptr<unwind::Walker> walker = unwind::make_x86_walker(sites);
    UnwoundStack result;
    std::string live_stack;
    /// Read at the first sample in compiled code, by when the JVM has taken in its arguments.
    std::optional<bool> has_debug_flag;
    bool has_agent = false;
    uint64_t approximate_leaves = 0;
};

JvmUnwinder::JvmUnwinder(hotspot::LiveJvm& jvm) : parts_{std::make_unique<Parts>(jvm)} {}

JvmUnwinder::~JvmUnwinder() = default;

void JvmUnwinder::use_timeline(const CodeTimeline* timeline, std::chrono::nanoseconds complete_until) {
    parts_->sites.use_timeline(timeline, complete_until);
    parts_->has_agent = timeline != nullptr;
}

const UnwoundStack& JvmUnwinder::unwind(std::chrono::nanoseconds time, const Registers& registers,
                                        std::string_view stack) {
    Parts& parts = *parts_;
    parts.begin(time);
    parts.walker->walk(registers, true, {registers.sp, stack}, parts.result);
    parts.approximate_leaves += parts.is_approximate(parts.newest_java_site(registers.pc)) ? 1 : 0;
    return parts.result;
}

const UnwoundStack* JvmUnwinder::unwind_blocked(pid_t tid) {
    const std::string task = fmt::format("/proc/{}/task/{}/", parts_->jvm.pid(), tid);
    // schedstat counts the times that the thread has run, which shows a wait that ended and began again.
    const auto state = [&] {
        return std::pair{try_read_file(task + "syscall"), try_read_file(task + "schedstat")};
    };
    const auto before = state();
    const std::optional<Registers> registers = registers_of_blocked(before.first.value_or(""));
    if (!registers || !can_unwind_snapshots) {
        return nullptr;
    }
    for (const size_t most_bytes : {16 << 10, 128 << 10, 1 << 20}) {
        parts_->walk_blocked(tid, *registers, most_bytes);
        if (!parts_->result.ran_out_of_bytes) {
            break;
        }
    }
    return state() == before ? &parts_->result : nullptr;
}

bool JvmUnwinder::name_address(std::chrono::nanoseconds time, uint64_t address, bool is_leaf,
                               std::vector<UnwoundFrame>& frames) {
    parts_->sites.begin(time);
    unwind::Site* site = parts_->sites.at(address, is_leaf);
    if (site == nullptr || site->is_native()) {
        return false;
    }
    for (const JvmFrameId id : parts_->sites.frames_at(*site, address, is_leaf)) {
        frames.push_back({address, id});
    }
    parts_->approximate_leaves += is_leaf && parts_->is_approximate(site) ? 1 : 0;
    return true;
}

const JvmFrame& JvmUnwinder::frame(JvmFrameId id) const {
    return parts_->sites.table()[id];
}

void JvmUnwinder::forget_frames() {
    parts_->sites.forget_frames();
}

uint64_t JvmUnwinder::approximate_leaf_count() const {
    return parts_->approximate_leaves;
}

}  // namespace perf_java
