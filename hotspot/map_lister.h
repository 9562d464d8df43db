#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "hotspot/blob_reader.h"
#include "hotspot/cached_memory.h"
#include "hotspot/method_names.h"
#include "jit/code.h"
#include "jit/map_options.h"

namespace perf_java::hotspot {

/// Writes the map lines of blocks of the code cache. It serves one thread, for one map.
///
/// Most of the time goes into the kernel, where each piece of a read costs nearly as much as the copy of a
/// whole page. So the blocks are taken a window at a time: one read gives about a hundred headers and all
/// that lies between them, and MethodNames then reads the names of their methods together.
class MapLister {
public:
    /// Room for this many bytes for each block is enough for most maps.
    static constexpr size_t long_line = 128;

    MapLister(const Memory& process, const Vm& vm, const MapOptions& options);

    /// `blocks` are sorted, and `limit` is where those after them begin. The text lasts until the next call.
    std::string_view list(std::span<const uint64_t> blocks, uint64_t limit);

private:
    struct Block {
        uint64_t address = 0;
        /// Its start, within the window.
        std::string_view bytes;
        BlockHeader header;
        /// For Java code, an index into `window_methods_`.
        size_t method = 0;
    };

    /// Reads the headers of the first blocks, and returns how many.
    size_t read_window(std::span<const uint64_t> blocks);
    void add(const Block& block, uint64_t limit);
    /// Into `method_`. The indexes of a window come in rising order.
    bool read_window_method(size_t index);
    void add_method(const Block& block);
    void add_inline_ranges(const Block& block);
    JavaMethodRef inlined_method(uint64_t address);
    void add_stubs(const BlockHeader& header);
    void add_stub_until(uint64_t end, const std::string& name);

    const Memory& process_;
    MapOptions options_;
    /// Whether the map has more of a method than its class and name.
    bool wants_details_;
    CachedMemory memory_;
    BlobReader blobs_;
    MethodNames window_names_;
    MethodNames inlined_names_;
    MethodReader methods_;

    std::unique_ptr<char[]> window_;
    std::vector<Block> window_blocks_;
    std::vector<uint64_t> window_methods_;
    /// The range of those that `window_names_` holds.
    size_t first_named_ = 0;
    size_t named_until_ = 0;

    std::string text_;
    uint64_t listed_until_ = 0;
    /// Reused for each compiled method.
    std::shared_ptr<JavaMethod> method_ = std::make_shared<JavaMethod>();
    Code code_{.methods = {MethodRef{method_, &method_->names}}};
    std::unordered_map<uint64_t, JavaMethodRef> inlined_methods_;
};

}  // namespace perf_java::hotspot
