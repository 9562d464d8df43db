#include "stacks/unwind/walker.h"

namespace perf_java::unwind {

/// Addresses here are offsets into the chunk. In the heap, an interpreted frame's pointers into the stack
/// count words from its frame pointer, and the saved frame pointer counts from its own slot
/// (HotSpot's cpu/*/stackChunkFrameStream_*.inline.hpp).
bool Walker::walk_chunk(std::string_view chunk, std::vector<UnwoundFrame>& frames) {
    const auto word = [&](uint64_t at) { return hotspot::load<uint64_t>(chunk, at); };
    // An interpreted callee moves its caller's sp. `own_sp` is where the caller had it.
    uint64_t own_sp = 16;
    for (uint64_t sp = 16; sp < chunk.size();) {
        CodeAddress address{without_signature(word(sp - 8)), CodeAddress::return_address};
        AddressInfo* code = code_map_.at(address);
        if (code != nullptr && code->is_deopt_handler) {
            address.value = word(own_sp + code->blob->original_pc_offset);
            code = code->blob->contains(address.value) ? code_map_.at(address) : nullptr;
        }
        if (code == nullptr || code->is_native()) {
            return false;
        }
        const uint64_t callee_sp = sp;
        if (code->kind == hotspot::BlobKind::interpreter) {
            const uint64_t fp = sp - 16 + 8 * word(sp - 16);
            if (fp < sp || fp >= chunk.size()) {
                return false;
            }
            const uint64_t bytecode = word(fp - bytecode_slot());
            frames.push_back({address, code_map_.interpreted(word(fp - method_slot), bytecode, true)});
            const uint64_t locals_slot = bytecode_slot() - 8;
            if (fp + 8 * word(fp - locals_slot) + 8 >= chunk.size()) {
                return true;
            }
            sp = fp + 16;
            own_sp = fp + 8 * word(fp - sender_sp_slot);
        } else {
            // A thread that waits for a monitor has a stub or a native method on top.
            if (code->kind == hotspot::BlobKind::method ? !code->has_record : sp != 16) {
                return false;
            }
            for (const JvmFrameId id : code_map_.frames_at(*code, address)) {
                frames.push_back({address, id});
            }
            sp = own_sp += code->frame_bytes;
            if (sp + 16 >= chunk.size()) {
                return sp <= chunk.size() + 16;
            }
        }
        if (sp <= callee_sp) {
            return false;
        }
    }
    return false;
}

}  // namespace perf_java::unwind
