#include "agent/hprof/jvm_flags.h"

#include "agent/core/vm_structs.h"

namespace perf_java::agent {

// From runtime/flags/jvmFlag.hpp.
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

void change_default_of_flag(std::string_view name, bool value) {
    for (const JvmFlag& flag : jvm_flags()) {
        if (flag.is_default && flag.name == name) {
            vm_value<bool>(flag.address) = value;
        }
    }
}

}  // namespace perf_java::agent
