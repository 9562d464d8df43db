#include "stacks/unwind/arch.h"

#include <sys/utsname.h>

#include <algorithm>

#include "stacks/unwind/x86/walker.h"

namespace perf_java {

const Arch* native_arch() {
    static constexpr Arch all[] = {
        {"x86_64", 24, x86::registers_from_perf, unwind::make_walker<x86::Walker>},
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
