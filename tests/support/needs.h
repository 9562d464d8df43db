#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>

#include "os/fd.h"
#include "tests/support/jdk.h"

/// Ends a test that lacks a JDK or a right. A developer's machine may, and there it is reported as skipped.
/// With CI set, it fails.
#define CANNOT_RUN(reason)                  \
    do {                                    \
        if (std::getenv("CI") != nullptr) { \
            FAIL() << (reason);             \
        }                                   \
        GTEST_SKIP() << (reason);           \
    } while (false)

#define NEED_ROOT(reason)   \
    if (geteuid() != 0) {   \
        CANNOT_RUN(reason); \
    }

/// For a program that ./dev fetches under `name`. One that Debian has dropped fails no run.
#define NEED_FETCHED(name, is_there)                                                                    \
    if (!(is_there)) {                                                                                  \
        if (const auto gone = ::perf_java::try_read_file(::perf_java::test::fetched(name) + ".gone")) { \
            GTEST_SKIP() << *gone;                                                                      \
        }                                                                                               \
        CANNOT_RUN(::perf_java::test::fetched(name) + " is missing. ./dev test fetches it.");           \
    }

#define NEED_JDK(version) NEED_FETCHED(std::to_string(version), ::perf_java::test::find_jdk(version))
/// "new-perf" or "old-perf"
#define NEED_PERF(name) NEED_FETCHED(name, access(::perf_java::test::fetched(name).c_str(), X_OK) == 0)
