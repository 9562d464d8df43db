#include <gmock/gmock.h>

#include "heap/dump/dump.h"
#include "os/text.h"
#include "tests/end_to_end/hprof_heap/heap_file.h"

namespace perf_java::test {
namespace {

using testing::HasSubstr;
using testing::Not;

JDK_SUITE(HprofBinary, 11, 21, 27);

uint64_t take_big_endian(std::string_view& bytes, uint32_t size) {
    const std::string field{bytes.substr(0, size)};
    bytes = bytes.substr(size);
    return heap::read_unsigned(reinterpret_cast<const uint8_t*>(field.data()), size);
}

/// The records around the heap. Looking up what was not written before throws.
struct BinaryProfile {
    explicit BinaryProfile(const std::string& path) {
        const std::string file = read_file(path);
        for (std::string_view rest = std::string_view{file}.substr(31); !rest.empty();) {
            tags.push_back(static_cast<int>(take_big_endian(rest, 1)));
            take_big_endian(rest, 4);
            const uint64_t size = take_big_endian(rest, 4);
            read_body(tags.back(), rest.substr(0, size));
            rest = rest.substr(size);
        }
    }

    void read_body(int tag, std::string_view body) {
        const auto next = [&](uint32_t size) { return take_big_endian(body, size); };
        const auto skip = [&](size_t size) { body = body.substr(size); };
        if (tag == 0x01) {
            const uint64_t id = next(8);
            names[id] = body;
        } else if (tag == 0x02) {
            const uint64_t serial = next(4);
            skip(12);
            classes[serial] = names.at(next(8));
        } else if (tag == 0x04) {
            const uint64_t id = next(8);
            const std::string method = names.at(next(8));
            skip(16);
            frames[id] = classes.at(next(4)) + "." + method;
        } else if (tag == 0x05) {
            const uint64_t serial = next(4);
            skip(8);
            innermost[serial] = body.empty() ? "" : frames.at(next(8));
        } else if (tag == 0x06) {
            sites.clear();
            for (skip(34); !body.empty();) {
                skip(1);
                const std::string type = classes.at(next(4));
                LiveOf& objects = sites[type + " in " + innermost.at(next(4))];
                objects.live += next(8) & UINT32_MAX;
                objects.allocated += next(8) & UINT32_MAX;
            }
        } else if (tag == 0x0a) {
            skip(16);
            threads.push_back(names.at(next(8)));
        } else if (tag == 0x0d) {
            for (skip(8); !body.empty();) {
                const uint64_t count = next(4);
                samples[innermost.at(next(4))] += count;
            }
        }
    }

    std::vector<int> tags;
    std::map<uint64_t, std::string> names, classes, frames, innermost;
    std::map<std::string, LiveOf> sites;
    std::map<std::string, uint64_t> samples;
    std::vector<std::string> threads;
};

uint64_t instances_in(const heap::Dump& dump, std::string_view name) {
    const heap::ClassIndex index = dump.classes().by_name(name);
    return index == heap::no_class ? 0 : dump.classes()[index].objects;
}

TEST_P(HprofBinary, JhatAndOurReaderTakeEachDump) {
    NEED_JDK(8);
    const AllocatorRun run;
    run.run_with_signal(jdk(), "format=b", {"Allocator", "tree", "wait", "keep", "drop"});

    for (const char* number : {"#1", "#2"}) {
        const Finished jhat =
            run_program({find_jdk(8)->tool("jhat"), "-parseonly", "true", run.file + number});
        EXPECT_EQ(jhat.status, 0) << jhat.err;
        EXPECT_THAT(jhat.out, HasSubstr("Snapshot resolved."));
        EXPECT_THAT(jhat.out + jhat.err, Not(HasSubstr("WARNING")));
    }

    const heap::Dump dump{open_file(run.file), run.file};
    EXPECT_EQ(dump.census().heaps, 2);
    EXPECT_EQ(instances_in(dump, "Allocator$Kept"), 50'000);
    EXPECT_EQ(instances_in(dump, "Allocator$Dropped"), 0);
    const Finished paths = run_perf_java({"heap", run.file, "--view", "paths", "--class", "Allocator$Tree"});
    EXPECT_EQ(paths.status, 0) << paths.err;
    EXPECT_THAT(paths.out, HasSubstr("Allocator.tree"));

    const BinaryProfile profile{run.file};
    EXPECT_EQ(profile.tags.at(0), 0x0e);
    EXPECT_THAT(profile.threads, testing::Contains("main"));
    EXPECT_EQ(profile.sites.at("Allocator$Kept in Allocator.keep"), (LiveOf{50'000, 50'000}));
    EXPECT_EQ(profile.sites.at("Allocator$Dropped in Allocator.drop"), (LiveOf{0, 20'000}));
    EXPECT_EQ(profile.sites.at("[J in Allocator.plant"), (LiveOf{1, 1}));

    // The long[200000] of Allocator.plant: a trace, then its length and its type.
    const std::string file = read_file(run.file);
    std::string_view trace = std::string_view{file}.substr(file.find({"\0\x03\x0d\x40\x0b", 5}) - 4);
    EXPECT_EQ(profile.innermost.at(take_big_endian(trace, 4)), "Allocator.plant");
}

TEST(HprofBinaryOptions, PrimfieldsAndPrimarraysLeaveValuesOut) {
    const AllocatorRun run;
    run.run(default_jdk(), "format=b,heap=dump,primfields=n", {"Allocator", "tree"});
    std::string file = read_file(run.file);
    EXPECT_FALSE(contains(file, "SECRET42"));
    EXPECT_TRUE(contains(file, "PRIVATE42"));
    const Finished paths = run_perf_java({"heap", run.file, "--view", "paths", "--class", "Allocator$Tree"});
    EXPECT_THAT(paths.out, HasSubstr("Allocator.tree"));

    run.run(default_jdk(), "format=b,heap=dump,primarrays=n", {"Allocator", "tree"});
    file = read_file(run.file);
    EXPECT_TRUE(contains(file, "SECRET42"));
    EXPECT_FALSE(contains(file, "PRIVATE42"));
}

TEST(HprofBinaryOptions, HasCpuSamples) {
    const AllocatorRun run;
    Background jvm{run.command(default_jdk(), "format=b,cpu=samples", {"Allocator", "spin", "wait"})};
    jvm.wait_for_output("ready");
    let_run(jvm.pid(), 0.5);
    jvm.type("\n");
    ASSERT_EQ(jvm.child().wait(), 0);

    EXPECT_GT(BinaryProfile{run.file}.samples["Allocator.spin"], 0);
}

}  // namespace
}  // namespace perf_java::test
