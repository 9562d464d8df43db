#include "agent/core/vm_structs.h"

#include "agent/core/system.h"

namespace perf_java::agent {
namespace {

uint64_t exported_word(const char* symbol) {
    const std::vector<void*> addresses = find_exports(symbol);
    return addresses.empty() ? 0 : *static_cast<const uint64_t*>(addresses.front());
}

/// The address of the first entry for `type` that `matches`, or 0. The last entry has no type.
template <typename Matches>
uint64_t find_vm_entry(const char* table, const std::string& prefix, std::string_view type, Matches matches) {
    const uint64_t stride = exported_word((prefix + "ArrayStride").c_str());
    const uint64_t type_at = exported_word((prefix + "TypeNameOffset").c_str());
    for (uint64_t entry = exported_word(table); entry != 0 && stride != 0; entry += stride) {
        const char* name = vm_value<const char*>(entry + type_at);
        if (name == nullptr) {
            break;
        }
        if (name == type && matches(entry)) {
            return entry;
        }
    }
    return 0;
}

}  // namespace

std::optional<uint64_t> vm_field(std::string_view type, std::string_view field) {
    const uint64_t field_at = exported_word("gHotSpotVMStructEntryFieldNameOffset");
    const uint64_t entry =
        find_vm_entry("gHotSpotVMStructs", "gHotSpotVMStructEntry", type, [&](uint64_t one) {
            const char* name = vm_value<const char*>(one + field_at);
            return name != nullptr && name == field;
        });
    if (entry == 0) {
        return std::nullopt;
    }
    const bool is_static =
        vm_value<int32_t>(entry + exported_word("gHotSpotVMStructEntryIsStaticOffset")) != 0;
    return vm_value<uint64_t>(entry + exported_word(is_static ? "gHotSpotVMStructEntryAddressOffset"
                                                              : "gHotSpotVMStructEntryOffsetOffset"));
}

std::optional<uint64_t> vm_type_size(std::string_view type) {
    const uint64_t entry = find_vm_entry("gHotSpotVMTypes", "gHotSpotVMTypeEntry", type,
                                         [](uint64_t /*entry*/) { return true; });
    if (entry == 0) {
        return std::nullopt;
    }
    return vm_value<uint64_t>(entry + exported_word("gHotSpotVMTypeEntrySizeOffset"));
}

}  // namespace perf_java::agent
