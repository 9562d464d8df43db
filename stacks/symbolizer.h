#pragma once

#include "stacks/processes.h"
#include "stacks/symbols/symbol_frames.h"

namespace perf_java {

/// The frames that one address stands for.
struct Location {
    uint32_t first_frame = 0;
    uint32_t frame_count = 0;
    bool is_unnamed = false;
    bool is_generated = false;
    bool is_in_a_file = false;
    /// A method, a stub or a label, whose address would mean nothing to a later reader.
    bool is_kept_by_name = false;
    bool is_truncation = false;
    /// The agent's function that stands between `Unsafe.park` and the JVM while locks are recorded.
    bool is_park_hook = false;
    /// The function in which that does its own work.
    bool is_park_watcher = false;
    /// The first time at which other code may lie at the address.
    std::chrono::nanoseconds good_until = std::chrono::nanoseconds::max();
};

/// What to show for a frame that has no method.
std::string_view label_of(const JvmFrame& frame);

/// Turns addresses into frames. Each symbol is taken apart once, and each address looked up once.
class Symbolizer {
public:
    /// `saves_to` gets every native symbol that is used, and may be null.
    Symbolizer(const StackTables& tables, Modules& modules, const std::optional<ScriptStyle>& script,
               SavedNames* saves_to)
        : tables_{tables},
          modules_{modules},
          symbol_frames_{tables, script},
          is_script_{script},
          saves_to_{saves_to} {}

    /// The calls below are about this process at this time.
    void begin_sample(RecordedProcess& process, std::chrono::nanoseconds time, bool is_monotonic_clock);
    /// Sets what is known of each frame's address, or `no_location`, in the reverse order.
    void find_known(std::span<const UnwoundFrame> frames, std::span<LocationId> known) const;
    /// `known` is what `find_known` gave for the frame.
    LocationId locate(const UnwoundFrame& frame, LocationId known) {
        return frame.id != native_frame ? of_jvm_frame(frame)
               : is_good(known)         ? known
                                        : at_user_address(frame.address);
    }
    LocationId at_kernel_address(uint64_t address);
    LocationId of_label(std::string_view label);

    const Location& operator[](LocationId id) const { return locations_[id]; }
    size_t location_count() const { return locations_.size(); }
    /// Outermost first.
    std::span<const FrameId> frames(LocationId id) const {
        return std::span{frames_}.subspan(locations_[id].first_frame, locations_[id].frame_count);
    }

private:
    bool is_good(LocationId known) const {
        return known != no_location && (!has_expiring_locations_ || time_ < locations_[known].good_until);
    }
    LocationId at_user_address(CodeAddress address);
    LocationId of_jvm_frame(const UnwoundFrame& frame);
    LocationId look_up(CodeAddress address);
    LocationId in_module(Module& module, uint64_t offset);
    LocationId in_generated_code(CodeAddress address);
    LocationId in_timeline(const PlacedCode& placed, uint64_t address);
    LocationId without_name(std::string_view module, uint64_t address);
    LocationId add(const CodeName& name);
    LocationId add(const SymbolText& text);
    /// It gets the frames that were appended to `frames_` since the last one.
    LocationId add_location(Location location);
    LocationId remember(CodeAddress address, LocationId location);

    StackTables tables_;
    Modules& modules_;
    SymbolFrames symbol_frames_;
    bool is_script_;
    SavedNames* saves_to_;
    std::vector<Location> locations_;
    std::vector<FrameId> frames_;
    bool has_expiring_locations_ = false;
    IdIndex by_symbol_;
    IdIndex by_kernel_address_;
    std::map<std::string, LocationId, std::less<>> by_label_;
    std::map<std::string, LocationId, std::less<>> unnamed_by_module_;

    RecordedProcess* process_ = nullptr;
    std::chrono::nanoseconds time_{};
};

}  // namespace perf_java
