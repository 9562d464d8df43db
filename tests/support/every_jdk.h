#pragma once

#include <gtest/gtest.h>

#include "tests/support/jdk.h"

namespace perf_java::test {

/// The fixture of a test that runs on each JDK. One that is not installed is reported as skipped.
class EveryJdk : public testing::TestWithParam<int> {
protected:
    void SetUp() override {
        if (!find_jdk(GetParam())) {
            GTEST_SKIP() << "JDK " << GetParam() << " is not installed";
        }
    }

    static Jdk jdk() { return *find_jdk(GetParam()); }
};

}  // namespace perf_java::test

/// Declares a suite for TEST_P, on the versions that follow its name.
#define JDK_SUITE(Suite, ...)                            \
    class Suite : public ::perf_java::test::EveryJdk {}; \
    INSTANTIATE_TEST_SUITE_P(Jdk, Suite, testing::Values(__VA_ARGS__), testing::PrintToStringParamName())

#define EVERY_JDK_SUITE(Suite) JDK_SUITE(Suite, 8, 11, 17, 21, 25)
