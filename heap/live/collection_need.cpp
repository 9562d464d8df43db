#include "heap/live/collection_need.h"

#include <fmt/core.h>

#include <algorithm>

#include "heap/findings/suspects.h"
#include "os/headroom.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java::heap {

uint64_t memory_for_collection(JvmCounters counters, bool is_pretouched) {
    const auto bytes = [&](const std::string& name) {
        return parse_integer<uint64_t>(counters["sun.gc.generation." + name]).value_or(0);
    };
    const auto less = [](uint64_t amount, uint64_t part) { return amount - std::min(amount, part); };
    // The young generation's use is known only as of the last collection, so it counts as full.
    const uint64_t young = bytes("0.capacity");
    const uint64_t old_in_use = bytes("1.space.0.used");
    const uint64_t old_touched = is_pretouched ? bytes("1.capacity") : old_in_use;
    // Serial and Parallel move all that lives in the young generation to the old one, and keep both.
    const uint64_t moved = counters["sun.gc.policy.name"].ends_with(":MSC")
                               ? less(std::min(old_in_use + young, bytes("1.maxCapacity")), old_touched)
                               : 0;
    // The bitmaps for marking have up to two bits for each word of the heap.
    return moved + (young + bytes("1.capacity")) / 32;
}

Objects affordable_objects(const Jvm& jvm, Objects wanted) {
    const std::optional<ProcessStatus> process = read_process_status(jvm.pid);
    if (wanted == Objects::all || !process) {
        return wanted;
    }
    constexpr uint64_t margin = 32 << 20;
    const uint64_t needed = memory_for_collection(read_counters(jvm), jvm.flags.pretouches_heap) + margin;
    // The heap's addresses are reserved already.
    const Supply memory = read_memory_headroom(*process);
    if (memory.left() >= needed || memory.source == "RLIMIT_AS") {
        return wanted;
    }
    print_warning(fmt::format(
        "A full collection may take {} more, and JVM {} has {} left under {}. So none is run, and "
        "unreachable objects count too, as with --all.",
        bytes_text(needed), jvm.pid, bytes_text(memory.left()), memory.source));
    return Objects::all;
}

}  // namespace perf_java::heap
