// What we write, we read back.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/read_profiles.h"
#include "os/fd.h"
#include "profile/filter.h"
#include "tests/jfr/written_tracks.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;

std::vector<Profile> read_spelled(const std::string& path) {
    std::vector<Profile> tracks = read_tracks({path}, {.detail = Detail::times});
    spell(tracks.front(), {});
    return tracks;
}

/// A line for each track and for each sample, with all that a JFR file keeps of them, in no order.
Words kept_of(Tracks tracks) {
    Words lines;
    for (const Profile& track : tracks) {
        const ProfileInfo& info = track.info;
        std::string head = fmt::format("{} at {} Hz from {} for {} on {}:", info.event, info.frequency_hz,
                                       info.start_since_epoch.count(), info.duration.count(), info.jvm);
        for (const Metric& metric : track.metrics()) {
            head += fmt::format(" {} {} {}", metric.name, metric.unit, metric.decimals);
        }
        for (const Marker& marker : info.markers) {
            head += fmt::format(", {} {}+{}", marker.label, (marker.start - info.start).count(),
                                marker.length.count());
        }
        lines.push_back(head);
        for (size_t index = 0; index < track.samples().size(); ++index) {
            const Sample& sample = track.samples()[index];
            const Thread& thread = track.threads()[sample.thread];
            std::string line = fmt::format("{} {} {} {}+{} state {} age {} latency {} {}:", info.event,
                                           thread_label(track, sample.thread), thread_id_text(thread),
                                           (sample.time - info.start).count(), sample.length.count(),
                                           static_cast<int>(sample.state), sample.age.count(),
                                           sample.latency.count(), sample.is_slow_call);
            for (const FrameId id : track.frames_of(sample.stack)) {
                const Frame& frame = track.frames()[id];
                line += fmt::format(" {}/{}:{}@{}", name_with_descriptor(track, frame),
                                    static_cast<int>(frame.kind), frame.line, frame.bytecode_index);
            }
            for (const uint64_t value : track.values(index)) {
                line += fmt::format(" {}", value);
            }
            lines.push_back(line);
        }
    }
    std::ranges::sort(lines);
    return lines;
}

void expect_to_read_back(Tracks tracks) {
    const TempFolder folder;
    EXPECT_EQ(kept_of(read_spelled(written_as_jfr(tracks, folder))), kept_of(tracks));
}

TEST(WrittenJfr, ReadsBackEveryKindOfTrack) {
    expect_to_read_back(tracks_of_every_kind());
}

TEST(WrittenJfr, OfAnEarlierReleaseKeepsOpening) {
    EXPECT_EQ(kept_of(read_spelled(in_checkout("tests/jfr/samples/written-1.jfr"))),
              kept_of(tracks_of_every_kind()));
}

TEST(WrittenJfr, ReadsBackWithAnyMetricFirst) {
    for (const char* metric :
         {"cpu", "alloc_objects", "native_space", "contentions", "latency", "transferred"}) {
        expect_to_read_back(filtered_tracks(tracks_of_every_kind(), {.metric = metric}).value());
    }
}

TEST(WrittenJfr, ReadsBackWithoutItsClassesOrItsStart) {
    expect_to_read_back(
        filtered_tracks(tracks_of_every_kind(), {.fold = {"\\[\\]|Cart$|Exception|Lock"}}).value());
    std::vector<Profile> late = filtered_tracks(tracks_of_every_kind(), {.from = 900ms}).value();
    std::erase_if(late, [](const Profile& track) { return track.samples().empty(); });
    expect_to_read_back(late);
}

TEST(WrittenJfr, ReadsBackPlainCpuSamplesFromTheJdksTypeAlone) {
    TrackMaker make;
    make.begin("cpu");
    make.tracks.back().info.frequency_hz = 99;
    make.add({make.java(empty_stack, "Shop", "main"), make.thread(101, "main"), 51s}, {1, 10'101'010});
    expect_to_read_back(make.spelled());
    const TempFolder folder;
    EXPECT_THAT(read_file(written_as_jfr(make.spelled(), folder)),
                testing::Not(testing::HasSubstr("CpuTrack")));
}

TEST(WrittenJfr, ReadsBackWhatCameThroughPprof) {
    const TempFolder folder;
    write_tracks(tracks_of_every_kind(), output_for(folder / "x.pb.gz"));
    expect_to_read_back(read_spelled(folder / "x.pb.gz"));
}

TEST(WrittenJfr, GivesNoDescriptorToAMethodThatHadNone) {
    TrackMaker make;
    make.begin("cpu");
    make.add({make.java(empty_stack, "Shop", "main", ""), make.thread(101, "main"), 51s}, {1, 10});
    make.add({make.java(empty_stack, "Shop", "run"), make.thread(101, "main"), 52s}, {1, 20});
    expect_to_read_back(make.spelled());
}

TEST(WrittenJfr, KeepsTheThreadsOfSeveralJvmsApart) {
    TrackMaker make;
    make.begin("cpu");
    make.tracks.back().info.jvms = {{100, "Shop", "JDK 21.0.2"}, {200, "Bank", "JDK 17.0.9"}};
    const StackId run = make.java(empty_stack, "Work", "run");
    make.add({run, make.thread(101, "main", 100), 51s}, {1, 10});
    make.add({run, make.thread(201, "main", 200), 51s}, {2, 20});
    const TempFolder folder;
    const std::string path = written_as_jfr(make.spelled(), folder);
    EXPECT_EQ(run_perf_java({"report", path, "--threads", "--format", "folded"}).out,
              "main (Bank 200);Work.run 2\nmain (Shop 100);Work.run 1\n");
    EXPECT_THAT(read_spelled(path).front().info.jvms, testing::IsEmpty());
}

TEST(WrittenJfr, ReadsBackFoldedStacks) {
    const std::string folded =
        "[truncated] 1\n[truncated];a;[truncated] 2.25\ncom.shop.Cart.total_[j];Price.of_[i] 3\n"
        "main;Interpreter_[0];sys_write_[k] 0.125\n";
    const Finished written = run_perf_java({"report", "-", "--format", "jfr"}, folded);
    EXPECT_EQ(run_perf_java({"report", "-", "--format", "folded", "--annotate"}, written.out).out, folded);
}

}  // namespace
}  // namespace perf_java::test
