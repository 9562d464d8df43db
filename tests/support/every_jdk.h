#pragma once

#include <gtest/gtest.h>

#include "tests/support/needs.h"

namespace perf_java::test {

/// The fixture of a test that runs on each JDK.
class EveryJdk : public testing::TestWithParam<int> {
protected:
    void SetUp() override { NEED_JDK(GetParam()); }

    static Jdk jdk() { return *find_jdk(GetParam()); }
};

}  // namespace perf_java::test

/// Declares a suite for TEST_P, on the versions that follow its name.
#define JDK_SUITE(Suite, ...)                            \
    class Suite : public ::perf_java::test::EveryJdk {}; \
    INSTANTIATE_TEST_SUITE_P(Jdk, Suite, testing::Values(__VA_ARGS__), testing::PrintToStringParamName())

/// Those with long-term support, and the newest release.
#define EVERY_JDK_SUITE(Suite) JDK_SUITE(Suite, 8, 11, 17, 21, 25, 27)
/// For what depends most on HotSpot's insides: also the release before the newest, and the next.
#define EVERY_RELEASE_SUITE(Suite) JDK_SUITE(Suite, 8, 11, 17, 21, 25, 26, 27, 28)
