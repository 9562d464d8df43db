#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "hotspot/loaded_elf.h"
#include "hotspot/memory.h"

namespace perf_java::hotspot {

/// An integer or a pointer in one of HotSpot's objects. One that this JVM lacks has size 0, and reads as 0.
struct Field {
    /// From the start of the object. For a static field, its address.
    uint64_t offset = 0;
    uint8_t size = 0;
    bool is_signed = false;
    /// An OopHandle, which points to a reference. Each such field became one in a release of its own.
    bool is_handle = false;

    explicit operator bool() const { return size != 0; }

    /// From a copy of the object. A signed value is extended.
    [[gnu::always_inline]] uint64_t from(std::string_view object) const {
        switch (size) {
            case 1:
                return is_signed ? uint64_t(load<int8_t>(object, offset)) : load<uint8_t>(object, offset);
            case 2:
                return is_signed ? uint64_t(load<int16_t>(object, offset)) : load<uint16_t>(object, offset);
            case 4:
                return is_signed ? uint64_t(load<int32_t>(object, offset)) : load<uint32_t>(object, offset);
            case 8:
                return load<uint64_t>(object, offset);
            default:
                return 0;
        }
    }
    /// From the object at `address`, or the static field. 0 if it cannot be read.
    uint64_t read(const Memory& memory, uint64_t address = 0) const;
};

/// HotSpot's description of its own types, which libjvm exports for debuggers (runtime/vmStructs.cpp).
struct VmStructs {
    /// By "Type::_field".
    std::unordered_map<std::string, Field> fields;
    std::unordered_map<std::string, uint64_t> type_sizes;
    std::unordered_map<std::string, int32_t> constants;

    /// Throws if libjvm exports no tables.
    static VmStructs read(const Memory& memory, const ElfSymbols& libjvm);
};

}  // namespace perf_java::hotspot
