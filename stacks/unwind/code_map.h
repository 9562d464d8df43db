#pragma once

#include <tsl/robin_map.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "hotspot/code_source.h"
#include "stacks/unwind/frame_table.h"
#include "stacks/unwind/native_code.h"

namespace perf_java {
class CodeTimeline;
}

namespace perf_java::unwind {

/// All that is known of one code address. The first fields are all that most steps of a walk touch.
struct Site {
    hotspot::TimeSpan span;
    /// Null for native code.
    std::shared_ptr<const hotspot::CodeBlob> blob;
    /// Innermost first. Empty until `Sites::frames_at` has filled it.
    std::vector<JvmFrameId> frames;
    /// The blob's.
    uint32_t frame_bytes = 0;
    hotspot::BlobKind kind = hotspot::BlobKind::buffer;
    /// A compiled method has a debug record for exactly this address, as it has after each call of Java code.
    bool has_record = false;
    bool is_deopt_handler = false;
    /// In the interpreter, where Java methods return to.
    bool is_return_entry = false;
    /// Another method lay here at about that time, or may have, and it is not known which one ran.
    bool is_uncertain = false;
    bool is_original = false;
    bool has_inlined_methods = false;
    NativeRule rule;

    bool is_native() const { return blob == nullptr; }
};

/// What lay at an address at a time, with its frames. Most addresses recur, so the answers are kept.
class Sites {
public:
    Sites(hotspot::CodeSource& code, NativeCode& native) : code_{code}, native_{native} {}

    /// As JvmUnwinder::use_timeline.
    void use_timeline(const CodeTimeline* timeline, std::chrono::nanoseconds complete_until);
    /// Sets the time for the calls that follow. A Site lasts until the next call of this.
    void begin(std::chrono::nanoseconds time);

    const hotspot::FrameFacts& facts() const { return facts_; }

    /// Null if no code is known there. A return address belongs to the call before it, and a leaf's pc does
    /// not.
    Site* at(uint64_t address, bool is_leaf) {
        const auto found = sites_.find(key_of(address, is_leaf));
        return found != sites_.end() && found->second->span.contains(time_) ? found->second
                                                                            : look_up(address, is_leaf);
    }

    std::span<const JvmFrameId> frames_at(Site& site, uint64_t address, bool is_leaf) {
        if (site.frames.empty()) {
            name(site, address, is_leaf);
        }
        return site.frames;
    }
    /// Appends what the agent's timeline has at `address`, or an unknown method if it may be out of date.
    /// False if it has nothing.
    bool frames_from_timeline(uint64_t address, std::vector<JvmFrameId>& frames);

    /// The frame of an interpreted method, from its Method* and its bytecode pointer. With `is_saved`, the
    /// pointer comes from a frame that has made a call, so one outside the method shows that the frame is not
    /// what it seems.
    JvmFrameId interpreted(uint64_t method, uint64_t bytecode, bool is_saved);
    /// Null unless `method` is a Method*.
    hotspot::JavaMethodRef method_at(uint64_t method) { return code_.method_at(time_, method).method; }

    hotspot::CodeBlob native_function_at(uint64_t address) { return native_.function_at(address); }

    FrameTable& table() { return table_; }
    void forget_frames() {
        clear();
        table_ = {};
    }

private:
    struct Interpreted {
        uint64_t method_address = 0;
        hotspot::TimeSpan span;
        hotspot::JavaMethodRef method;
        JvmFrameId frame = 0;
    };
    /// Addresses differ in their middle bits, and the table takes the low ones.
    struct AddressHash {
        size_t operator()(uint64_t address) const { return address * 0x9e3779b97f4a7c15 >> 32; }
    };

    static uint64_t key_of(uint64_t address, bool is_leaf) {
        return address ^ uint64_t { is_leaf } << 63;
    }
    Site* look_up(uint64_t address, bool is_leaf);
    void name(Site& site, uint64_t address, bool is_leaf);
    void name_compiled(Site& site, uint64_t address, bool is_leaf);
    void clear();

    hotspot::CodeSource& code_;
    NativeCode& native_;
    const CodeTimeline* timeline_ = nullptr;
    std::chrono::nanoseconds timeline_until_{};
    hotspot::FrameFacts facts_;
    FrameTable table_;
    std::chrono::nanoseconds time_{};
    std::chrono::nanoseconds cleared_{};
    tsl::robin_map<uint64_t, Site*, AddressHash> sites_;
    std::deque<Site> storage_;
    /// By bytecode pointer.
    tsl::robin_map<uint64_t, Interpreted, AddressHash> interpreted_;
};

}  // namespace perf_java::unwind
