#include <set>

#include "formats/read_profiles.h"
#include "os/folder_entries.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/exports/mock_pyroscope.h"
#include "tests/support/needs.h"

namespace perf_java::test {
namespace {

/// `--all` runs among pids of its own, so that it reaches only the JVMs started here.
class RecordAll : public testing::Test {
protected:
    void SetUp() override {
        NEED_ROOT("A pid namespace needs root");
        sandbox_.emplace();
    }

    Words inside(const Words& command) const { return sandbox_->enter() + command; }
    Words java(const Words& arguments) const { return inside(copy_.java(default_jdk(), arguments)); }
    Words record_all(const Words& flags) const {
        return inside(Words{copy_ / "perf-java", "record", "--all"} + flags);
    }

    static pid_t child_of(const Background& wrapper) {
        return std::stoi(run_program({"pgrep", "-P", wrapper.pid_text()}).out);
    }

    /// nsenter passes on no signal, so this goes to its child.
    static int terminate(Background& wrapper) {
        kill(child_of(wrapper), SIGTERM);
        return wrapper.child().wait();
    }

    std::set<std::string> files_of(const std::string& prefix) const {
        std::set<std::string> names;
        for (const std::string& name : folder_entries(out_.path())) {
            if (name.starts_with(prefix)) {
                names.insert(name);
            }
        }
        return names;
    }

    const OpenCopy copy_;
    const TempFolder out_;
    std::optional<Sandbox> sandbox_;
};

TEST_F(RecordAll, SaysSoWhenThereIsNoJvm) {
    EXPECT_TRUE(refused(run_program(record_all({"-d", "0.1", "-o", out_ / "x.svg"})), "No JVM was recorded"));
    EXPECT_TRUE(
        refused(run_program(record_all({"--every", "5", "-o", out_ / "%t.svg"})), "Each JVM would", 2));
}

TEST_F(RecordAll, WritesEachJvmAndTheirSum) {
    Background first{java({"Waiting", "busy"})};
    Background second{java({"Restless"})};
    first.wait_for_output("ready");
    second.wait_for_output("ready");
    Background record{record_all({"-o", out_ / "%p.folded", "-o", out_ / "all.folded"})};
    for (const Background* jvm : {&first, &second}) {
        record.wait_for_output("Recording JVM " + sandbox_->pid_inside(jvm->pid()) + " ");
        let_run(innermost_process(jvm->pid()), 0.4);
    }
    ASSERT_EQ(terminate(record), 0) << record.output();

    const Folded one{read_file(out_ / (sandbox_->pid_inside(first.pid()) + ".folded"))};
    const Folded other{read_file(out_ / (sandbox_->pid_inside(second.pid()) + ".folded"))};
    EXPECT_GT(one.count("Waiting.main"), 0);
    EXPECT_EQ(one.count("Restless"), 0);
    EXPECT_GT(other.total(), 0);
    EXPECT_EQ(Folded{read_file(out_ / "all.folded")}.total(), one.total() + other.total());
}

class RecordAllWith : public RecordAll, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Sampler, RecordAllWith, testing::Values("bpf", "perf"),
                         [](const auto& info) { return info.param; });

TEST_P(RecordAllWith, TakesInLaterJvmsAndKeepsTheNewestFiles) {
    const MockServer server;
    MockPyroscope pyroscope;
    Background record{record_all({"--sampler", GetParam(), "--every", "1", "--keep", "2", "-o",
                                  out_ / "%p-%t.pb.gz", "--push", server.url(), "--label", "team=core"})};
    Background jvm{java({"Waiting", "busy"})};
    jvm.wait_for_output("ready");
    const std::string prefix = sandbox_->pid_inside(jvm.pid()) + "-";

    std::set<std::string> seen;
    while (seen.size() < 4) {
        const MockServer::Request request = server.take();
        EXPECT_THAT(request.head, AllOf(HasSubstr("POST /ingest?"), HasSubstr("team"), HasSubstr("Waiting")));
        EXPECT_EQ(pyroscope.answer(request), 200);
        seen.merge(files_of(prefix));
    }
    kill(innermost_process(jvm.pid()), SIGKILL);
    EXPECT_TRUE(eventually([&] { return perf_children(child_of(record)).empty(); }));
    EXPECT_TRUE(record.is_alive());
    terminate(record);

    const std::set<std::string> kept = files_of(prefix);
    ASSERT_EQ(kept.size(), 2);
    EXPECT_FALSE(kept.contains(*seen.begin()));
    EXPECT_THAT(run_perf_java({"report", out_ / *kept.begin(), "--view", "hot"}).out, HasSubstr("Waiting."));
}

TEST_F(RecordAll, PushesEachTrackOfJvmsThatAreAlikeUnderItsOwnType) {
    Background one{java({"Waiting", "busy"})};
    Background other{java({"Waiting", "busy"})};
    one.wait_for_output("ready");
    other.wait_for_output("ready");
    const MockServer server;
    MockPyroscope pyroscope;
    Background record{record_all({"-e", "cpu,offcpu", "-o", out_ / "all.pb.gz", "--push", server.url()})};
    for (const Background* jvm : {&one, &other}) {
        for (const char* event : {"cpu", "offcpu"}) {
            record.wait_for_output("Recording JVM " + sandbox_->pid_inside(jvm->pid()) +
                                   " (Waiting): " + event);
        }
        let_run(innermost_process(jvm->pid()), 0.4);
    }
    kill(child_of(record), SIGTERM);
    for (int profiles = 0; profiles < 4; ++profiles) {
        EXPECT_EQ(pyroscope.answer(server.take()), 200);
    }
    ASSERT_EQ(record.child().wait(), 0) << record.output();

    const std::vector<Profile> tracks = read_tracks({out_ / "all.pb.gz"}, {});
    ASSERT_EQ(tracks.size(), 2);
    EXPECT_EQ(pyroscope.totals["Waiting"]["process_cpu:cpu:nanoseconds:cpu:nanoseconds"], tracks[0].total(1));
    EXPECT_EQ(pyroscope.totals["Waiting"]["block:delay:nanoseconds:contentions:count"], tracks[1].total());
    EXPECT_EQ(pyroscope.totals["Waiting"].size(), 4);
    EXPECT_EQ(pyroscope.silent_losses, 0);
}

TEST(RecordEvery, LosesNoEventBetweenFiles) {
    const TempFolder folder;
    const Words counted{
        "perf",     "stat", "-e", "page-faults", "-x,",
        "--log-fd", "1",    "sh", "-c",          "i=0; while [ $((i += 1)) -lt 100 ]; do sleep 0.03; done"};
    const Finished run = run_program(
        record_command({"--every", "1", "-e", "page-faults", "--perf-flag=-c1", "--perf-flag=-m2M",
                        "--stacks", "fp", "--threads", "-o", folder / "%t.folded", "--"}) +
        counted);
    ASSERT_TRUE(ended_well(run));

    const std::vector<std::string> names = folder_entries(folder.path());
    std::string all;
    for (const std::string& name : names) {
        all += read_file(folder / name);
    }
    EXPECT_GE(names.size(), 2);
    EXPECT_EQ(Folded{all}.count_if([](const std::string& stack) { return !stack.starts_with("perf"); }),
              std::stod(run.out));
}

}  // namespace
}  // namespace perf_java::test
