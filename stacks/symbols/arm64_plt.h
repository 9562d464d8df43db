#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace perf_java {

/// Jumps to the function whose address the loader has put into `slot`.
struct LinkageStub {
    uint64_t address;
    uint64_t size;
    uint64_t slot;

    bool operator==(const LinkageStub&) const = default;
};

/// The stubs in the `.plt` of an arm64 file, which lies at `address`.
///
/// They cannot be counted off against the relocations as on x86-64. Those of thread-local variables are in
/// the same table and have no stub, and branch protection makes the stubs longer.
std::vector<LinkageStub> arm64_linkage_stubs(uint64_t address, std::string_view code);

}  // namespace perf_java
