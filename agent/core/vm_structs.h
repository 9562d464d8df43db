#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

/// The tables that HotSpot exports for debuggers, in runtime/vmStructs.cpp. Each call searches one.
namespace perf_java::agent {

/// The offset of a field, or the address of a static one.
std::optional<uint64_t> vm_field(std::string_view type, std::string_view field);
std::optional<uint64_t> vm_type_size(std::string_view type);

/// The JVM's own memory, at an address that the tables vouch for.
template <typename Value>
Value& vm_value(uint64_t address) {
    return *reinterpret_cast<Value*>(address);
}

}  // namespace perf_java::agent
