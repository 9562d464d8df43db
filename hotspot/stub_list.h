#pragma once

#include <cstdint>
#include <vector>

#include "hotspot/code_blob.h"
#include "hotspot/vm.h"

namespace perf_java::hotspot {

/// The names of the single stubs inside a group of them, such as `jlong_disjoint_arraycopy`.
///
/// HotSpot keeps them in a linked list of StubCodeDesc (runtime/stubCodeGenerator.hpp). The tables for
/// debuggers describe neither the list nor, from JDK 25 on, any of its stubs, and libjvm may have no symbol
/// table. But the list's head is one of libjvm's variables, and the tables do give an address in the call
/// stub. So the head is the variable from which a chain of such entries leads to that address.
class StubList {
public:
    StubList(const Memory& memory, const Vm& vm) : memory_{memory}, vm_{vm} {}

    /// The stubs from `begin` to `end`, by address. None until the JVM has made its call stub.
    std::vector<BlobPart> between(uint64_t begin, uint64_t end);

private:
    struct Entry {
        uint64_t name = 0;
        uint64_t begin = 0;
        uint64_t end = 0;
    };

    struct Variable {
        /// From its value to the interpreter's queue. That comes from malloc at about the same time as the
        /// entries, and so usually lies near them.
        uint64_t distance = 0;
        uint64_t address = 0;
        uint64_t value = 0;

        auto operator<=>(const Variable&) const = default;
    };

    std::vector<Variable> possible_heads() const;
    void find_head();
    bool is_in_libjvm(uint64_t address) const;
    std::vector<Entry> entries_from(uint64_t first, size_t bounds_offset) const;

    const Memory& memory_;
    const Vm& vm_;
    /// The address of `StubCodeDesc::_list`, or 0.
    uint64_t head_ = 0;
    size_t bounds_offset_ = 0;
    int searches_left_ = 8;
};

/// The `vtable stub`s and `itable stub`s in a blob of `vtable chunks`, whose code lies at `address`.
std::vector<BlobPart> dispatch_stubs_in(std::string_view chunk, uint64_t address);

}  // namespace perf_java::hotspot
