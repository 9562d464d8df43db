#include "record/recorder_group.h"

#include "tests/tracks/written_stacks.h"

namespace perf_java::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

/// Has one sample of a running thread, and fails at its first pump if it is told to.
class OneSample final : public Recorder {
public:
    OneSample(const std::string& event, bool fails) : profile_{empty_track(event)}, fails_{fails} {
        profile_.info.frequency_hz = 100;
        add_wait(profile_, "[truncated];Shop." + event, 1s, 10ms, 1, RunState::running);
    }

    bool pump() override {
        if (fails_) {
            throw Error{"It broke"};
        }
        std::this_thread::sleep_for(1ms);
        return true;
    }
    const Profile& profile() override { return profile_; }
    Profile snapshot() override { return profile_; }
    Profile take() override { return std::exchange(profile_, empty_track(profile_.info.event)); }
    Profile finish() override { return take(); }

private:
    Profile profile_;
    bool fails_;
};

class Group : public testing::Test {
protected:
    std::unique_ptr<RecorderGroup> start(const std::string& events) {
        return std::make_unique<RecorderGroup>(
            RecordPlan{listed_events({events})}, [&](const RecordOptions& options) {
                if (contains(refused_, options.event)) {
                    throw Error{"Not here"};
                }
                started_.push_back(options.event);
                return std::make_unique<OneSample>(options.event, options.event == failing_);
            });
    }
    static std::vector<std::string> events_of(Tracks tracks) {
        std::vector<std::string> events;
        for (const Profile& track : tracks) {
            events.push_back(track.info.event);
        }
        return events;
    }

    std::string refused_;
    std::string failing_;
    std::vector<std::string> started_;
};

TEST(ListedEvents, KeepPerfsOwnCommas) {
    EXPECT_THAT(listed_events({"lock, all", "cpu/event=1,umask=2/u,{a,b},lock"}),
                ElementsAre("lock", "cpu", "wall", "alloc", "cpu/event=1,umask=2/u", "{a,b}"));
}

TEST_F(Group, TakesCpuTimeFromWallTime) {
    const std::vector<Profile> tracks = start("lock,cpu,wall")->finish();
    EXPECT_THAT(started_, ElementsAre("wall", "lock"));
    ASSERT_THAT(events_of(tracks), ElementsAre("lock", "cpu", "wall"));
    EXPECT_THAT(tracks[1].values(0), ElementsAre(1, 10'000'000));
    EXPECT_EQ(tracks[1].info.cut_stacks, 1);
    EXPECT_EQ(tracks[0].samples()[0].thread, tracks[1].samples()[0].thread);
}

TEST_F(Group, NamesAnEventThatCannotStartAndGoesOn) {
    refused_ = "wall alloc";
    const std::vector<Profile> tracks = start("all")->finish();
    EXPECT_THAT(events_of(tracks), ElementsAre("cpu", "lock"));
    EXPECT_THAT(tracks[0].info.warnings,
                ElementsAre("wall is not recorded: Not here", "alloc is not recorded: Not here"));
    EXPECT_THROW(start("wall,alloc"), Error);
}

TEST_F(Group, KeepsTheSamplesOfAnEventThatFailsAndGivesThemOnce) {
    failing_ = "lock";
    const auto group = start("offcpu,lock");
    while (!group->early_end()) {
        ASSERT_TRUE(group->pump());
    }
    const std::vector<Profile> first = group->take();
    EXPECT_EQ(first[1].samples().size(), 1);
    EXPECT_THAT(first[0].info.warnings, Contains("lock: The recording is cut short: It broke"));
    const std::vector<Profile> last = group->finish();
    EXPECT_THAT(events_of(last), ElementsAre("offcpu", "lock"));
    EXPECT_EQ(last[1].samples().size(), 0);
}

}  // namespace
}  // namespace perf_java::test
