#include "stacks/unwind/arch.h"

#include "stacks/unwind/x86/instruction.h"

namespace perf_java {

std::optional<Registers> registers_from_perf(uint64_t mask, std::span<const uint64_t> values) {
    // The order of asm/perf_regs.h: ax bx cx dx si di bp sp ip flags, six segment registers, r8 to r15.
    constexpr std::array<uint8_t, 8> first_eight{x86::rax, x86::rbx, x86::rcx, x86::rdx,
                                                 x86::rsi, x86::rdi, x86::rbp, x86::rsp};
    Registers registers;
    size_t next = 0;
    for (size_t bit = 0; bit < 24 && next < values.size(); bit++) {
        if ((mask >> bit & 1) == 0) {
            continue;
        }
        const uint64_t value = values[next++];
        if (bit < 8) {
            registers.general[first_eight[bit]] = value;
        } else if (bit == 8) {
            registers.pc = value;
        } else if (bit >= 16) {
            registers.general[bit - 8] = value;
        }
    }
    registers.sp = registers.general[x86::rsp];
    registers.fp = registers.general[x86::rbp];
    return can_unwind_snapshots && registers.pc != 0 && registers.sp != 0 ? std::optional{registers}
                                                                          : std::nullopt;
}

}  // namespace perf_java
