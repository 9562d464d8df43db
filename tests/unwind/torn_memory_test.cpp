#include <gtest/gtest.h>

#include <random>

#include "tests/unwind/walk_garbage.h"

namespace perf_java::test {
namespace {

TEST(TornMemory, NeverCrashesOrHangsTheReaderOrTheWalk) {
    std::mt19937 random{1};
    for (int round = 0; round < 500; round++) {
        std::string input(random() % 1500, '\0');
        std::ranges::generate(input, [&] { return char(random()); });
        ASSERT_TRUE(walks_are_sound(input)) << "round " << round;
    }
}

}  // namespace
}  // namespace perf_java::test
