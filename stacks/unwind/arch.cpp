#include "stacks/unwind/arch.h"

#include <sys/utsname.h>

#include <algorithm>

#include "stacks/unwind/arm64/walker.h"
#include "stacks/unwind/x86/walker.h"

namespace perf_java {

template <typename Rules>
static std::unique_ptr<unwind::Walker> make_walker(unwind::CodeMap& code) {
    return std::make_unique<Rules>(code);
}

const Arch* native_arch() {
    static constexpr Arch all[] = {
        {"x86_64", 24, x86::registers_from_perf, make_walker<x86::Walker>, x86::loops_in},
        {"aarch64", 33, arm64::registers_from_perf, make_walker<arm64::Walker>, arm64::loops_in},
    };
    static const Arch* const native = [] {
        utsname system{};
        uname(&system);
        const Arch* found = std::ranges::find(all, system.machine, &Arch::name);
        return found != std::end(all) ? found : nullptr;
    }();
    return native;
}

}  // namespace perf_java
