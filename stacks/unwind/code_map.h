#pragma once

#include <tsl/robin_map.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "hotspot/code_source.h"
#include "profile/stack_tables.h"
#include "stacks/unwind/inline_placer.h"
#include "stacks/unwind/native_code.h"
#include "stacks/unwind/unwound_stack.h"

namespace perf_java::unwind {

bool has_record_at(const hotspot::CodeBlob& blob, uint64_t address);

/// All that is known of one code address. The first fields are all that most steps of a walk touch.
struct AddressInfo {
    hotspot::TimeSpan span;
    /// Null for native code.
    std::shared_ptr<const hotspot::CodeBlob> blob;
    /// Innermost first. Empty until `CodeMap::frames_at` has filled it.
    std::vector<JvmFrameId> frames;
    /// The blob's.
    uint32_t frame_bytes = 0;
    hotspot::BlobKind kind = hotspot::BlobKind::buffer;
    /// A compiled method has a debug record for exactly this address, as it has after each call of Java code.
    bool has_record = false;
    bool is_deopt_handler = false;
    /// In the interpreter, where Java methods return to.
    bool is_return_entry = false;
    /// The kind of return entry at which a deoptimised frame goes on.
    bool is_deopt_entry = false;
    /// Another method lay here at about that time, or may have, and it is not known which one ran.
    bool is_uncertain = false;

    NativeRule rule;
    /// What the processor's rules have worked out from the code here, to do that only once. 0 until then.
    uint8_t memo = 0;

    bool is_native() const { return blob == nullptr; }
};

/// What lay at an address at a time, with its frames. Most addresses recur, so the answers are kept.
class CodeMap {
public:
    CodeMap(hotspot::CodeSource& code, NativeCode& native) : code_{code}, native_{native} { forget_frames(); }

    /// Sets the time for the calls that follow. An AddressInfo lasts until the next call of this.
    void begin(std::chrono::nanoseconds time);

    const hotspot::FrameFacts& facts() const { return facts_; }

    /// Null if no code is known there.
    AddressInfo* at(CodeAddress address) {
        const auto found = infos_.find(address.key());
        return found != infos_.end() && found->second->span.contains(time_) ? found->second
                                                                            : look_up(address);
    }
    AddressInfo* at_return(uint64_t address) { return at({address, CodeAddress::return_address}); }

    std::span<const JvmFrameId> frames_at(AddressInfo& info, CodeAddress address) {
        if (info.frames.empty()) {
            find_frames(info, address);
        }
        return info.frames;
    }

    /// The frame of an interpreted method, from its Method* and its bytecode pointer. With `is_saved`, the
    /// pointer comes from a frame that has made a call, so one outside the method shows that the frame is not
    /// what it seems.
    JvmFrameId interpreted(uint64_t method, uint64_t bytecode, bool is_saved);
    JvmFrameId unknown_interpreted() { return java_frame(FrameKind::interpreted, nullptr, std::nullopt); }
    /// Null unless `method` is a Method*.
    hotspot::JavaMethodRef method_at(uint64_t method) { return code_.method_at(time_, method).method; }

    /// As `NativeCode` has them. The first two keep their answers, which take many or long reads of the
    /// target.
    hotspot::CodeBlob native_function_at(uint64_t address);
    hotspot::CodeBlob native_code_near(uint64_t address);
    hotspot::CodeBlob native_code_around(uint64_t address, uint64_t reach) {
        return native_.code_around(address, reach);
    }

    /// Equal frames have equal ids, so that a method keeps its id when it is compiled again.
    JvmFrameId intern(JvmFrame frame);
    JvmFrameId label(std::string_view text) {
        return intern({.kind = FrameKind::label, .stub_name = std::string{text}});
    }
    const JvmFrame& frame(JvmFrameId id) const { return *frames_[id]; }
    size_t frame_count() const { return frames_.size(); }
    void forget_frames();
    /// For when a library has been replaced.
    void forget_addresses();

    /// For an address in a compiled method.
    Placement place(const AddressInfo& info, CodeAddress address);

private:
    struct Interpreted {
        uint64_t method_address = 0;
        hotspot::TimeSpan span;
        hotspot::JavaMethodRef method;
        JvmFrameId frame = 0;
    };
    struct FrameHash {
        size_t operator()(const JvmFrame& frame) const;
    };

    AddressInfo* look_up(CodeAddress address);
    void find_frames(AddressInfo& info, CodeAddress address);
    JvmFrameId java_frame(FrameKind kind, const hotspot::JavaMethod* method,
                          std::optional<int32_t> bytecode_index);

    hotspot::CodeSource& code_;
    NativeCode& native_;

    std::chrono::nanoseconds last_doubt_{};
    hotspot::CallReader calls_ = code_.call_reader();
    hotspot::FrameFacts facts_;
    std::unordered_map<JvmFrame, JvmFrameId, FrameHash> frame_ids_;
    std::vector<const JvmFrame*> frames_;
    std::chrono::nanoseconds time_{};
    std::chrono::nanoseconds cleared_{};
    tsl::robin_map<uint64_t, AddressInfo*, IdHash> infos_;
    std::deque<AddressInfo> storage_;
    /// Those whose spans end when the source finds code freed.
    std::vector<AddressInfo*> presumed_;
    uint64_t freed_count_ = 0;
    std::unordered_map<const hotspot::CodeBlob*, InlinePlacer> placers_;
    /// By bytecode pointer.
    tsl::robin_map<uint64_t, Interpreted, IdHash> interpreted_;
    std::unordered_map<uint64_t, hotspot::CodeBlob> native_functions_;
    std::unordered_map<uint64_t, hotspot::CodeBlob> native_stretches_;
};

}  // namespace perf_java::unwind
