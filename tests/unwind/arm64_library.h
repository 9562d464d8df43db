#pragma once

#include <map>

#include "stacks/unwind/arm64/walker.h"

namespace perf_java::test {

inline std::string a64(const std::vector<uint32_t>& instructions) {
    return {reinterpret_cast<const char*>(instructions.data()), 4 * instructions.size()};
}

/// Native functions of 256 bytes each.
class Arm64Library final : public unwind::NativeCode {
public:
    using Rule = unwind::NativeRule;

    static constexpr uint64_t thread_start = 0x40'0004;
    /// These two have frames of four words, with their records at the bottom. The first calls the second,
    /// which calls `system_call`. The calls return to +12.
    static constexpr uint64_t outer_function = 0x40'0100;
    static constexpr uint64_t function = 0x40'0200;
    static constexpr uint64_t system_call = 0x40'0300;
    /// It is like `function`, but has moved sp by an amount that only fp tells. Its tables leave out the
    /// epilogue.
    static constexpr uint64_t allocating = 0x40'0400;
    /// The others have no tables.
    static constexpr uint64_t signal_return = 0x40'0504;
    static constexpr uint64_t linkage = 0x40'0600;
    static constexpr uint64_t bare_function = 0x40'0700;
    static constexpr uint64_t endless = 0x40'0800;
    static constexpr uint64_t musl_thread_start = 0x40'0904;
    static constexpr uint64_t tail_call = 0x40'0a00;

    hotspot::CodeBlob function_at(uint64_t address) override {
        const auto found = code_.find(start_of(address));
        return {.code_begin = start_of(address), .code = found != code_.end() ? found->second : ""};
    }
    hotspot::CodeBlob code_around(uint64_t address, uint64_t /*reach*/) override {
        return function_at(address);
    }

    std::optional<Rule> rule_at(uint64_t address) override {
        const uint64_t start = start_of(address);
        if (!code_.contains(start) || start > allocating) {
            return code_.contains(start) ? std::optional{Rule{}} : std::nullopt;
        }
        if (start == start_of(thread_start)) {
            return Rule{Rule::Kind::root};
        }
        if (start == system_call || address == start || (address >= start + 16 && start != allocating)) {
            return Rule{
                .kind = Rule::Kind::ordinary, .base_register = arm64::sp, .return_register = arm64::lr};
        }
        return Rule{Rule::Kind::ordinary,
                    start == allocating ? arm64::fp : arm64::sp,
                    false,
                    Rule::SavedFp::by_caller_sp,
                    32,
                    0,
                    -24,
                    -32};
    }

private:
    static constexpr uint64_t start_of(uint64_t address) { return address & ~uint64_t{0xff}; }

    std::string with_frame_ = a64({
        0xa9be7bfd,  //  0  stp x29, x30, [sp, #-32]!
        0x910003fd,  //  4  mov x29, sp
        0x9400003e,  //  8  bl .+248
        0xa8c27bfd,  // 12  ldp x29, x30, [sp], #32
        0xd65f03c0,  // 16  ret
    });
    std::map<uint64_t, std::string> code_{{start_of(thread_start), a64({
                                                                       0xd63f0040,  //  0  blr x2
                                                                   })},
                                          {outer_function, with_frame_},
                                          {function, with_frame_},
                                          {system_call, a64({
                                                            0xd4000001,  //  0  svc #0
                                                            0xf100001f,  //  4  cmp x0, #0
                                                            0xd65f03c0,  //  8  ret
                                                        })},
                                          {allocating, a64({
                                                           0xa9be7bfd,  //  0  stp x29, x30, [sp, #-32]!
                                                           0x910003fd,  //  4  mov x29, sp
                                                           0x97ffffbe,  //  8  bl .-264
                                                           0x910003bf,  // 12  mov sp, x29
                                                           0xa9407bfd,  // 16  ldp x29, x30, [sp]
                                                           0x910083ff,  // 20  add sp, sp, #32
                                                           0xd65f03c0,  // 24  ret
                                                       })},
                                          {start_of(signal_return), a64({
                                                                        0xd503201f,  //  0  nop
                                                                        0xd2801168,  //  4  mov x8, #139
                                                                        0xd4000001,  //  8  svc #0
                                                                    })},
                                          {linkage, a64({
                                                        0xf9400611,  //  0  ldr x17, [x16, #8]
                                                        0xd61f0220,  //  4  br x17
                                                    })},
                                          {bare_function, with_frame_},
                                          {tail_call, a64({
                                                          0xa8c27bfd,  //  0  ldp x29, x30, [sp], #32
                                                          0xd2800001,  //  4  mov x1, #0
                                                          0x14001000,  //  8  b .+0x4000
                                                      })},
                                          {endless, a64({
                                                        0x94000040,  //  0  bl .+256
                                                        0x17ffffff,  //  4  b .-4
                                                    })},
                                          {start_of(musl_thread_start), a64({
                                                                            0xd63f0020,  //  0  blr x1
                                                                            0xd2800ba8,  //  4  mov x8, #93
                                                                            0xd4000001,  //  8  svc #0
                                                                        })}};
};

}  // namespace perf_java::test
