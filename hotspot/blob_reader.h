#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "hotspot/code_blob.h"
#include "hotspot/stub_list.h"
#include "hotspot/vm.h"

namespace perf_java::hotspot {

/// What the header of one block of a code heap says. Equal headers mean the same code.
struct BlockHeader {
    /// The address of the blob's name. All fields are 0 for a free block, or one whose blob is not built yet.
    uint64_t name = 0;
    uint64_t code_begin = 0;
    uint32_t code_size = 0;
    uint32_t compile_id = 0;
    BlobKind kind = BlobKind::buffer;

    bool has_code() const { return code_size != 0; }
    bool contains(uint64_t address) const { return address - code_begin < code_size; }
    bool operator==(const BlockHeader&) const = default;
};

/// Reads the blocks of a JVM's code heaps.
///
/// A block is a small header (HeapBlock in memory/heap.hpp), a CodeBlob object, and its code. The JVM may
/// free or fill a block in the middle of a read. So every size is bounded before it is used, and a copy
/// counts only if the header is the same before and after it.
class BlobReader {
public:
    using MethodFinder = std::function<JavaMethodRef(uint64_t address)>;

    /// What a copy has of the methods in its scopes.
    enum class Inlined : uint8_t { addresses, methods };

    BlobReader(const Memory& memory, const Vm& vm) : memory_{memory}, vm_{vm} {}

    /// The functions below take this many `bytes` from the start of a block.
    size_t header_size() const { return vm_.layout.heap.block_header_size + vm_.layout.blob.nmethod_size; }

    BlockHeader parse(uint64_t block, std::string_view bytes);
    /// Whether new calls may still enter this compiled method.
    bool is_entrant(std::string_view bytes) const;
    uint64_t method_address(std::string_view bytes) const;
    /// A stub's name. All compiled Java methods are called "nmethod" or "native nmethod".
    const std::string& name_of(const BlockHeader& header) { return name_at(header.name).name; }

    /// Null unless the block held the code of `header` both before and after it was read.
    std::shared_ptr<CodeBlob> copy(uint64_t block, const BlockHeader& header, const MethodFinder& find_method,
                                   Inlined inlined = Inlined::methods);
    /// Fills in `scopes` and `scope_methods`. `find_method` may be empty.
    void read_scopes(uint64_t block, std::string_view bytes, const MethodFinder& find_method,
                     CodeBlob& blob) const;
    /// The named stubs within a group of them, by address.
    std::vector<BlobPart> read_stubs(const BlockHeader& header);

private:
    struct NameAndKind {
        std::string name;
        BlobKind kind;
    };

    const NameAndKind& name_at(uint64_t name_address);
    std::string_view after_block_header(std::string_view bytes) const;
    std::vector<BlobPart> read_codelets(const BlockHeader& header) const;

    const Memory& memory_;
    const Vm& vm_;
    StubList stubs_{memory_, vm_};
    /// By the name's address.
    std::unordered_map<uint64_t, NameAndKind> names_;
};

}  // namespace perf_java::hotspot
