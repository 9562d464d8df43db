#include "formats/pprof/write.h"
#include "os/output_file.h"
#include "tests/support/places.h"
#include "tests/support/process.h"
#include "tests/tracks/written_stacks.h"

namespace perf_java::test {
namespace {

/// Over ten seconds, a leak of 1 KiB a second, and a cache of what its last second brought.
Profile leak_and_cache(StackTables tables = {}) {
    Profile track{{{"inuse_space", "bytes"}}, Detail::times, std::move(tables)};
    track.info = empty_track("alloc").info;
    track.info.age_span = 10s;
    for (auto age = 9500ms; age > 0ms; age -= 1s) {
        track.add({.stack = stack_of(track, "Shop.listen;class:byte[]"), .time = 110s - age, .age = age},
                  1024);
    }
    track.add({.stack = stack_of(track, "Shop.cache;class:int[]"), .time = 109s, .age = 1s}, 20480);
    return track;
}

/// The section on ages, without its title.
std::string ages_in(const Words& arguments, const std::string& input = {}) {
    const std::string text = run_perf_java(Words{"report"} + arguments, input).out;
    const size_t start = text.find('\n', text.find("Live bytes by age"));
    return start == std::string::npos ? "" : text.substr(start, text.find("\n\n", start) + 1 - start);
}

constexpr std::string_view ages_by_call_site = R"(
   0-2 s     2-4 s     4-6 s     6-8 s    8-10 s  what    call site
20.0 KiB         -         -         -         -  int[]   Shop.cache
2.00 KiB  2.00 KiB  2.00 KiB  2.00 KiB  2.00 KiB  byte[]  Shop.listen
)";

TEST(SurvivorAges, TellALeakFromACache) {
    EXPECT_EQ(ages_in({}, pprof_bytes(leak_and_cache())), ages_by_call_site);
    EXPECT_EQ(ages_in({"--view=sites"}, pprof_bytes(leak_and_cache())), R"(
   0-2 s     2-4 s     4-6 s     6-8 s    8-10 s  rank  trace  class
20.0 KiB         -         -         -         -     1      1  int[]
2.00 KiB  2.00 KiB  2.00 KiB  2.00 KiB  2.00 KiB     2      2  byte[]
)");
}

TEST(SurvivorAges, AreKeptBesideOtherEvents) {
    std::vector<Profile> tracks{incident().front()};
    tracks.push_back(leak_and_cache(tracks.front()));
    tracks.front().info.age_span = 10s;
    EXPECT_EQ(ages_in({}, pprof_bytes(tracks)), ages_by_call_site);
}

TEST(SurvivorAges, CountToTheCollectionWhateverTheRange) {
    EXPECT_EQ(ages_in({"--to=3"}, pprof_bytes(leak_and_cache())), R"(
0-2 s  2-4 s  4-6 s     6-8 s    8-10 s  what    call site
    -      -      -  1.00 KiB  2.00 KiB  byte[]  Shop.listen
)");
}

TEST(SurvivorAges, CountToTheEndOfTheirOwnPeriod) {
    const TempFolder folder;
    Profile period = leak_and_cache();
    write_file(folder / "1.pb.gz", pprof_bytes(period));
    period.info.start_since_epoch += 10s;
    period.info.host = "another";
    write_file(folder / "2.pb.gz", pprof_bytes(period));
    EXPECT_EQ(ages_in({folder / "1.pb.gz", folder / "2.pb.gz"}), R"(
   0-2 s     2-4 s     4-6 s     6-8 s    8-10 s  what    call site
40.0 KiB         -         -         -         -  int[]   Shop.cache
4.00 KiB  4.00 KiB  4.00 KiB  4.00 KiB  4.00 KiB  byte[]  Shop.listen
)");
}

TEST(SurvivorAges, AreNotShownIfSomeAreUnknown) {
    Profile mixed = leak_and_cache();
    mixed.add({.stack = stack_of(mixed, "Shop.listen;class:byte[]")}, 1);
    EXPECT_THAT(run_perf_java({"report"}, pprof_bytes(mixed)).out,
                testing::AllOf(testing::HasSubstr("Call sites"), testing::Not(testing::HasSubstr("by age"))));
}

}  // namespace
}  // namespace perf_java::test
