#include "record/memory_guard.h"

#include <gmock/gmock.h>

namespace perf_java {
namespace {

bool goes_on_with(MemoryGuard& guard, uint64_t profile_mebibytes) {
    return guard.may_go_on([&] { return profile_mebibytes << 20; });
}

Supply hundred_mebibytes_free() {
    return {900 << 20, 1000 << 20, "memory.max"};
}

TEST(MemoryGuard, EndsARecordingWhileItCanStillBeWritten) {
    {
        MemoryGuard small{hundred_mebibytes_free};
        EXPECT_TRUE(goes_on_with(small, 25));
    }
    MemoryGuard large{hundred_mebibytes_free};
    EXPECT_FALSE(goes_on_with(large, 35));
    EXPECT_THAT(large.shortage().value_or(Error{""}).what(),
                testing::HasSubstr("900 of 1,000 MiB are in use (memory.max)"));
}

TEST(MemoryGuard, KeepsRoomForAllProfilesOfTheProcess) {
    MemoryGuard first{hundred_mebibytes_free};
    EXPECT_TRUE(goes_on_with(first, 20));
    {
        MemoryGuard second{hundred_mebibytes_free};
        EXPECT_FALSE(goes_on_with(second, 20));
    }
    MemoryGuard third{hundred_mebibytes_free};
    EXPECT_TRUE(goes_on_with(third, 5));
}

}  // namespace
}  // namespace perf_java
