#include "hotspot/code_history.h"

#include <algorithm>
#include <utility>

namespace perf_java::hotspot {
namespace {

using namespace std::chrono_literals;

constexpr auto calm_interval = 100ms;
constexpr auto hurried_interval = 5ms;
/// How long polls stay frequent after classes were unloaded.
constexpr auto hurry_time = 1s;
/// After a pause this long, any code that is found freed may have had a successor that is gone too.
constexpr auto longest_safe_pause = 500ms;
/// How late a sample may come.
constexpr auto kept_history = 10s;
/// Code that has had no sample for this long before it was freed was not running at the end.
constexpr auto idle_time = 2s;
constexpr size_t watched_blocks = 48;
/// Blocks checked in turn, at about half a microsecond each.
constexpr auto time_per_block = 200us;
/// More than the largest code cache holds. A segment map of garbage could name thirty times as many.
constexpr size_t most_blocks = 2 << 20;

}  // namespace

CodeHistory::CodeHistory(const Memory& memory, const Vm& vm, Clock clock)
    : memory_{memory},
      vm_{vm},
      clock_{std::move(clock)},
      reader_{memory, vm},
      unloadings_{memory, vm, clock_},
      methods_{memory, vm, unloadings_, clock_} {
    facts_.bytecode_slot = vm.layout.bytecode_slot;
    if (const ThreadLayout& thread = vm.layout.thread; thread.call_wrapper_anchor && thread.anchor_sp) {
        facts_.earlier_sp_offset = thread.call_wrapper_anchor.offset + thread.anchor_sp.offset;
    }
    scan();
}

std::chrono::nanoseconds CodeHistory::poll() {
    const std::scoped_lock lock{mutex_};
    if (clock_() >= due_) {
        scan();
    }
    return std::max<Time>(due_ - clock_(), 0ns);
}

FrameFacts CodeHistory::facts() const {
    const std::scoped_lock lock{mutex_};
    return facts_;
}

void CodeHistory::scan() {
    const Time now = clock_();
    const bool is_first = scanned_ == Time::min();
    unloadings_.check();
    if (facts_.call_stub_return == 0) {
        facts_.call_stub_return = vm_.layout.blob.call_stub_return.at(memory_);
    }

    std::vector<CodeHeap> heaps = read_code_heaps(memory_, vm_.layout.heap);
    size_t segments = 0;
    if (!heaps.empty()) {
        heaps_ = std::move(heaps);
        std::erase_if(segment_maps_, [&](const auto& entry) {
            return std::ranges::count(heaps_, entry.first, &CodeHeap::begin) == 0;
        });
        std::vector<uint64_t> blocks{watched_.begin(), watched_.end()};
        for (const CodeHeap& heap : heaps_) {
            compare_segment_map(heap, blocks);
            segments += (heap.end - heap.begin) >> heap.log2_segment_size;
        }
        add_slice(is_first ? 0 : std::min<Time>(now - scanned_, 1s) / time_per_block, blocks);
        std::ranges::sort(blocks);
        blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
        check(blocks);
    }
    if (now - forgotten_ > kept_history / 2 && !heaps_.empty()) {
        forgotten_ = now;
        forget_before(now - kept_history);
    }

    // Comparing the maps takes about 0.2 ns a segment, and is to stay near a hundredth of a core.
    const Time affordable = std::clamp<Time>(segments * 20ns, hurried_interval, calm_interval);
    scanned_ = now;
    const bool hurries = now - hurry_time < std::max(unloadings_.last_unloading(), last_rivalry_);
    due_ = now + (hurries ? affordable : calm_interval);
}

/// Adds and removes blocks as the map says, and lists those whose headers need a look.
void CodeHistory::compare_segment_map(const CodeHeap& heap, std::vector<uint64_t>& changed) {
    if (!heap.read_segment_map(memory_, buffer_)) {
        return;
    }
    const Time now = clock_();
    std::string& old_map = segment_maps_[heap.begin];
    old_map.resize(buffer_.size(), '\xff');
    constexpr size_t stride = 512;
    for (size_t first = 0; first < buffer_.size(); first += stride) {
        const size_t end = std::min(first + stride, buffer_.size());
        if (std::memcmp(&old_map[first], &buffer_[first], end - first) == 0) {
            continue;
        }
        for (size_t segment = first; segment < end; segment++) {
            const bool starts_block = buffer_[segment] == 0;
            if ((starts_block && blocks_.size() >= most_blocks) ||
                starts_block == (std::exchange(old_map[segment], buffer_[segment]) == 0)) {
                continue;
            }
            const uint64_t block = heap.block_at(segment);
            const auto place = blocks_.try_emplace(block, Version{.seen = {scanned_, scanned_}}).first;
            if (place != blocks_.begin()) {  // The block before has been split, or has grown.
                changed.push_back(std::prev(place)->first);
            }
            if (starts_block) {
                changed.push_back(block);
            } else {
                retire(place->second, now);
                blocks_.erase(place);
            }
        }
    }
}

void CodeHistory::add_slice(size_t count, std::vector<uint64_t>& blocks) {
    auto place = blocks_.upper_bound(next_in_turn_);
    for (count = std::min(count, blocks_.size()); count > 0; count--, ++place) {
        if (place == blocks_.end()) {
            place = blocks_.begin();
        }
        blocks.push_back(next_in_turn_ = place->first);
    }
}

/// Reads the headers of `blocks`, and takes in what has changed.
void CodeHistory::check(std::span<const uint64_t> blocks) {
    constexpr size_t batch = 512;
    const size_t size = reader_.header_size();
    const bool is_first = scanned_ == Time::min();
    std::string headers;
    for (size_t first = 0; first < blocks.size(); first += batch) {
        const auto part = blocks.subspan(first, std::min(batch, blocks.size() - first));
        const Time before = clock_();
        memory_.gather(part, size, headers);
        const Time after = clock_();
        for (size_t i = 0; i < part.size(); i++) {
            const std::string_view bytes = std::string_view{headers}.substr(i * size, size);
            const auto place = blocks_.find(part[i]);
            // Even a free block has a length, so zeros mean that the JVM is gone.
            if (place == blocks_.end() || load<uint32_t>(bytes, 0) == 0) {
                continue;
            }
            Version& version = place->second;
            if (const BlockHeader header = reader_.parse(part[i], bytes); header != version.header) {
                const Time born = version.seen.until;
                retire(version, after);
                version = {.header = header, .born = born, .seen = {is_first ? born : after, after}};
                if (!is_first) {
                    version.active = after;
                    watched_.push_back(part[i]);
                }
                if (header.has_code() && (!is_first || header.compile_id == 0)) {
                    copy(part[i], version);
                }
            }
            version.seen.until = std::max(version.seen.until, before);
            version.is_entrant = reader_.is_entrant(bytes);
        }
    }
    watched_.erase(watched_.begin(), watched_.end() - std::min(watched_.size(), watched_blocks));
}

void CodeHistory::retire(Version& version, Time time) {
    // Code that is freed while calls can still enter it has most likely lost its class.
    if (version.header.compile_id != 0 && unloadings_.last_unloading() < time &&
        (time - longest_safe_pause > scanned_ || (version.is_entrant && !unloadings_.has_counts()))) {
        unloadings_.suspect_since(scanned_);
    }
    if (version.header.has_code() && version.copy) {
        version.died = time;
        longest_dead_ = std::max<uint64_t>(longest_dead_, version.header.code_size);
        dead_.emplace(version.header.code_begin, std::move(version));
    }
}

void CodeHistory::copy(uint64_t block, Version& version) {
    // Copies that keep to their blocks take no more room than the code cache, whatever the headers claim.
    const auto next = blocks_.upper_bound(block);
    if (next != blocks_.end() && version.header.code_begin + version.header.code_size > next->first) {
        return;
    }
    unloadings_.check();
    auto blob =
        reader_.copy(block, version.header, [this](uint64_t method) { return methods_.current(method); });
    // The JVM clears the method of code that it is about to free, and an earlier copy is then the better one.
    if (blob && (!version.copy || !blob->is_java() || (blob->method && version.is_entrant) ||
                 blob->scopes.records.size() > version.copy->scopes.records.size())) {
        version.copy = std::move(blob);
    }
}

/// Outside the times at which a version was seen, an unloading may have made room for other code.
bool CodeHistory::is_in_doubt(const Version& version, Time time) {
    const auto [from, until] = version.seen;
    return version.header.compile_id != 0 &&
           (time < from ? unloadings_.may_have_unloaded(time, from)
                        : time > until && unloadings_.may_have_unloaded(until, time));
}

void CodeHistory::forget_before(Time time) {
    std::erase_if(dead_, [&](const auto& entry) { return entry.second.died < time; });
    for (auto& [block, version] : blocks_) {
        if (version.copy && version.copy->is_java() && version.active < time) {
            version.copy = nullptr;
            version.is_settled = false;
        }
    }
    methods_.forget_before(time - kept_history);
    unloadings_.forget_before(time - 2 * kept_history);
}

FoundBlob CodeHistory::blob_at(Time time, uint64_t address) {
    const std::scoped_lock lock{mutex_};
    if (time > scanned_ && time <= clock_()) {
        scan();
    }
    if (std::ranges::none_of(
            heaps_, [&](const CodeHeap& heap) { return heap.begin <= address && address < heap.end; })) {
        return {};
    }

    // The last two that may have been there at that time.
    Version* newer = nullptr;
    Version* older = nullptr;
    const auto consider = [&](Version& version) {
        if (!version.header.contains(address) || time < version.born || time > version.died) {
            return;
        }
        if (newer == nullptr || version.died > newer->died) {
            older = std::exchange(newer, &version);
        } else if (older == nullptr || version.died > older->died) {
            older = &version;
        }
    };
    if (const auto next = blocks_.upper_bound(address); next != blocks_.begin()) {
        auto& [block, version] = *std::prev(next);
        if (version.copy && version.copy->name == dispatch_chunk_name &&
            version.copy->part_at(address) == nullptr) {
            version.is_settled = false;
        }
        const bool is_unsettled = !version.is_settled && version.header.contains(address);
        if (time > version.seen.until || is_unsettled) {
            check({&block, 1});
        }
        if (!version.is_settled && version.header.contains(address) && time >= version.born) {
            copy(block, version);
            version.is_settled = version.copy != nullptr;
        }
        consider(version);
    }
    for (auto dead = dead_.lower_bound(address - std::min(address, longest_dead_));
         dead != dead_.end() && dead->first <= address; ++dead) {
        consider(dead->second);
    }
    if (newer == nullptr) {
        return {};
    }

    FoundBlob found;
    if (older != nullptr && older->seen.contains(time)) {
        newer = older;
    } else if (older != nullptr && !newer->seen.contains(time) && older->is_entrant &&
               older->active > time - idle_time) {
        found.rival = older->copy;
        last_rivalry_ = scanned_;
    }
    found.blob = newer->copy;
    found.span = newer->seen.contains(time) ? newer->seen : TimeSpan{time, time};
    found.is_in_doubt = is_in_doubt(*newer, time);
    found.is_original = newer->born == Time::min();
    newer->active = std::max(newer->active, time);
    return found;
}

FoundMethod CodeHistory::method_at(Time time, uint64_t address) {
    const std::scoped_lock lock{mutex_};
    if (time > scanned_ && time <= clock_()) {
        scan();
    }
    return methods_.at(time, address);
}

}  // namespace perf_java::hotspot
