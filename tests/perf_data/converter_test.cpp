#include "stacks/converter.h"

#include <gtest/gtest.h>

#include "tests/perf_data/recording.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;

TEST(Converter, StartsARecordingNoLaterThanItsFirstSample) {
    const SourceInfo source{.tracks = {{.event = "cpu"}}};
    const auto info_of = [&](uint64_t first_sample) {
        Converter converter{source, {Detail::times}};
        converter.begin(5000ns);
        for (const uint64_t time : {first_sample, uint64_t{9000}}) {
            converter.handle({time, RawSample{.pid = unused_pid(), .tid = unused_pid()}});
        }
        converter.finish();
        const ProfileInfo info = converter.take().info;
        return std::pair{info.start, info.duration};
    };
    EXPECT_EQ(info_of(6000), std::pair(5000ns, 4000ns));
    EXPECT_EQ(info_of(3000), std::pair(3000ns, 6000ns));
}

}  // namespace
}  // namespace perf_java::test
