#pragma once

#include <algorithm>

#include "tests/unwind/small_world.h"

namespace perf_java::test {

/// Lets `input` tear the memory of a SmallWorld and make up stacks, which are then walked. Returns whether
/// every result kept its promises. It serves the fuzzer and a seeded test.
///
/// Random words would end each walk at once, so three bytes stand for a word of a kind that a stack has.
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
        const SmallWorld& w = world_;
        const uint64_t places[] = {w.call_stub,
                                   w.outer + 5,
                                   w.outer + 16,
                                   w.leaf,
                                   w.jni_wrapper + 5,
                                   w.vtable,
                                   w.adapter,
                                   w.intrinsics,
                                   w.return_entry,
                                   w.method_entry,
                                   w.method_exit,
                                   w.slow,
                                   w.jni,
                                   w.library.thread_start,
                                   w.library.function,
                                   w.library.signal_return,
                                   w.library.without_tables,
                                   w.library.aligning,
                                   w.intrinsics + 16,
                                   0};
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
                return SmallWorld::slot(first % 64);
            default:
                return places[first % std::size(places)] + (kind % 8 == 4 ? second % 32 : 0);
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
        Registers registers{word(), SmallWorld::stack_start, word()};
        for (const int index : {0, 1, 2, 3, 13}) {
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
    SmallWorld world_;
};

}  // namespace perf_java::test
