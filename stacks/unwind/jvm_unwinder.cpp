#include "stacks/unwind/jvm_unwinder.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "os/clock.h"
#include "os/process_status.h"
#include "os/text.h"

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

void JvmUnwinder::note_mapping(const Mapping& code) {
    if (libraries_->note(code)) {
        code_map_.forget_addresses();
        for (const Helper& helper : helpers_) {
            helper.unwinder->code_map_.forget_addresses();
        }
    }
}

void JvmUnwinder::begin(std::chrono::nanoseconds time) {
    code_map_.begin(time);
    result_ = {std::move(result_.frames)};
    result_.frames.clear();
}

const UnwoundStack& JvmUnwinder::unwind(std::chrono::nanoseconds time, const Registers& registers,
                                        const unwind::StackMemory& stack) {
    begin(time);
    walker_->walk(registers, CodeAddress::pc, stack, result_);
    return result_;
}

const UnwoundStack& JvmUnwinder::unwind_unmounted(std::span<const std::string> chunks) {
    begin(monotonic_now());
    walker_->walk_chunks(chunks, result_);
    result_.reached_root = true;
    return result_;
}

std::pair<std::shared_ptr<const hotspot::CodeBlob>, unwind::Placement> JvmUnwinder::newest_compiled_code() {
    const auto newest = std::ranges::find_if(
        result_.frames, [&](const UnwoundFrame& found) { return is_java(frame(found.id).kind); });
    const unwind::AddressInfo* code =
        newest != result_.frames.end() ? code_map_.at(newest->address) : nullptr;
    if (code == nullptr || code->kind != hotspot::BlobKind::method || !code->blob->method) {
        return {};
    }
    return {code->blob, code_map_.place(*code, newest->address)};
}

std::span<const UnwoundStack> JvmUnwinder::unwind_all(std::span<const Job> jobs, size_t helpers) {
    while (helpers_.size() < helpers) {
        helpers_.push_back({std::unique_ptr<JvmUnwinder>{new JvmUnwinder{jvm_, libraries_}}});
    }
    results_.resize(jobs.size());
    std::atomic<size_t> next = 0;
    const auto work = [&](JvmUnwinder* unwinder) {
        std::vector<size_t> done;
        for (size_t job = next++; job < jobs.size(); job = next++) {
            results_[job] = unwinder->unwind(jobs[job].time, *jobs[job].registers, *jobs[job].stack);
            done.push_back(job);
        }
        return done;
    };
    std::vector<std::future<std::vector<size_t>>> shares;
    for (const Helper& helper : std::span{helpers_}.first(helpers)) {
        shares.push_back(std::async(work, helper.unwinder.get()));
    }
    work(this);
    for (size_t index = 0; index < helpers; ++index) {
        auto& [unwinder, own_ids] = helpers_[index];
        const std::vector<size_t> done = shares[index].get();
        while (own_ids.size() < unwinder->code_map_.frame_count()) {
            own_ids.push_back(code_map_.intern(unwinder->frame(own_ids.size())));
        }
        for (const size_t job : done) {
            for (UnwoundFrame& frame : results_[job].frames) {
                frame.id = own_ids[frame.id];
            }
        }
    }
    return results_;
}

void JvmUnwinder::forget_frames() {
    code_map_.forget_frames();
    for (Helper& helper : helpers_) {
        helper.unwinder->forget_frames();
        helper.own_ids.clear();
    }
}

void JvmUnwinder::walk_blocked(pid_t tid, const Registers& registers, size_t most_bytes,
                               std::span<const std::string> chunks) {
    live_stack_.resize(most_bytes);
    const unwind::StackMemory bytes{
        registers.sp, {live_stack_.data(), jvm_.memory().read_some(registers.sp, live_stack_)}, {}, chunks};
    unwind(monotonic_now(), registers, bytes);
    if (result_.reached_root || result_.ran_out_of_bytes) {
        return;
    }
    // The kernel does not give the frame pointer, and it cannot always be worked out. The JVM knows where
    // native frames end.
    const auto is_native = [](const UnwoundFrame& found) { return found.id == native_frame; };
    if (const std::optional<hotspot::LastJavaFrame> last = jvm_.last_java_frame(tid)) {
        result_.frames.erase(std::ranges::find_if_not(result_.frames, is_native), result_.frames.end());
        result_.frames.push_back({{}, label(native_gap_frame_name)});
        result_.virtual_frames = 0;
        walker_->walk({last->pc, last->sp, last->fp}, CodeAddress::return_address, bytes, result_);
    }
}

const UnwoundStack* JvmUnwinder::unwind_blocked(pid_t tid, std::string_view syscall,
                                                std::string_view schedstat,
                                                hotspot::ThreadIdentity& identity) {
    const auto read = [&](const char* name) { return read_thread_file(jvm_.pid(), tid, name).value_or(""); };
    // schedstat counts the times that the thread has run, which shows a wait that ended and began again.
    const std::string runs_before = syscall.empty() ? read("schedstat") : std::string{schedstat};
    const std::string call = syscall.empty() ? read("syscall") : std::string{syscall};
    const std::optional<Registers> registers = registers_of_blocked(call);
    if (!registers || !walker_) {
        return nullptr;
    }
    const ThreadObjects objects = jvm_.objects_of(tid);
    identity = objects.thread != 0 ? jvm_.heap().identity(objects) : hotspot::ThreadIdentity{};
    const std::vector<std::string> chunks = objects.continuation != 0
                                                ? jvm_.heap().frozen_frames(objects.continuation)
                                                : std::vector<std::string>{};
    for (const size_t most_bytes : {16 << 10, 128 << 10, 1 << 20}) {
        walk_blocked(tid, *registers, most_bytes, chunks);
        if (!result_.ran_out_of_bytes) {
            break;
        }
    }
    // A kernel may lack schedstat, or keep only zeros there.
    const bool is_same = read("schedstat") == runs_before && (!syscall.empty() || read("syscall") == call);
    return is_same ? &result_ : nullptr;
}

bool JvmUnwinder::append_frames_at(std::chrono::nanoseconds time, CodeAddress address,
                                   std::vector<UnwoundFrame>& frames) {
    code_map_.begin(time);
    unwind::AddressInfo* code = code_map_.at(address);
    if (code == nullptr || code->is_native()) {
        return false;
    }
    for (const JvmFrameId id : code_map_.frames_at(*code, address)) {
        frames.push_back({address, id});
    }

    return true;
}

}  // namespace perf_java
