#pragma once

#include <optional>
#include <span>
#include <vector>

#include "jit/code_timeline.h"
#include "stacks/processes.h"
#include "stacks/symbols/symbol_frames.h"
#include "stacks/unwind/unwound_stack.h"

namespace perf_java {

struct PlaceOptions {
    Naming naming;
    std::optional<MapOptions> map_options;
    /// Gets every name that is used, for a recording that is being written. May be null.
    SavedNames* saves_to = nullptr;
};

/// The frames that one address stands for.
struct Place {
    uint32_t first_frame = 0;
    uint32_t frame_count = 0;
    /// The addresses that stand for it in a written recording. With none, the real address does.
    uint32_t first_saved = 0;
    uint32_t saved_count = 0;
    bool is_unnamed = false;
    bool is_generated = false;
    bool is_in_a_file = false;
    bool is_truncation = false;
    /// For code in a journal: the first time at which other code may lie at the address.
    uint64_t until = UINT64_MAX;
};

/// Turns addresses into one Profile's frames. Each symbol is spelled once, and each address looked up once.
class Places {
public:
    Places(Profile& profile, Modules& modules, const PlaceOptions& options);

    /// No other Places has this number.
    uint64_t number() const { return number_; }

    /// Comes before the calls for the frames of one sample.
    void turn_to(RecordedProcess& process, uint64_t time, bool is_monotonic_clock);

    void prefetch(uint64_t user_address) const { process_->known.by_address.prefetch(user_address); }
    PlaceId at_user_address(uint64_t address) {
        const PlaceId known = process_->known.by_address.find(address);
        if (known == no_place || (process_->known.uses_journal && time_ >= places_[known].until)) {
            return look_up(address);
        }
        __builtin_prefetch(&places_[known]);
        return known;
    }
    PlaceId at_kernel_address(uint64_t address);
    /// `frames` are the unwinder's, innermost first: any inlined ones, then one that is not.
    PlaceId of_jvm_frames(std::span<const UnwoundFrame> frames);
    PlaceId of_label(std::string_view label);

    const Place& operator[](PlaceId id) const { return places_[id]; }
    /// Both are outermost first.
    std::span<const FrameId> frames(const Place& place) const {
        return std::span{frames_}.subspan(place.first_frame, place.frame_count);
    }
    std::span<const uint64_t> saved_addresses(const Place& place) const {
        return std::span{saved_addresses_}.subspan(place.first_saved, place.saved_count);
    }

private:
    PlaceId look_up(uint64_t address);
    PlaceId in_module(Module& module, uint64_t offset);
    PlaceId in_generated_code(uint64_t address);
    PlaceId in_timeline(const PlacedCode& placed, uint64_t address);
    PlaceId without_name(std::string_view module, uint64_t address);
    PlaceId add(const FrameText& text);
    PlaceId add(std::span<const CodeName> names);
    PlaceId remember(uint64_t address, PlaceId place);

    Profile& profile_;
    Modules& modules_;
    const PlaceOptions& options_;
    FrameNamer namer_;
    uint64_t number_;
    std::vector<Place> places_;
    std::vector<FrameId> frames_;
    std::vector<uint64_t> saved_addresses_;
    tsl::robin_map<uint64_t, PlaceId, AddressHash> by_symbol_;
    tsl::robin_map<uint64_t, PlaceId, AddressHash> by_kernel_address_;
    std::map<std::string, PlaceId, std::less<>> by_label_;
    std::map<std::string, PlaceId, std::less<>> unnamed_by_module_;
    std::optional<PlaceId> unmapped_;

    RecordedProcess* process_ = nullptr;
    uint64_t time_ = 0;
    bool is_monotonic_clock_ = false;
};

}  // namespace perf_java
