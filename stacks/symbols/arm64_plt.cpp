#include "stacks/symbols/arm64_plt.h"

#include "os/bytes.h"
#include "stacks/unwind/arm64/instruction.h"

namespace perf_java {

/// A stub is `adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; br x17`. It may begin with
/// `bti c`, and have `autia1716` before its jump.
std::vector<LinkageStub> arm64_linkage_stubs(uint64_t address, std::string_view code) {
    constexpr uint32_t bti_c = 0xd503245f;
    constexpr uint32_t br_x17 = 0xd61f0220;
    const auto word_at = [&](size_t at) { return ByteReader{code.substr(at)}.read<uint32_t>(); };
    std::vector<LinkageStub> stubs;
    for (size_t at = 0; at + 16 <= code.size(); at += 4) {
        const auto adrp = word_at(at);
        const auto ldr = word_at(at + 4);
        if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) {
            continue;
        }
        const uint64_t slot =
            arm64::decode(adrp, address + at).value + arm64::decode(ldr, address + at + 4).value;
        const size_t begin = at >= 4 && word_at(at - 4) == bti_c ? at - 4 : at;
        const size_t end = at + (word_at(at + 12) == br_x17 ? 16 : 20);
        stubs.push_back({address + begin, end - begin, slot});
    }
    return stubs;
}

}  // namespace perf_java
