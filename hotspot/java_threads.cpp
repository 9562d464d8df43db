#include "hotspot/java_threads.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "os/process_status.h"

namespace perf_java::hotspot {
namespace {

constexpr uint64_t most_threads = 100'000;

}  // namespace

JavaThreads::JavaThreads(pid_t pid, const Memory& memory, const Vm& vm, const JavaHeap& heap)
    : pid_{pid},
      has_own_ids_{read_process_status(pid).value_or(ProcessStatus{}).pid_depth > 0},
      memory_{memory},
      vm_{vm},
      heap_{heap} {}

uint64_t JavaThreads::id_of(uint64_t thread) const {
    const ThreadLayout& fields = vm_.layout.thread;
    return uint32_t(fields.thread_id.read(memory_, fields.os_thread.read(memory_, thread)));
}

void JavaThreads::visit_newest_first(const std::function<bool(uint64_t id, uint64_t thread)>& visit) const {
    const ThreadLayout& fields = vm_.layout.thread;
    if (fields.list) {
        const uint64_t list = fields.list.read(memory_);
        const uint64_t count = std::min(fields.list_length.read(memory_, list), most_threads);
        const uint64_t array = fields.list_threads.read(memory_, list);
        // Most visits stop at once, so only the end is read at first.
        for (uint64_t end = count, part = std::min<uint64_t>(end, 32); end > 0; end -= part, part = end) {
            const std::string threads = memory_.bytes(array + 8 * (end - part), 8 * part).value_or("");
            for (size_t at = threads.size(); at > 0; at -= 8) {
                if (const auto thread = load<uint64_t>(threads, at - 8); !visit(id_of(thread), thread)) {
                    return;
                }
            }
        }
        return;
    }
    uint64_t thread = fields.first.read(memory_);
    for (uint64_t count = 0; thread != 0 && count < most_threads && visit(id_of(thread), thread); count++) {
        thread = fields.next.read(memory_, thread);
    }
}

uint64_t JavaThreads::find(pid_t tid) {
    const std::optional<pid_t> id = has_own_ids_ ? innermost_id(pid_, tid) : tid;
    if (!id) {
        return 0;
    }
    if (const auto known = threads_.find(*id);
        known != threads_.end() && id_of(known->second) == uint64_t(*id)) {
        return known->second;
    }
    // The JVM's other threads never join the list, and a new Java thread does so before it runs Java code. So
    // ask ever less often for one that is not there, since reading the list takes two calls for each thread.
    if (misses_.size() > most_threads) {
        misses_.clear();
    }
    if (!std::has_single_bit(++misses_[*id])) {
        return 0;
    }
    // A new thread is at the list's end. But a list that changed under an earlier visit may have hidden one.
    if (misses_[*id] > 2 || threads_.size() > most_threads) {
        threads_.clear();
    }
    visit_newest_first(
        [&](uint64_t its_id, uint64_t thread) { return std::exchange(threads_[its_id], thread) != thread; });
    const auto found = threads_.find(*id);
    if (found == threads_.end()) {
        return 0;
    }
    misses_.erase(*id);
    return found->second;
}

std::string JavaThreads::name(uint64_t thread) const {
    if (thread == 0 || !heap_.is_ready()) {
        return {};
    }
    const auto read_name = [&] {
        return heap_.thread_name(heap_root(heap_.reader(), thread, heap_.paths().own_thread));
    };
    // A collector may move the objects under the reader, so only a name that comes twice counts.
    const std::optional<std::string> name = read_name();
    return name && name == read_name() ? *name : "";
}

std::vector<uint64_t> JavaThreads::raw_fields(std::span<const uint64_t> threads, uint64_t offset) const {
    std::vector<uint64_t> values{threads.begin(), threads.end()};
    std::string bytes;
    const auto follow = [&](uint64_t field, size_t size) {
        std::ranges::for_each(values, [&](uint64_t& value) { value += field; });
        memory_.gather(values, size, bytes);
        for (size_t index = 0; index < values.size(); ++index) {
            values[index] = size == 4 ? load<uint32_t>(bytes, 4 * index) : load<uint64_t>(bytes, 8 * index);
        }
    };
    const HeapPaths& paths = heap_.paths();
    follow(paths.own_thread, 8);
    if (paths.has_handles != 0) {
        follow(0, 8);
    }
    std::ranges::for_each(values, [&](uint64_t& value) { value = heap_object(heap_.reader(), value); });
    follow(offset, paths.reference_bytes);
    return values;
}

std::vector<uint64_t> JavaThreads::all() const {
    const ThreadLayout& fields = vm_.layout.thread;
    const uint64_t list = fields.list.read(memory_);
    std::vector<uint64_t> threads(std::min(fields.list_length.read(memory_, list), most_threads));
    memory_.read(fields.list_threads.read(memory_, list),
                 {reinterpret_cast<char*>(threads.data()), 8 * threads.size()});
    return threads;
}

/// HotSpot gives each thread's record to pthread_setspecific. glibc keeps the first such values in the
/// thread's control block, and musl just after it, so all threads have theirs at the same distance. On arm64
/// musl has the thread-local variables in between, so a thread from before a library with some was loaded
/// differs.
uint16_t JavaThreads::slot_in_control_block() const {
    const ThreadLayout& fields = vm_.layout.thread;
    size_t slot = 0;
    int tries_left = 8;
    visit_newest_first([&](uint64_t /*id*/, uint64_t thread) {
        std::string block(4096, '\0');
        block.resize(memory_.read_some(
            fields.thread_pointer.read(memory_, fields.os_thread.read(memory_, thread)), block));
        for (size_t at = 8; at < block.size() && slot == 0 && thread != 0; at += 8) {
            slot = load<uint64_t>(block, at) == thread ? at : 0;
        }
        return slot == 0 && --tries_left > 0;
    });
    return slot;
}

std::optional<LastJavaFrame> JavaThreads::last_java_frame(uint64_t thread) const {
    const ThreadLayout& fields = vm_.layout.thread;
    const uint64_t anchor = thread + fields.anchor.offset;
    LastJavaFrame frame{fields.anchor_pc.read(memory_, anchor), fields.anchor_sp.read(memory_, anchor),
                        fields.anchor_fp.read(memory_, anchor)};
    if (thread == 0 || !fields.anchor || frame.sp == 0) {
        return std::nullopt;
    }
    // HotSpot may leave the pc to be taken from the call's return address (JavaFrameAnchor in
    // cpu/x86/frame_x86.cpp and cpu/aarch64/frame_aarch64.cpp).
    if (frame.pc == 0) {
        frame.pc = memory_.word(frame.sp - 8);
    }
    return frame;
}

}  // namespace perf_java::hotspot
