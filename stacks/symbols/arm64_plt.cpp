#include "stacks/symbols/arm64_plt.h"

#include "os/bytes.h"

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
        const int64_t pages = int64_t{static_cast<int32_t>(adrp << 8) >> 13} * 4 + (adrp >> 29 & 3);
        const size_t begin = at >= 4 && word_at(at - 4) == bti_c ? at - 4 : at;
        const size_t end = at + (word_at(at + 12) == br_x17 ? 16 : 20);
        stubs.push_back({address + begin, end - begin,
                         ((address + at) / 4096 + pages) * 4096 + uint64_t{ldr >> 10 & 0xfff} * 8});
    }
    return stubs;
}

}  // namespace perf_java
