#include "hotspot/code_listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>
#include <unordered_map>

#include "hotspot/blob_reader.h"
#include "hotspot/code_heap.h"
#include "jit/map_lines.h"
#include "os/error.h"

namespace perf_java::hotspot {
namespace {

/// Writes map lines for blocks that come in the order of their addresses.
class MapLister {
public:
    MapLister(const Memory& process, const Vm& vm, const MapOptions& options, std::string& text)
        : memory_{process, 8 << 10},
          options_{options},
          blobs_{memory_, vm},
          methods_{memory_, vm.layout, options.signatures || options.source_position},
          text_{text} {}

    size_t header_size() const { return blobs_.header_size(); }

    /// The JVM may have changed its blocks since they were found. So code is left out if it overlaps what is
    /// listed, or reaches past `limit`, where the next lister's blocks begin.
    void add(uint64_t block, std::string_view bytes, uint64_t limit) {
        const BlockHeader header = blobs_.parse(block, bytes);
        if (!header.has_code() || header.code_begin < std::max(listed_until_, block) ||
            header.code_begin + header.code_size > limit) {
            return;
        }
        if (is_java_code(header.kind)) {
            add_method(block, bytes, header);
        } else {
            add_stubs(header);
        }
    }

private:
    void add_method(uint64_t block, std::string_view bytes, const BlockHeader& header) {
        // The JVM clears the method of code that it is about to free.
        if (!methods_.read(blobs_.method_address(bytes), *method_)) {
            return;
        }
        code_.start = header.code_begin;
        code_.size = header.code_size;
        code_.methods.resize(1);
        code_.frames.clear();
        code_.ranges.clear();
        if (options_.unfold != Unfold::none && header.kind == BlobKind::method) {
            add_inline_ranges(block, bytes);
        }
        append_map_lines(text_, code_, options_);
        listed_until_ = code_.end();
    }

    void add_inline_ranges(uint64_t block, std::string_view bytes) {
        CodeBlob blob;
        blobs_.read_scopes(block, bytes, [this](uint64_t address) { return inlined_method(address); }, blob);
        // Index 0 is the compiled method, so a scope's method is at its own index plus 1.
        for (const auto& [address, method] : blob.scope_methods) {
            code_.methods.push_back(method ? MethodRef{method, &method->names} : nullptr);
        }
        InlineRangeBuilder builder{code_};
        std::vector<CodePosition> chain;
        for (const ScopeRecord& record : blob.scopes.records) {
            chain.clear();
            for (uint32_t index = record.scope; index != Scope::none;
                 index = blob.scopes.scopes[index].caller) {
                const Scope& scope = blob.scopes.scopes[index];
                if (scope.caller == Scope::none) {
                    chain.push_back({0});
                } else if (blob.scope_methods[scope.method].method) {
                    chain.push_back({scope.method + 1});
                } else {
                    chain.clear();  // Only the callers of an unreadable method are certain.
                }
            }
            std::ranges::reverse(chain);
            builder.add(code_.start + record.pc_offset, chain);
        }
        builder.finish();
    }

    JavaMethodRef inlined_method(uint64_t address) {
        const auto [place, is_new] = inlined_methods_.try_emplace(address);
        if (JavaMethod method; is_new && methods_.read(address, method)) {
            place->second = std::make_shared<JavaMethod>(std::move(method));
        }
        return place->second;
    }

    void add_stubs(const BlockHeader& header) {
        const std::string group = blobs_.name_of(header);
        listed_until_ = header.code_begin;
        for (const BlobPart& part : blobs_.read_stubs(header)) {
            add_stub_until(part.begin, group);
            add_stub_until(part.end, part.name);
        }
        add_stub_until(header.code_begin + header.code_size, group);
    }

    void add_stub_until(uint64_t end, const std::string& name) {
        if (end > listed_until_) {
            append_map_lines(
                text_, {.start = listed_until_, .size = uint32_t(end - listed_until_), .stub_name = name},
                options_);
            listed_until_ = end;
        }
    }

    CachedMemory memory_;
    MapOptions options_;
    BlobReader blobs_;
    MethodReader methods_;
    std::string& text_;
    uint64_t listed_until_ = 0;
    /// Reused for each compiled method.
    std::shared_ptr<JavaMethod> method_ = std::make_shared<JavaMethod>();
    Code code_{.methods = {MethodRef{method_, &method_->names}}};
    std::unordered_map<uint64_t, JavaMethodRef> inlined_methods_;
};

std::vector<uint64_t> find_blocks(const Memory& memory, const Vm& vm) {
    std::vector<uint64_t> blocks;
    std::string map;
    for (const CodeHeap& heap : read_code_heaps(memory, vm.layout.heap)) {
        if (heap.read_segment_map(memory, map)) {
            for (size_t at = map.find('\0'); at != std::string::npos; at = map.find('\0', at + 1)) {
                blocks.push_back(heap.block_at(at));
            }
        }
    }
    return blocks;
}

/// Headers lie close together, and one large read costs less than many small ones.
std::string list_blocks(const Memory& memory, const Vm& vm, const MapOptions& options,
                        std::span<const uint64_t> blocks, uint64_t limit) {
    constexpr size_t window_size = 128 << 10;
    std::string text;
    text.reserve(blocks.size() * 128);
    MapLister lister{memory, vm, options, text};
    std::string buffer(window_size, '\0');
    std::string_view window;
    uint64_t window_start = 0;
    for (const uint64_t block : blocks) {
        if (block < window_start || block + lister.header_size() > window_start + window.size()) {
            window_start = block;
            window = {buffer.data(), memory.read_some(block, buffer)};
        }
        lister.add(block, window.substr(block - window_start, lister.header_size()), limit);
    }
    return text;
}

/// The time goes into the kernel's copying, which several processors can do at once.
std::string list_in_parts(const Memory& memory, const Vm& vm, const MapOptions& options) {
    constexpr size_t fewest_blocks_for_a_thread = 2000;
    const std::vector<uint64_t> blocks = find_blocks(memory, vm);
    const size_t count = std::clamp<size_t>(blocks.size() / fewest_blocks_for_a_thread, 1,
                                            std::clamp(std::thread::hardware_concurrency(), 1U, 4U));
    const auto list_part = [&](size_t part) {
        const size_t first = blocks.size() * part / count;
        const size_t end = blocks.size() * (part + 1) / count;
        return list_blocks(memory, vm, options, std::span{blocks}.subspan(first, end - first),
                           end < blocks.size() ? blocks[end] : UINT64_MAX);
    };
    std::vector<std::future<std::string>> others;
    for (size_t part = 1; part < count; ++part) {
        others.push_back(std::async(list_part, part));
    }
    std::string text = list_part(0);
    for (std::future<std::string>& other : others) {
        text += other.get();
    }
    return text;
}

}  // namespace

std::string list_code(pid_t pid, std::string_view map_options, Fd lent_memory) {
    const ProcessMemory memory{pid, std::move(lent_memory)};
    const Vm vm = Vm::open(memory);
    std::string map = list_in_parts(memory, vm, parse_map_options(map_options));
    if (memory.has_exited()) {
        throw Error{fmt::format("JVM {} exited while its code was being read", pid)};
    }
    if (map.empty()) {
        throw Error{fmt::format("JVM {} has no code yet", pid),
                    "It is still starting. Try again in a moment."};
    }
    return map;
}

}  // namespace perf_java::hotspot
