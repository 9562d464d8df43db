#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "jit/code_timeline.h"
#include "os/output_file.h"
#include "profile/spelling.h"
#include "stacks/symbols/saved_names.h"
#include "tests/perf_data/reading.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;

constexpr uint64_t kernel_text = 0xffffffff81000000;

Profile read_kept(const std::string& path) {
    return read_as_file(read_file(path), {.input_name = path});
}

/// The answer of `KeptRecording::keep`, which samples/format-1.data holds too.
const Stacks kept_stacks{{"checkout thread number 1;Shop.main;Cart.total;Item.price", 2},
                         {"checkout thread number 1;Shop.main;Order.ship;vfs_read", 1}};

class KeptRecording : public testing::Test {
protected:
    /// Writes `path`, with names that only the recorder had: a reused address, a long thread name, a kernel.
    Profile keep(const std::string& path) {
        const auto method = [](const char* owner, const char* name) {
            return std::make_shared<const Method>(Method{owner, name, "()V", "Shop.java"});
        };
        CodeTimeline timeline;
        timeline.load(1s, {.start = 0x7000, .size = 0x100, .methods = {method("LShop;", "main")}});
        timeline.load(1s, {.start = 0x7100,
                           .size = 0x100,
                           .methods = {method("LCart;", "total"), method("LItem;", "price")},
                           .frames = {{{0, 20}}, {{1, 7}, 0}},
                           .ranges = {{0x100, 1}}});
        timeline.load(3s, {.start = 0x7100, .size = 0x100, .methods = {method("LOrder;", "ship")}});
        auto source = std::make_shared<const JavaSource>(JavaSource{
            .timeline = &timeline,
            .thread_name = [](const hotspot::NameQuestion&) { return "checkout thread number 1"; }});

        const TempFolder cache;
        run_program({"mkdir", "-p", cache / ".build-id/61/62"});
        write_file(cache / ".build-id/61/62/kallsyms",
                   "ffffffff81000000 T _text\nffffffff81000100 T vfs_read\n");
        Recording recording = jvm_recording().build_id("[kernel.kallsyms]", "ab").map_kernel(kernel_text);
        recording.sample({2 * second, {in_total, in_main}}).sample({2 * second + 1, {in_total, in_main}});
        recording.sample({4 * second, {in_total, in_main}, {kernel_text + 0x110}}).lost(5 * second, 4);
        setenv("PERF_BUILDID_DIR", cache.path().c_str(), 1);
        Profile profile = read_back(recording.text_feature(3, "example"),
                                    {.find_java_source = [&](pid_t) { return source; }, .data_path = path});
        unsetenv("PERF_BUILDID_DIR");
        return profile;
    }

    const TempFolder folder_;
    const std::string path_ = folder_ / "x.data";
};

void expect_kept_profile(const Profile& profile) {
    EXPECT_EQ(stacks_of(profile, true), kept_stacks);
    EXPECT_THAT(profile.info.warnings, testing::ElementsAre("perf lost 4 samples."));
    EXPECT_EQ(profile.info.host, "example");
    EXPECT_EQ(profile.info.lost_samples, 4);
    const Frame leaf = profile.frames()[profile.frames_of(profile.samples()[0].stack).back()];
    EXPECT_EQ(leaf.kind, FrameKind::inlined);
    EXPECT_EQ(profile.text(leaf.file), "Shop.java");
    EXPECT_EQ(leaf.line, 7);
}

TEST_F(KeptRecording, ReadsAsItWasRecordedWithNothingButItsSymbols) {
    expect_kept_profile(keep(path_));
    const FileInTmp later_map{".map", jit_map};
    expect_kept_profile(read_kept(path_));
}

TEST_F(KeptRecording, TheFirstVersionOfTheFormatStillOpens) {
    expect_kept_profile(read_kept(in_checkout("tests/perf_data/samples/format-1.data")));
}

// Two JVMs: one with a thread that is renamed, and one with a virtual thread.
TEST_F(KeptRecording, TheSecondVersionOfTheFormatStillOpens) {
    const Profile profile = read_kept(in_checkout("tests/perf_data/samples/format-2.data"));
    std::map<std::string, int> threads;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        threads[thread_label(profile, sample.thread) + " " +
                thread_id_text(profile.threads()[sample.thread])] += int(profile.weight(index));
    }
    EXPECT_EQ(threads, (std::map<std::string, int>{{"main (Jobs 12142) 12143", 2},
                                                   {"main (Jobs 12164) 12165", 2},
                                                   {"request (Jobs 12164) #22", 5},
                                                   {"worker-of-the-export (Jobs 12142) 12163", 5},
                                                   {"worker-of-the-import (Jobs 12142) 12163", 4}}));
    EXPECT_EQ(profile.info.jvm, "JDK 25.0.3");
    EXPECT_THAT(stacks_of(profile), Contains(testing::Key(HasSubstr("Jobs.lambda$main$0;Jobs.spin;"))));
}

TEST_F(KeptRecording, TheTwoFilesMayBeMovedAndRenamed) {
    keep(path_);
    const TempFolder other;
    ASSERT_EQ(rename(path_.c_str(), (other / "y").c_str()), 0);
    expect_kept_profile(read_kept(other / "y"));
    for (std::string from = path_ + ".symbols"; const char* name : {"x.data.symbols", "y.symbols"}) {
        ASSERT_EQ(rename(from.c_str(), (other / name).c_str()), 0);
        from = other / name;
        expect_kept_profile(read_kept(other / "y"));
    }
}

TEST_F(KeptRecording, SymbolsThatAreCutOrAnothersGiveNoNamesAndAWarning) {
    keep(path_);
    keep(folder_ / "other.data");
    for (const std::string& symbols :
         {read_file(path_ + ".symbols").substr(0, 300), read_file(folder_ / "other.data.symbols")}) {
        write_file(path_ + ".symbols", symbols);
        const Profile profile = read_kept(path_);
        EXPECT_EQ(stacks_of(profile).at("[unknown];[unknown];[unknown]"), 2);
        EXPECT_THAT(profile.info.warnings, Contains(HasSubstr("Keep the two files together")));
    }
}

TEST_F(KeptRecording, ALaterVersionOfTheSymbolsIsRefusedByName) {
    keep(path_);
    std::string symbols = read_file(path_ + ".symbols");
    symbols[symbols.find(bytes_of(2, 4, 9) + "Shop.main")] = 3;
    write_file(path_ + ".symbols", symbols);
    EXPECT_THAT(refusal_of(read_file(path_), {.input_name = path_}),
                HasSubstr("has version 3 of its format"));
}

TEST_F(KeptRecording, OnlyItsOwnerMayReadIt) {
    keep(path_);
    EXPECT_EQ(run_program({"stat", "-c", "%a", path_, path_ + ".symbols"}).out, "600\n600\n");
}

TEST_F(KeptRecording, WhenItCannotBeWrittenTheProfileGoesOnAndNoFileAppears) {
    const FileInTmp map{".map", jit_map};
    const std::string bytes = jvm_recording().sample({10, {in_main}}).pipe_layout();
    const auto old_handler = signal(SIGXFSZ, SIG_IGN);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tiny{100, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tiny);
    const Profile profile = read_as_stream(bytes, 4096, {.data_path = path_});
    setrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, old_handler);
    EXPECT_EQ(profile.total(), 1);
    EXPECT_THAT(profile.info.warnings, Contains(HasSubstr("x.data was not written")));
    EXPECT_EQ(run_program({"ls", "-A", folder_.path()}).out, "");
}

TEST_F(KeptRecording, AChainTooLongForARecordKeepsItsLeafAndIsMarked) {
    const FileInTmp map{".map", "7000 100 LShop;::main\n7100 100 LCart;::total\n"};
    std::vector chain(8100, in_main);
    chain.front() = in_total;
    read_back(jvm_recording().sample({10, chain}), {.data_path = path_});
    const Profile profile = read_kept(path_);
    EXPECT_THAT(stacks_of(profile).begin()->first, testing::StartsWith("[truncated];Shop.main;"));
    EXPECT_THAT(stacks_of(profile).begin()->first, testing::EndsWith(";Shop.main;Cart.total"));
    EXPECT_EQ(profile.info.cut_stacks, 1);
}

TEST_F(KeptRecording, HasTheThreadsAndCodeThatWereTakenFromProc) {
    const Recording recording =
        Recording{}.sample({.time = 10, .user = {reinterpret_cast<uint64_t>(&read_kept)}, .pid = getpid()});
    PerfStream stream{{.data_path = path_, .is_live = true}};
    stream.add_running_process(getpid());
    stream.add_running_process(unused_pid());
    stream.feed(recording.pipe_layout());
    stream.finish();
    const Stacks answer{{"perf_data_tests;perf_java::test::(anonymous namespace)::read_kept", 1}};
    EXPECT_EQ(stacks_of(stream.take(), true), answer);
    EXPECT_EQ(stacks_of(read_kept(path_), true), answer);
}

TEST(SavedNames, EveryLineOfAHugeMethodHasAnAddressOfItsOwn) {
    SavedNames names;
    std::vector<uint64_t> addresses;
    addresses.reserve(1500);
    for (uint32_t line = 0; line < 1500; ++line) {
        addresses.push_back(names.address_of({.name = "Parser.parse", .line = line}));
    }
    const auto decoded = SavedNames::decode(*ElfFile::open(memory_file(names.encode("id.."))), "");
    for (uint32_t line = 0; line < addresses.size(); ++line) {
        ASSERT_EQ(decoded->find(addresses[line])->line, line);
    }
    EXPECT_EQ(decoded->find(addresses.back() + 1), nullptr);
    EXPECT_EQ(decoded->find(SavedNames::first_address), nullptr);
}

}  // namespace
}  // namespace perf_java::test
