#include "agent/hprof/sites_flags.h"

#include "agent/core/vm_structs.h"
#include "agent/hprof/jvm_flags.h"

namespace perf_java::agent {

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
