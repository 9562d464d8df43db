#pragma once

#include <algorithm>

#include "tests/unwind/arm64_code.h"
#include "tests/unwind/world.h"
#include "tests/unwind/x86_code.h"

namespace perf_java::test {

/// Lets `input` tear the memory of a World and make up stacks, which are then walked. Returns whether
/// every result kept its promises. It serves the fuzzer and a seeded test.
///
/// Random words would end each walk at once, so three bytes stand for a word of a kind that a stack has.
template <typename Code>
class GarbageWalk {
public:
    explicit GarbageWalk(std::string_view input) : input_{input} {}

    bool run() {
        bool is_sound = scopes_are_sound(false) && scopes_are_sound(true);
        for (int round = 0; round < 4 && !input_.empty(); round++) {
            for (int tears = byte() % 8; tears > 0; tears--) {
                tear();
            }
            world_.jvm.now += std::chrono::milliseconds{byte() * byte()};
            world_.history.poll();
            is_sound &= walk_is_sound();
        }
        return is_sound;
    }

private:
    std::string_view take(size_t count) {
        const std::string_view taken = input_.substr(0, count);
        input_.remove_prefix(taken.size());
        return taken;
    }
    uint8_t byte() { return hotspot::load<uint8_t>(take(1), 0); }

    uint64_t word() {
        const uint8_t kind = byte();
        const uint8_t first = byte();
        const uint8_t second = byte();
        switch (kind % 8) {
            case 0:
                return uint64_t(int8_t(first)) << second % 64;
            case 1:
                return FakeJvm::base + (first << 8 | second) % FakeJvm::size;
            case 2:
            case 3:
                return World<Code>::slot(first % 64);
            default:
                return places_[first % places_.size()] + (kind % 8 == 4 ? second % 32 : 0);
        }
    }

    void tear() {
        const uint64_t offset = hotspot::load<uint16_t>(take(2), 0) % (FakeJvm::size - 128);
        if (const uint8_t length = byte(); length < 128) {
            world_.jvm.write(FakeJvm::base + offset, take(length));
        } else {
            world_.jvm.set(FakeJvm::base + offset / 8 * 8, word());
        }
    }

    bool walk_is_sound() {
        Registers registers{word(), World<Code>::stack_start, word()};
        for (const int index : Code::used_registers) {
            registers.general.at(index) = word();
        }
        std::vector<uint64_t> words(byte() % 64);
        std::ranges::generate(words, [&] { return word(); });
        world_.chunks.clear();
        for (int count = byte() % 3; count > 0; count--) {
            std::vector<uint64_t> frozen(byte() % 32);
            std::ranges::generate(frozen, [&] { return word(); });
            world_.chunks.push_back(FakeJvm::words(frozen));
        }
        const UnwoundStack stack = world_.walk(registers, FakeJvm::words(words));
        return !(stack.reached_root && stack.ran_out_of_bytes) &&
               std::ranges::all_of(stack.frames, [&](const UnwoundFrame& frame) {
                   return (world_.code_map.frame(frame.id).kind == FrameKind::native) ==
                          (frame.id == native_frame);
               });
    }

    /// Takes the whole input for debug data, with a record for each of its bytes.
    bool scopes_are_sound(bool numbers_skip_zero) const {
        std::vector<hotspot::ScopeRecord> raw;
        for (const char offset : input_) {
            raw.push_back({uint32_t(raw.size()), uint8_t(offset)});
        }
        const hotspot::Scopes decoded = hotspot::decode_scopes(raw, input_, numbers_skip_zero);
        uint32_t index = 0;
        const auto follows_its_caller = [&](const hotspot::Scope& scope) {
            return scope.caller < index++ || scope.caller == hotspot::Scope::none;
        };
        const auto has_scope = [&](const hotspot::ScopeRecord& record) { return record.scope < index; };
        return std::ranges::all_of(decoded.scopes, follows_its_caller) &&
               std::ranges::all_of(decoded.records, has_scope);
    }

    std::string_view input_;
    World<Code> world_;
    std::vector<uint64_t> places_ = world_.places();
};

inline bool walks_are_sound(std::string_view input) {
    return GarbageWalk<X86Code>{input}.run() && GarbageWalk<Arm64Code>{input}.run();
}

}  // namespace perf_java::test
