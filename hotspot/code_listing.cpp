#include "hotspot/code_listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <optional>

#include "hotspot/code_heap.h"
#include "hotspot/map_lister.h"
#include "os/error.h"
#include "os/parallel.h"

namespace perf_java::hotspot {
namespace {

std::vector<uint64_t> find_blocks(const Memory& memory, const Vm& vm) {
    std::vector<uint64_t> blocks;
    std::string map;
    for (const CodeHeap& heap : read_code_heaps(memory, vm.layout.heap)) {
        if (heap.read_segment_map(memory, map)) {
            blocks.reserve(blocks.size() + map.size() / 4);
            for (size_t at = map.find('\0'); at != std::string::npos; at = map.find('\0', at + 1)) {
                blocks.push_back(heap.block_at(at));
            }
        }
    }
    return blocks;
}

/// Joins texts that come in any order, from any thread. It keeps only those that have come too early.
class JoinedParts {
public:
    JoinedParts(size_t parts, size_t likely_size) : early_(parts) { text_.reserve(likely_size); }

    void add(size_t part, std::string_view text) {
        const std::scoped_lock lock{mutex_};
        if (part != next_) {
            early_[part] = text;
            return;
        }
        text_ += text;
        for (++next_; next_ < early_.size() && early_[next_]; ++next_) {
            text_ += *early_[next_];
            early_[next_].reset();
        }
    }
    std::string take() { return std::move(text_); }

private:
    std::mutex mutex_;
    std::string text_;
    std::vector<std::optional<std::string>> early_;
    size_t next_ = 0;
};

/// Where each part of the blocks begins, and where the last one ends. The first parts are large, which keeps
/// the threads from waiting for the lock of one page table. The last are small, so that all finish together.
std::vector<size_t> part_bounds(size_t blocks, size_t threads) {
    constexpr size_t smallest_part = 128;
    constexpr size_t largest_part = 2048;
    std::vector<size_t> bounds{0};
    while (const size_t left = blocks - bounds.back()) {
        bounds.push_back(bounds.back() +
                         std::min(left, std::clamp(left / (2 * threads), smallest_part, largest_part)));
    }
    return bounds;
}

/// The time goes into the kernel's copying, which several processors can do at once.
std::string list_in_parts(const Memory& memory, const Vm& vm, const MapOptions& options) {
    constexpr size_t fewest_blocks_for_a_thread = 2000;
    constexpr size_t most_threads = 8;
    const std::vector<uint64_t> blocks = find_blocks(memory, vm);
    const size_t threads =
        usable_processors(std::clamp<size_t>(blocks.size() / fewest_blocks_for_a_thread, 1, most_threads));
    const std::vector<size_t> bounds = part_bounds(blocks.size(), threads);
    std::vector<std::optional<MapLister>> listers(threads);
    JoinedParts map{bounds.size() - 1, blocks.size() * MapLister::long_line};
    run_jobs(bounds.size() - 1, threads, [&](size_t thread, size_t part) {
        MapLister& lister = listers[thread] ? *listers[thread] : listers[thread].emplace(memory, vm, options);
        const size_t end = bounds[part + 1];
        map.add(part, lister.list(std::span{blocks}.first(end).subspan(bounds[part]),
                                  end < blocks.size() ? blocks[end] : UINT64_MAX));
    });
    return map.take();
}

}  // namespace

std::string list_code(const ProcessMemory& memory, std::vector<Mapping> mappings,
                      std::string_view map_options) {
    const pid_t pid = memory.pid();
    const Vm vm = Vm::open(memory, std::move(mappings));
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
