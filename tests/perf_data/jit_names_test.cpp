#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jit/code_records.h"
#include "jit/journal.h"
#include "os/output_file.h"
#include "stacks/symbols/jit_files.h"
#include "tests/perf_data/reading.h"
#include "tests/support/needs.h"
#include "tests/support/places.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Profile named_by_map(std::string_view text, const PerfStreamOptions& options = {}) {
    const FileInTmp map{".map", text};
    return read_back(jvm_recording().sample({10, {in_total, in_main}}), options);
}

/// From 1 s on `Old.run` lies at `in_main`, and from 3 s on `New.run`.
std::string journal_of_reuse(JournalHeader header = {.begin = 1s}) {
    header.pid = unused_pid();
    std::string bytes = encode_journal_header(header);
    CodeEncoder encoder;
    for (const auto& [time, owner] : {std::pair{1s, "LOld;"}, {3s, "LNew;"}}) {
        const auto method = std::make_shared<const Method>(Method{owner, "run", "()V"});
        encoder.load(time, {.start = 0x7000, .size = 0x100, .methods = {method}}, bytes);
    }
    return bytes;
}

Recording samples_around_reuse(const TestEvent& event = {}) {
    return jvm_recording({event})
        .sample({2 * second, {in_main}})
        .sample({2 * second + 1, {in_main}})
        .sample({4 * second, {in_main}});
}

TEST(JitNames, OurMapAndTheJdksGiveTheSameNames) {
    const Stacks answer{{"com.shop.Shop.main;com.shop.Cart.total", 1}};
    EXPECT_EQ(stacks_of(named_by_map("7000 100 Lcom/shop/Shop;::main\n7100 100 Lcom/shop/Cart;::total\n")),
              answer);
    EXPECT_EQ(stacks_of(named_by_map(
                  "0x0000000000007100 0x0000000000000100 long com.shop.Cart.total(int, long[])\n"
                  "0x0000000000007000 0x0000000000000100 void com.shop.Shop.main(java.lang.String[])\n")),
              answer);
}

TEST(JitNames, AnInlineChainBecomesFrames) {
    const Profile profile = named_by_map("7000 100 LShop;::main\n7100 100 LCart;::total->LItem;::price\n");
    EXPECT_EQ(stacks_of(profile), (Stacks{{"Shop.main;Cart.total;Item.price", 1}}));
    EXPECT_EQ(profile.frames()[profile.stacks().back().frame].kind, FrameKind::inlined);
}

TEST(JitNames, AMapAsAnEditorSavesItReadsTheSame) {
    EXPECT_EQ(stacks_of(named_by_map("\xef\xbb\xbf"
                                     "7000 100 LShop;::main \r\n\r\nnot a line\r\n7100\t100  LCart;::total")),
              (Stacks{{"Shop.main;Cart.total", 1}}));
}

TEST(JitNames, AnAddressThatTheMapLacksIsCounted) {
    const Profile profile = named_by_map("7000 100 LShop;::main\n");
    EXPECT_EQ(stacks_of(profile), (Stacks{{"Shop.main;[unknown]", 1}}));
    EXPECT_EQ(profile.info.unnamed_frames, 1);
}

TEST(JitNames, WithoutAMapTheWarningSaysHowToMakeOne) {
    EXPECT_THAT(read_back(samples_around_reuse()).info.warnings,
                ElementsAre(HasSubstr("perf-java map " + std::to_string(unused_pid()))));
}

TEST(JitNames, ALinkOrAFifoInTheMapsPlaceIsNotOpened) {
    const TempFolder folder;
    write_file(folder / "secret", jit_map);
    const FileInTmp map{".map", ""};
    ASSERT_EQ(unlink(map.path.c_str()) + symlink((folder / "secret").c_str(), map.path.c_str()), 0);
    EXPECT_EQ(stacks_of(read_back(samples_around_reuse())), (Stacks{{"[unknown]", 3}}));
    ASSERT_EQ(unlink(map.path.c_str()) + mkfifo(map.path.c_str(), 0600), 0);
    EXPECT_EQ(stacks_of(read_back(samples_around_reuse())), (Stacks{{"[unknown]", 3}}));
}

TEST(JitNames, TheJournalNamesAReusedAddressByTheSamplesTime) {
    const FileInTmp map{".map", jit_map};
    const FileInTmp journal{".journal", journal_of_reuse()};
    const Profile profile = read_back(samples_around_reuse());
    EXPECT_EQ(stacks_of(profile), (Stacks{{"Old.run", 2}, {"New.run", 1}}));
    EXPECT_THAT(profile.info.warnings, IsEmpty());
}

TEST(JitNames, ARecordingOnAnotherClockFallsBackToTheMapAndWarns) {
    const FileInTmp map{".map", jit_map};
    const FileInTmp journal{".journal", journal_of_reuse()};
    const Profile profile = read_back(samples_around_reuse({.is_monotonic = false}));
    EXPECT_EQ(stacks_of(profile), (Stacks{{"Shop.main", 3}}));
    EXPECT_THAT(profile.info.warnings, ElementsAre(HasSubstr("another clock than its journal")));
}

TEST(JitNames, AfterTheJournalsEndTheMapTakesOverAndWarns) {
    const FileInTmp map{".map", jit_map};
    const FileInTmp journal{".journal",
                            journal_of_reuse({.begin = 1s, .end = 3500ms, .reason = JournalEnd::unfollowed})};
    const Profile profile = read_back(samples_around_reuse());
    EXPECT_EQ(stacks_of(profile), (Stacks{{"Old.run", 2}, {"Shop.main", 1}}));
    EXPECT_THAT(profile.info.warnings, ElementsAre(HasSubstr("does not cover the whole recording")));
}

TEST(JitNames, TheJournalOfAnEarlierOwnerOfThePidIsNotUsed) {
    const FileInTmp map{".map", jit_map};
    const FileInTmp journal{".journal", journal_of_reuse()};
    Recording recording = samples_around_reuse();
    recording.name(second + 1, unused_pid(), unused_pid(), "java", true);
    EXPECT_EQ(stacks_of(read_back(recording)), (Stacks{{"Shop.main", 3}}));
}

TEST(JitNames, AMapThatAnotherUserPlantedForALiveProcessIsNotUsed) {
    NEED_ROOT("Making another user's file needs root");
    const FileInTmp map{".map", jit_map, getpid()};
    EXPECT_EQ(JitFiles(getpid(), {}).map().symbols().size(), 3);
    ASSERT_EQ(chown(map.path.c_str(), 54321, 54321), 0);
    JitFiles files{getpid(), {}};
    EXPECT_EQ(files.map().symbols().size(), 0);
    EXPECT_THAT(files.warnings(), testing::Contains(HasSubstr("belongs to user 54321")));

    JitFiles of_an_earlier_owner{getpid(), {}};
    EXPECT_EQ(of_an_earlier_owner.timeline_at({}, true), nullptr);
    EXPECT_EQ(of_an_earlier_owner.map().symbols().size(), 3);
}

TEST(JitNames, AThreadThatTheJvmCouldNotNameIsSoonAskedForAgain) {
    const FileInTmp map{".map", jit_map};
    int questions = 0;
    auto source =
        std::make_shared<const JavaSource>(JavaSource{.thread_name = [&](const hotspot::NameQuestion&) {
            return ++questions == 1 ? std::nullopt : std::optional<std::string>{"checkout"};
        }});
    Recording recording = jvm_recording();
    for (uint64_t tenths = 10; tenths < 20; tenths++) {
        recording.sample({tenths * second / 10, {in_main}});
    }
    const Profile profile = read_back(recording, {.find_java_source = [&](pid_t) { return source; }});
    EXPECT_THAT(stacks_of(profile, true), ElementsAre(testing::Pair(testing::StartsWith("checkout;"), 9),
                                                      testing::Pair(testing::StartsWith("java;"), 1)));
}

TEST(JitNames, AMapIsReadOnlyUpToItsFirstHole) {
    const FileInTmp map{".map", jit_map};
    ASSERT_EQ(truncate(map.path.c_str(), off_t{1} << 40), 0);
    EXPECT_EQ(stacks_of(read_back(samples_around_reuse())), (Stacks{{"Shop.main", 3}}));
}

}  // namespace
}  // namespace perf_java::test
