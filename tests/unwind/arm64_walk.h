#pragma once

#include <gtest/gtest.h>

#include "tests/unwind/arm64_code.h"
#include "tests/unwind/world.h"

namespace perf_java::test {

class Arm64Walk : public testing::Test, public World<Arm64Code> {
protected:
    static Registers at(uint64_t pc, uint64_t lr, uint64_t fp = junk,
                        std::initializer_list<std::pair<int, uint64_t>> others = {}) {
        Registers registers{pc, stack_start, fp};
        registers.general.at(arm64::lr) = lr;
        for (const auto& [number, value] : others) {
            registers.general.at(number) = value;
        }
        return registers;
    }
    /// In a native function without a frame, which returns there.
    static Registers called_from(uint64_t place, uint64_t fp = junk) {
        return at(Arm64Library::system_call, place, fp);
    }

    uint64_t into_outer = outer + 8;
    /// A return address that would add two inlined methods.
    uint64_t stale = outer + 4;
    std::string from_outer = "outer < call_stub < native < root";
};

}  // namespace perf_java::test
