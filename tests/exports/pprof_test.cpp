#include <gmock/gmock.h>

#include <protozero/pbf_writer.hpp>
#include <random>

#include "formats/gzip_writer.h"
#include "formats/pprof/write.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/totals.h"
#include "tests/exports/sample_profile.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using namespace std::string_literals;

void expect_same(const Profile& read, const Profile& written) {
    EXPECT_EQ(spelled_samples(read), spelled_samples(written));
    EXPECT_EQ(read.metrics(), written.metrics());
    EXPECT_EQ(read.detail(), written.detail());
    EXPECT_EQ(read.info, written.info);
}

std::string unpacked(std::string_view packed) {
    return run_program({"gunzip"}, packed).out;
}

std::string refusal_of(std::string_view bytes) {
    try {
        read_pprof_bytes(bytes);
        return "read";
    } catch (const Error& error) {
        return error.what();
    }
}

std::string go(const Words& arguments) {
    const Finished finished = run_program(Words{"go"} + arguments, {},
                                          {.environment = {"GOCACHE=" + in_build_folder("go-cache"),
                                                           "GOPATH=" + in_build_folder("go"), "GOPROXY=off"}},
                                          std::chrono::minutes{4});
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.out;
}

Profile random_profile(uint32_t seed) {
    std::mt19937 random{seed};
    const auto below = [&](size_t limit) { return static_cast<uint32_t>(random() % limit); };
    Profile profile{{{"alloc_space", "bytes"}, {"weight", "odd units", 3}, {"faults", "events"}},
                    static_cast<Detail>(below(3))};
    const std::vector<std::string> words{"", "a", "b_[k]", "A.<init>", "é ;", "#perf-java format=9", "time"};
    const auto word = [&] { return profile.intern(words[below(words.size())]); };
    for (int count = 0; count < 40; ++count) {
        const Frame frame{word(), static_cast<FrameKind>(below(2) == 0 ? 2 : below(8)), word(), below(3),
                          below(3) == 0 ? word() : 0};
        profile.push(below(profile.stacks().size()), profile.intern(frame));
    }
    for (uint32_t count = below(30); count > 0; --count) {
        const Thread thread{static_cast<int32_t>(below(3)) - 1, static_cast<int32_t>(below(3)) - 1, word()};
        const std::chrono::nanoseconds time{profile.detail() == Detail::times ? below(1000) : 0};
        profile.add({below(profile.stacks().size()), profile.intern(thread), time},
                    std::vector<uint64_t>{uint64_t{below(1000)} << 40, below(2), below(9)});
    }
    profile.info.start = std::chrono::nanoseconds{below(1000)};
    return profile;
}

TEST(Pprof, GivesAnyProfileBack) {
    expect_same(read_pprof_bytes(pprof_bytes(sample_profile())), sample_profile());
    for (uint32_t seed = 0; seed < 200; ++seed) {
        SCOPED_TRACE(seed);
        const Profile profile = random_profile(seed);
        expect_same(read_pprof_bytes(pprof_bytes(profile)), profile);
    }
}

TEST(Pprof, OpensTheStoredSampleOfFormat1) {
    const std::string stored = read_file(in_checkout("tests/exports/samples/format-1.pb.gz"));
    expect_same(read_pprof_bytes(stored), sample_profile());
    expect_same(read_pprof_bytes(unpacked(stored)), sample_profile());
    EXPECT_EQ(read_pprof_bytes(stored, Detail::totals).samples().size(), 4);
}

TEST(Pprof, WritesNamesAsValidUtf8) {
    Profile profile;
    profile.add({profile.push(empty_stack, profile.intern_frame("a\xff\x1b", FrameKind::native))}, 1);
    EXPECT_EQ(read_pprof_bytes(pprof_bytes(profile)).name(0), "a\\xff\\x1b");
}

TEST(Pprof, KeepsTheTotalsOfAProfileTooLargeForTimes) {
    Profile profile{{{"samples", "samples"}}, Detail::times};
    StackId stack = empty_stack;
    for (int depth = 0; depth < 100'000; ++depth) {
        stack = profile.push(stack, profile.intern_frame("f", FrameKind::compiled));
    }
    for (int count = 0; count < 11'000; ++count) {
        profile.add({stack}, 1);
    }
    const Profile read = read_pprof_bytes(pprof_bytes(profile));
    EXPECT_EQ(read.total(), 11'000);
    EXPECT_EQ(read.detail(), Detail::totals);
    EXPECT_THAT(read.info.warnings, testing::ElementsAre(HasSubstr("not their times")));
}

TEST(Pprof, IsToldFromText) {
    EXPECT_TRUE(looks_like_pprof(unpacked(pprof_bytes(sample_profile())).substr(0, 100)));
    for (const char* text :
         {"", "main;a 1\n", "\n\nmain;a 1\nmain;b 2\n", "2 3\n", "Hello 1\n", "PERFILE2h", "\r\n# x\n"}) {
        EXPECT_FALSE(looks_like_pprof(text)) << text;
    }
}

TEST(Pprof, RefusesEveryCutFile) {
    const std::string packed = pprof_bytes(sample_profile());
    for (size_t size = 0; size < packed.size(); ++size) {
        EXPECT_THAT(refusal_of(packed.substr(0, size)), HasSubstr("x.pb.gz is a damaged pprof file")) << size;
    }
    const std::string plain = unpacked(packed);
    for (size_t size = 0; size < plain.size(); ++size) {
        const std::string cut = plain.substr(0, size);
        EXPECT_TRUE(refusal_of(cut) != "read" || read_pprof_bytes(cut).samples().empty()) << size;
    }
}

TEST(Pprof, NamesWhatIsWrong) {
    const std::string types = "\x32\x00\x32\x01x\x0a\x04\x08\x01\x10\x01"s;
    EXPECT_EQ(refusal_of(types + "\x12\x02\x10\x01"), "read");
    EXPECT_THAT(refusal_of(types + "\x12\x04\x08\x07\x10\x01"), HasSubstr("no location with the id 7"));
    EXPECT_THAT(refusal_of(types + "\x12\x04\x10\x01\x10\x01"), HasSubstr("2 values for 1 sample types"));
    EXPECT_THAT(refusal_of(types + "\x12\x0b\x10" + std::string(9, '\xff') + "\x01"),
                HasSubstr("negative values"));
    EXPECT_THAT(refusal_of(types + "\x68\x09"), HasSubstr("no string 9"));
    EXPECT_THAT(refusal_of(types + "\x2a\x02\x08\x01\x2a\x02\x08\x01"),
                HasSubstr("two functions have the id 1"));
    EXPECT_THAT(refusal_of(types + "\x32\xff\xff\xff\xff\x7f"), HasSubstr("claims over 16 MiB"));
    EXPECT_THAT(refusal_of(types + std::string(100, '\0')), HasSubstr("not valid protobuf"));

    const std::string packed = pprof_bytes(sample_profile());
    EXPECT_THAT(refusal_of(packed + packed), HasSubstr("joined with cat"));
    std::string later = unpacked(packed);
    later.replace(later.find("format=1"), 8, "format=3");
    EXPECT_THAT(refusal_of(later), HasSubstr("from a later release"));
}

TEST(Pprof, RefusesAGzipBombOnceItPassesTheLimit) {
    std::string field;
    protozero::pbf_writer{field}.add_string(100, std::string(size_t{8} << 20, 'x'));
    GzipWriter gzip{1};
    gzip.write(field);
    const std::string member = gzip.finish();
    std::string bomb;
    for (int count = 0; count < 200; ++count) {
        bomb += member;
    }
    EXPECT_THAT(refusal_of(bomb), HasSubstr("too large a pprof file"));
}

TEST(Pprof, GoReadsEachEventOfOursAndKeepsThemApart) {
    const std::string path = in_checkout("tests/tracks/samples/format-2.pb.gz");
    EXPECT_THAT(go({"tool", "pprof", "-top", path}), HasSubstr("Total samples = 3"));
    EXPECT_THAT(go({"tool", "pprof", "-top", "-sample_index=alloc_space", path}),
                ContainsRegex("100%  byte\\[\\]"));
    const std::string rewritten = go({"tool", "pprof", "-proto", "-output=/dev/stdout", path});
    EXPECT_EQ(run_perf_java({"report", "--view=waits"}, rewritten).out,
              run_perf_java({"report", "--view=waits", path}).out);
}

TEST(Pprof, GoReadsOursAndKeepsWhatWeAdd) {
    const TempFolder folder;
    write_file(folder / "ours.pb.gz", pprof_bytes(sample_profile()));
    const std::string top = go({"tool", "pprof", "-top", folder / "ours.pb.gz"});
    EXPECT_THAT(top, HasSubstr("Total samples = 5"));
    EXPECT_THAT(top, ContainsRegex(" 2 40.00% .* 3 60.00%  Price.größe \\(inline\\)"));
    EXPECT_THAT(top, ContainsRegex(" 0 +0% +100% +4 80.00%  Shop.main"));
    EXPECT_THAT(top, HasSubstr("5   100%  Cart.<init>"));
    EXPECT_THAT(top, testing::Not(HasSubstr("#perf-java")));
    EXPECT_THAT(go({"tool", "pprof", "-top", "-lines", "-sample_index=cpu", "-tagfocus=thread=pool",
                    folder / "ours.pb.gz"}),
                ContainsRegex("10ms 20.00%  Cart.<init> Cart.java:20"));

    const Profile rewritten =
        read_pprof_bytes(go({"tool", "pprof", "-proto", "-output=/dev/stdout", folder / "ours.pb.gz"}));
    EXPECT_THAT(spelled_samples(rewritten),
                testing::UnorderedElementsAreArray(spelled_samples(sample_profile())));
    EXPECT_EQ(rewritten.info, sample_profile().info);
}

TEST(Pprof, ReadsWhatGoWrites) {
    const TempFolder folder;
    go({"run", in_checkout("tests/exports/heap.go"), folder / "heap.pb.gz"});
    const std::string packed = read_file(folder / "heap.pb.gz");
    EXPECT_TRUE(looks_like_pprof(unpacked(packed).substr(0, 4096)));

    const Profile profile = read_pprof_bytes(packed);
    EXPECT_THAT(profile.metrics(),
                testing::ElementsAre(Metric{"inuse_space", "bytes"}, Metric{"alloc_objects", "objects"},
                                     Metric{"alloc_space", "bytes"}, Metric{"inuse_objects", "objects"}));
    const MethodTotal hottest = method_totals(profile).front();
    EXPECT_EQ(profile.text(hottest.name), "main.block");
    // Go's collector may allocate a few bytes of its own under that frame.
    EXPECT_NEAR(hottest.self, 8 << 20, 4096);
    EXPECT_THAT(go({"tool", "pprof", "-top", "-unit=B", folder / "heap.pb.gz"}),
                testing::ContainsRegex(fmt::format("\n *{}B [^\n]* main.block", hottest.self)));
    EXPECT_EQ(profile.text(caller_totals(profile, hottest.name).front().name), "main.main");
    EXPECT_THAT(go({"tool", "pprof", "-top", "-unit=B", folder / "heap.pb.gz"}),
                HasSubstr(fmt::format(" of {}B total", profile.total())));
}

}  // namespace
}  // namespace perf_java::test
