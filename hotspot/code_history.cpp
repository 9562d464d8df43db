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
/// How long samples are wanted at once: after a sign that methods are freed, and at the start if they may be.
constexpr auto haste_time = 5s;
constexpr auto first_haste_time = 1s;
constexpr auto time_between_checks = 1ms;
/// After a pause this long, any code that is found freed may have had a successor that is gone too.
constexpr auto longest_safe_pause = 500ms;
/// Code that ran this long ago may have been closed to calls and freed since.
constexpr auto lateness = 300ms;
/// How late a sample may come.
constexpr auto kept_history = 10s;
/// Code that has had no sample for this long before it was freed was not running at the end. Code is also
/// presumed to stay this long.
constexpr auto idle_time = 2s;
constexpr size_t most_recently_changed = 48;
/// Scans read the other headers in turn, one for each 200 us that have passed, or an eighth as many while all
/// is calm. One takes half a microsecond.
constexpr auto time_per_block_in_turn = 200us;
/// More than the largest code cache holds. A segment map of garbage could name thirty times as many.
constexpr size_t most_blocks = 2 << 20;

}  // namespace

CodeHistory::CodeHistory(const Memory& memory, const Vm& vm, const JavaHeap* heap, Clock clock)
    : memory_{memory},
      vm_{vm},
      clock_{std::move(clock)},
      reader_{memory, vm},
      reuses_{memory, vm, clock_},
      methods_{memory, vm, heap, reuses_, clock_} {
    facts_.frames_have_mirror = vm.layout.frames_have_mirror;
    if (const ThreadLayout& thread = vm.layout.thread; thread.call_wrapper_anchor && thread.anchor_sp) {
        facts_.earlier_sp_offset = thread.call_wrapper_anchor.offset + thread.anchor_sp.offset;
    }
    scan();
}

std::chrono::nanoseconds CodeHistory::poll() {
    const std::scoped_lock lock{mutex_};
    if (clock_() >= next_scan_) {
        scan();
    }
    // The shorter the time between two checks, the fewer samples fall into one with a collection.
    const bool checks_often = is_in_haste(clock_());
    if (checks_often && clock_() - reuses_.last_check() >= time_between_checks) {
        reuses_.check();
    }
    return std::clamp<Time>(next_scan_ - clock_(), 0ns, checks_often ? time_between_checks : calm_interval);
}

bool CodeHistory::is_in_haste(Time time) const {
    const bool is_new = time < start_ + first_haste_time;
    // The first check has found all that ever happened.
    const Time last_risk = reuses_.last_risk() > start_ || is_new ? reuses_.last_risk() : Time::min();
    return time - haste_time < std::max(last_risk, methods_.last_trouble()) ||
           (time < start_ + haste_time && !reuses_.has_counts());
}

bool CodeHistory::wants_haste() const {
    const std::scoped_lock lock{mutex_};
    return is_in_haste(clock_());
}

bool CodeHistory::may_have_collected_since(Time time) {
    const std::scoped_lock lock{mutex_};
    return reuses_.may_have_collected(time, clock_());
}

FrameFacts CodeHistory::facts() const {
    const std::scoped_lock lock{mutex_};
    return facts_;
}

/// While classes stay, an inlined method can be read when a sample has it. Most never do.
bool CodeHistory::is_wary() const {
    return !reuses_.is_calm_at(last_scan_);
}

void CodeHistory::scan() {
    const Time now = clock_();
    const bool is_first = last_scan_ == Time::min();
    reuses_.check();
    if (facts_.call_stub_return == 0) {
        facts_.call_stub_return = vm_.layout.blob.call_stub_return.read(memory_);
    }

    std::vector<CodeHeap> heaps = read_code_heaps(memory_, vm_.layout.heap);
    size_t segments = 0;
    if (!heaps.empty()) {
        heaps_ = std::move(heaps);
        std::erase_if(segment_maps_, [&](const auto& entry) {
            return std::ranges::count(heaps_, entry.first, &CodeHeap::begin) == 0;
        });
        std::vector<uint64_t> blocks{recently_changed_.begin(), recently_changed_.end()};
        for (const CodeHeap& heap : heaps_) {
            compare_segment_map(heap, blocks);
            segments += (heap.end - heap.begin) >> heap.log2_segment_size;
        }
        add_next_in_turn(
            is_first ? 0
                     : std::min<Time>(now - last_scan_, 1s) / (is_wary() ? 1 : 8) / time_per_block_in_turn,
            blocks);
        std::ranges::sort(blocks);
        blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
        read_headers(blocks);
        if (has_new_code_ && now - lateness > last_sample_ && now >= next_look_at_all_) {
            look_for_closed_code();
        }
    }
    if (now - last_forgetting_ > kept_history / 2 && !heaps_.empty()) {
        last_forgetting_ = now;
        forget_before(now - kept_history);
    }

    // Comparing the maps takes about 0.2 ns a segment, and is to stay near a hundredth of a core.
    const Time affordable = std::clamp<Time>(segments * 20ns, hurried_interval, calm_interval);
    last_scan_ = now;
    const bool hurries = now - hurry_time < std::max(reuses_.last_risk(), last_ambiguity_);
    next_scan_ = now + (hurries ? affordable : calm_interval);
}

/// New code replaces old code, which the samples that have yet to come may be in. Reading the headers takes a
/// twentieth of a core at most.
void CodeHistory::look_for_closed_code() {
    const Time start = clock_();
    std::vector<uint64_t> blocks;
    for (const auto& [block, occupant] : blocks_) {
        if (occupant.header.compile_id != 0 && !occupant.copy) {
            blocks.push_back(block);
        }
    }
    has_new_code_ = false;
    read_headers(blocks);
    // Little of what was closed before the start still runs, and there may be much of it.
    const Time since = std::max(last_sample_, start - start_ < 1s ? start_ + 1ns : start_);
    for (auto& [block, occupant] : blocks_) {
        if (occupant.header.compile_id != 0 && occupant.closed_at >= since && !occupant.copy) {
            occupant.last_used = std::exchange(occupant.closed_at, Time::min());
            copy(block, occupant);
        }
    }
    next_look_at_all_ = start + std::ssize(blocks) * 10us;
}

/// Adds and removes blocks as the map says, and lists those whose headers need a look.
void CodeHistory::compare_segment_map(const CodeHeap& heap, std::vector<uint64_t>& changed) {
    if (!heap.read_segment_map(memory_, new_map_)) {
        return;
    }
    const Time now = clock_();
    std::string& old_map = segment_maps_[heap.begin];
    old_map.resize(new_map_.size(), '\xff');  // CodeHeap::mark_segmap_as_free
    constexpr size_t stride = 512;
    for (size_t first = 0; first < new_map_.size(); first += stride) {
        const size_t end = std::min(first + stride, new_map_.size());
        if (std::memcmp(&old_map[first], &new_map_[first], end - first) == 0) {
            continue;
        }
        for (size_t segment = first; segment < end; segment++) {
            const bool starts_block = new_map_[segment] == 0;
            if ((starts_block && blocks_.size() >= most_blocks) ||
                starts_block == (std::exchange(old_map[segment], new_map_[segment]) == 0)) {
                continue;
            }
            const uint64_t block = heap.block_at(segment);
            const auto entry = blocks_.try_emplace(block, Occupant{.seen = {last_scan_, last_scan_}}).first;
            if (entry != blocks_.begin()) {  // The block before has been split, or has grown.
                changed.push_back(std::prev(entry)->first);
            }
            if (starts_block) {
                changed.push_back(block);
            } else {
                retire(entry->second, now);
                blocks_.erase(entry);
            }
        }
    }
}

void CodeHistory::add_next_in_turn(size_t count, std::vector<uint64_t>& blocks) {
    auto entry = blocks_.upper_bound(last_in_turn_);
    for (count = std::min(count, blocks_.size()); count > 0; count--, ++entry) {
        if (entry == blocks_.end()) {
            entry = blocks_.begin();
        }
        blocks.push_back(last_in_turn_ = entry->first);
    }
}

/// Reads the headers of `blocks`, and takes in what has changed.
void CodeHistory::read_headers(std::span<const uint64_t> blocks) {
    constexpr size_t batch = 512;
    const size_t size = reader_.header_size();
    const bool is_first = last_scan_ == Time::min();
    std::string headers;
    for (size_t first = 0; first < blocks.size(); first += batch) {
        const auto part = blocks.subspan(first, std::min(batch, blocks.size() - first));
        const Time before = clock_();
        memory_.gather(part, size, headers);
        const Time after = clock_();
        for (size_t i = 0; i < part.size(); i++) {
            const std::string_view bytes = std::string_view{headers}.substr(i * size, size);
            const auto entry = blocks_.find(part[i]);
            // A block begins with its length, even if it is free. So zeros mean that the JVM is gone.
            if (entry == blocks_.end() || load<uint32_t>(bytes, 0) == 0) {
                continue;
            }
            Occupant& occupant = entry->second;
            if (const BlockHeader header = reader_.parse(part[i], bytes); header != occupant.header) {
                // Code that was never copied is no rival, and its late samples must not go to its successor.
                // One of the same size shows in no map, and is often first found by a sample of its own.
                const bool is_lost = occupant.header.compile_id != 0 && !occupant.copy;
                const Time earliest_start =
                    std::max(occupant.seen.until, is_lost ? after - lateness : Time::min());
                retire(occupant, after);
                occupant = {.header = header,
                            .earliest_start = earliest_start,
                            .seen = {is_first ? earliest_start : after, after}};
                if (!is_first) {
                    occupant.last_used = after;
                    recently_changed_.push_back(part[i]);
                    has_new_code_ |= header.compile_id != 0;
                }
                if (header.has_code() && (!is_first || header.compile_id == 0)) {
                    copy(part[i], occupant);
                }
            }
            occupant.seen.until = std::max(occupant.seen.until, before);
            if (std::exchange(occupant.is_entrant, reader_.is_entrant(bytes)) && !occupant.is_entrant) {
                occupant.closed_at = is_first ? start_ : after;
            }
        }
    }
    recently_changed_.erase(
        recently_changed_.begin(),
        recently_changed_.end() - std::min(recently_changed_.size(), most_recently_changed));
}

void CodeHistory::retire(Occupant& occupant, Time time) {
    // Code that is freed while calls can still enter it has most likely lost its class.
    if (occupant.header.compile_id != 0 && reuses_.last_risk() < time &&
        (time - longest_safe_pause > last_scan_ || (occupant.is_entrant && !reuses_.has_counts()))) {
        reuses_.suspect_since(last_scan_);
    }
    if (occupant.header.compile_id != 0) {
        last_freeing_ = time;
        ++freed_count_;
    }
    if (occupant.header.has_code() && occupant.copy) {
        occupant.latest_end = time;
        longest_freed_ = std::max<uint64_t>(longest_freed_, occupant.header.code_size);
        freed_.emplace(occupant.header.code_begin, std::move(occupant));
    }
}

void CodeHistory::copy(uint64_t block, Occupant& occupant) {
    // Copies that keep to their blocks take no more room than the code cache, whatever the headers claim.
    const auto next = blocks_.upper_bound(block);
    if (next != blocks_.end() && occupant.header.code_begin + occupant.header.code_size > next->first) {
        return;
    }
    // The scan that has just been made serves for code that it has seen.
    if (is_wary() || occupant.seen.from > last_scan_) {
        reuses_.check();
    }
    auto blob = reader_.copy(
        block, occupant.header, [this](uint64_t method) { return methods_.current(method); },
        is_wary() ? BlobReader::Inlined::methods : BlobReader::Inlined::addresses);
    // The JVM clears the method of code that it is about to free, and an earlier copy is then the better one.
    if (blob && (!occupant.copy || !blob->is_java() || (blob->method && occupant.is_entrant) ||
                 blob->scopes.records.size() > occupant.copy->scopes.records.size())) {
        occupant.copy = std::move(blob);
    }
}

/// Outside the times at which an occupant was seen, an unloading may have made room for other code.
bool CodeHistory::is_in_doubt(const Occupant& occupant, Time time) {
    const auto [from, until] = occupant.seen;
    return occupant.header.compile_id != 0 &&
           (time < from ? reuses_.may_have_unloaded(time, from)
                        : time > until && reuses_.may_have_unloaded(until, time));
}

void CodeHistory::forget_before(Time time) {
    std::erase_if(freed_, [&](const auto& entry) { return entry.second.latest_end < time; });
    for (auto& [block, occupant] : blocks_) {
        if (occupant.copy && occupant.copy->is_java() && occupant.last_used < time) {
            occupant.copy = nullptr;
            occupant.has_final_copy = false;
        }
    }
    methods_.forget_before(time - kept_history);
    reuses_.forget_before(time - 2 * kept_history);
}

void CodeHistory::scan_if_before(Time time) {
    last_sample_ = time;
    if (time > last_scan_ && time <= clock_()) {
        scan();
    }
}

uint64_t CodeHistory::freed_count(Time time) {
    const std::scoped_lock lock{mutex_};
    scan_if_before(time);
    return 2 * freed_count_ + (is_wary() ? 1 : 0);
}

std::chrono::nanoseconds CodeHistory::last_doubt() const {
    const std::scoped_lock lock{mutex_};
    return reuses_.has_counts() ? reuses_.last_doubt() : last_freeing_;
}

FoundBlob CodeHistory::blob_at(Time time, uint64_t address) {
    const std::scoped_lock lock{mutex_};
    scan_if_before(time);
    if (std::ranges::none_of(
            heaps_, [&](const CodeHeap& heap) { return heap.begin <= address && address < heap.end; })) {
        return {};
    }

    // Find the two newest occupants that may have been at the address at that time.
    Occupant* newer = nullptr;
    Occupant* older = nullptr;
    const auto is_presumed = [&, is_calm = !is_wary() &&
                                           last_freeing_ < time - idle_time](const Occupant& occupant) {
        return is_calm && occupant.has_final_copy && occupant.latest_end == Time::max() &&
               occupant.seen.from <= time && time <= occupant.seen.until + idle_time &&
               (occupant.header.compile_id != 0 ? occupant.is_entrant
                                                : occupant.header.kind == BlobKind::interpreter);
    };
    const auto consider = [&](Occupant& occupant) {
        if (!occupant.header.contains(address) || time < occupant.earliest_start ||
            time > occupant.latest_end) {
            return;
        }
        if (newer == nullptr || occupant.latest_end > newer->latest_end) {
            older = std::exchange(newer, &occupant);
        } else if (older == nullptr || occupant.latest_end > older->latest_end) {
            older = &occupant;
        }
    };
    if (const auto next = blocks_.upper_bound(address); next != blocks_.begin()) {
        auto& [block, occupant] = *std::prev(next);
        // A chunk of dispatch stubs may have gained this stub since it was copied.
        if (occupant.copy && occupant.copy->name == dispatch_chunk_name &&
            occupant.copy->part_at(address) == nullptr) {
            occupant.has_final_copy = false;
        }
        const bool needs_copy = !occupant.has_final_copy && occupant.header.contains(address);
        if ((time > occupant.seen.until && !is_presumed(occupant)) || needs_copy) {
            read_headers({&block, 1});
        }
        if (!occupant.has_final_copy && occupant.header.contains(address) &&
            time >= occupant.earliest_start) {
            copy(block, occupant);
            occupant.has_final_copy = occupant.copy != nullptr;
        }
        consider(occupant);
    }
    for (auto freed = freed_.lower_bound(address - std::min(address, longest_freed_));
         freed != freed_.end() && freed->first <= address; ++freed) {
        consider(freed->second);
    }
    if (newer == nullptr) {
        return {};
    }

    // One that was seen at that time wins. Else the older is a rival if it was still in use.
    FoundBlob found;
    if (older != nullptr && older->seen.contains(time)) {
        newer = older;
    } else if (older != nullptr && !newer->seen.contains(time) && older->is_entrant &&
               older->last_used > time - idle_time) {
        found.rival = older->copy;
        last_ambiguity_ = last_scan_;
    }
    found.blob = newer->copy;
    found.span = newer->seen.contains(time) ? newer->seen : TimeSpan{time, time};
    found.is_in_doubt = is_in_doubt(*newer, time);
    found.is_presumed = older == nullptr && is_presumed(*newer);
    if (found.is_presumed) {
        found.span = {newer->seen.from, newer->seen.until + idle_time};
    }
    newer->last_used = std::max(newer->last_used, found.is_presumed ? found.span.until : time);
    return found;
}

FoundMethod CodeHistory::method_at(Time time, uint64_t address) {
    const std::scoped_lock lock{mutex_};
    scan_if_before(time);
    return methods_.at(time, address);
}

}  // namespace perf_java::hotspot
