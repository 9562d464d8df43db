#include "agent/hprof/sites_flags.h"

#include <vector>

#include "agent/core/vm_structs.h"

namespace perf_java::agent {
namespace {

struct JvmFlag {
    std::string_view name;
    uint64_t address = 0;
    bool is_default = false;
};

/// From runtime/flags/jvmFlag.hpp. Empty if this JVM is laid out in another way.
std::vector<JvmFlag> jvm_flags() {
    constexpr uint32_t origin_bits = 15;
    const auto table = vm_field("JVMFlag", "flags");
    const auto count = vm_field("JVMFlag", "numFlags");
    const auto name_at = vm_field("JVMFlag", "_name");
    const auto address_at = vm_field("JVMFlag", "_addr");
    const auto bits_at = vm_field("JVMFlag", "_flags");
    const auto size = vm_type_size("JVMFlag");
    if (!table || !count || !name_at || !address_at || !bits_at || !size) {
        return {};
    }
    std::vector<JvmFlag> flags;
    for (size_t index = 0; index < vm_value<size_t>(*count); ++index) {
        const uint64_t flag = vm_value<uint64_t>(*table) + index * *size;
        if (const char* name = vm_value<const char*>(flag + *name_at)) {
            flags.push_back({name, vm_value<uint64_t>(flag + *address_at),
                             (vm_value<uint32_t>(flag + *bits_at) & origin_bits) == 0});
        }
    }
    return flags;
}

}  // namespace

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
    for (const auto& [name, address, is_default] : jvm_flags()) {
        if (is_default && (name == "EliminateAllocations" || name == "EliminateAutoBox" ||
                           name == "OptimizeStringConcat")) {
            vm_value<bool>(address) = false;
        }
    }
}

}  // namespace perf_java::agent
