#include "hotspot/map_lister.h"

#include <algorithm>

#include "jit/map_lines.h"

namespace perf_java::hotspot {
namespace {

constexpr size_t window_size = 128 << 10;
/// Copying more than this between two headers costs more than another call to the kernel.
constexpr uint64_t largest_gap_in_window = 16 << 10;

bool wants_details(const MapOptions& options) {
    return options.signatures || options.source_position;
}

/// A small cache is the fastest for names alone. Details and scopes are read after them, from the same pages.
CacheSize cache_size_for(const MapOptions& options) {
    const bool has_only_names = !wants_details(options) && options.unfold == Unfold::none;
    return {.pages = uint8_t(has_only_names ? 2 * MethodNames::most_pages_in_step : UINT8_MAX)};
}

}  // namespace

MapLister::MapLister(const Memory& process, const Vm& vm, const MapOptions& options)
    : process_{process},
      options_{options},
      wants_details_{wants_details(options)},
      memory_{process, cache_size_for(options)},
      blobs_{memory_, vm},
      window_names_{memory_, vm.layout.method},
      inlined_names_{memory_, vm.layout.method},
      methods_{memory_, vm.layout},
      window_{std::make_unique_for_overwrite<char[]>(window_size)} {}

std::string_view MapLister::list(std::span<const uint64_t> blocks, uint64_t limit) {
    text_.clear();
    text_.reserve(blocks.size() * long_line);
    listed_until_ = 0;
    while (!blocks.empty()) {
        blocks = blocks.subspan(read_window(blocks));
        for (const Block& block : window_blocks_) {
            add(block, limit);
        }
    }
    return text_;
}

size_t MapLister::read_window(std::span<const uint64_t> blocks) {
    const uint64_t start = blocks.front();
    const size_t header_size = blobs_.header_size();
    size_t count = 1;
    while (count < blocks.size() && blocks[count] - blocks[count - 1] <= largest_gap_in_window &&
           blocks[count] - start + header_size <= window_size) {
        ++count;
    }
    const std::string_view window{
        window_.get(), process_.read_some(start, {window_.get(), blocks[count - 1] - start + header_size})};
    // What lies after unreadable memory gets a read of its own.
    while (count > 1 && blocks[count - 1] - start + header_size > window.size()) {
        --count;
    }
    window_blocks_.clear();
    window_methods_.clear();
    first_named_ = named_until_ = 0;
    for (const uint64_t address : blocks.first(count)) {
        const std::string_view bytes = window.substr(address - start, header_size);
        const Block& block =
            window_blocks_.emplace_back(address, bytes, blobs_.parse(address, bytes), window_methods_.size());
        if (is_java_code(block.header.kind)) {
            window_methods_.push_back(blobs_.method_address(bytes));
        }
    }
    return count;
}

/// The JVM may have changed its blocks since they were found. So code is left out if it overlaps what is
/// listed, or reaches past `limit`, where the next part's blocks begin.
void MapLister::add(const Block& block, uint64_t limit) {
    const BlockHeader& header = block.header;
    if (!header.has_code() || header.code_begin < std::max(listed_until_, block.address) ||
        header.code_begin + header.code_size > limit) {
        return;
    }
    if (is_java_code(header.kind)) {
        add_method(block);
    } else {
        add_stubs(header);
    }
}

bool MapLister::read_window_method(size_t index) {
    // MethodReader gains by this too, since it leaves the pages in the cache.
    if (index >= named_until_) {
        first_named_ = index;
        named_until_ = index + window_names_.read_some(std::span{window_methods_}.subspan(index));
    }
    return wants_details_ ? methods_.read(window_methods_[index], *method_)
                          : window_names_.get(index - first_named_, method_->names);
}

void MapLister::add_method(const Block& block) {
    // The JVM clears the method of code that it is about to free.
    if (!read_window_method(block.method)) {
        return;
    }
    code_.start = block.header.code_begin;
    code_.size = block.header.code_size;
    code_.methods.resize(1);
    code_.frames.clear();
    code_.ranges.clear();
    if (options_.unfold != Unfold::none && block.header.kind == BlobKind::method) {
        add_inline_ranges(block);
    }
    append_map_lines(text_, code_, options_);
    listed_until_ = code_.end();
}

void MapLister::add_inline_ranges(const Block& block) {
    CodeBlob blob;
    blobs_.read_scopes(
        block.address, block.bytes, [this](uint64_t address) { return inlined_method(address); }, blob);
    // Index 0 is the compiled method, so a scope's method is at its own index plus 1.
    for (const auto& [address, method] : blob.scope_methods) {
        code_.methods.push_back(method ? MethodRef{method, &method->names} : nullptr);
    }
    InlineRangeBuilder builder{code_};
    std::vector<CodePosition> chain;
    for (const ScopeRecord& record : blob.scopes.records) {
        chain.clear();
        for (uint32_t index = record.scope; index != Scope::none; index = blob.scopes.scopes[index].caller) {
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

JavaMethodRef MapLister::inlined_method(uint64_t address) {
    const auto [place, is_new] = inlined_methods_.try_emplace(address);
    if (!is_new) {
        return place->second;
    }
    if (!wants_details_) {
        inlined_names_.read_some({&address, 1});
    }
    if (JavaMethod method;
        wants_details_ ? methods_.read(address, method) : inlined_names_.get(0, method.names)) {
        place->second = std::make_shared<JavaMethod>(std::move(method));
    }
    return place->second;
}

void MapLister::add_stubs(const BlockHeader& header) {
    const std::string group = blobs_.name_of(header);
    listed_until_ = header.code_begin;
    for (const BlobPart& part : blobs_.read_stubs(header)) {
        add_stub_until(part.begin, group);
        add_stub_until(part.end, part.name);
    }
    add_stub_until(header.code_begin + header.code_size, group);
}

void MapLister::add_stub_until(uint64_t end, const std::string& name) {
    if (end > listed_until_) {
        append_map_lines(text_,
                         {.start = listed_until_, .size = uint32_t(end - listed_until_), .stub_name = name},
                         options_);
        listed_until_ = end;
    }
}

}  // namespace perf_java::hotspot
