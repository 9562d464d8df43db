#include "agent/hprof/sites_flags.h"

#include <algorithm>

#include "agent/core/vm_structs.h"
#include "agent/hprof/jvm_flags.h"

namespace perf_java::agent {
namespace {

bool is_any_on(const std::vector<JvmFlag>& flags, std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(flags, [&](const JvmFlag& flag) {
        return std::ranges::count(names, flag.name) > 0 && vm_value<bool>(flag.address);
    });
}

}  // namespace

bool may_collect_concurrently() {
    const std::vector<JvmFlag> flags = jvm_flags();
    return flags.empty() || is_any_on(flags, {"UseZGC", "UseShenandoahGC"});
}

bool allocates_without_buffers_inline() {
    const std::vector<JvmFlag> flags = jvm_flags();
    return !is_any_on(flags, {"UseTLAB"}) &&
           is_any_on(flags, {"UseSerialGC", "UseParallelGC", "UseConcMarkSweepGC"});
}

bool give_up_allocation_buffers() {
    for (const JvmFlag& flag : jvm_flags()) {
        if (flag.name == "TLABRefillWasteFraction") {
            vm_value<uintptr_t>(flag.address) = 1;
            return true;
        }
    }
    return false;
}

void keep_removable_allocations() {
    for (const char* name : {"EliminateAllocations", "EliminateAutoBox", "OptimizeStringConcat"}) {
        change_default_of_flag(name, false);
    }
}

}  // namespace perf_java::agent
