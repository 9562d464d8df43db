#include <map>

#include "attach/find/jvm.h"
#include "jit/map_lines.h"
#include "os/clock.h"
#include "os/folder_entries.h"
#include "tests/end_to_end/agent/subject.h"
#include "tests/support/needs.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;

const PlacedCode* code_of(const Journal& journal, const std::string& name) {
    for (const auto& [start, placed] : journal.timeline.current()) {
        if (map_name_at(placed.code, start, {}) == name) {
            return &placed;
        }
    }
    return nullptr;
}

bool comes_to_have(const std::string& path, const std::string& text) {
    return eventually([&] { return contains(try_read_file(path).value_or(""), text); });
}

JournalHeader header_at(const std::string& path) {
    return decode_journal_header(try_read_file(path).value_or("")).value_or(JournalHeader{});
}

const std::string odd_method = "LEvents$Odd;::applyAsLong";

EVERY_JDK_SUITE(Following);

TEST_P(Following, KeepsTheMapAndTheJournalFreshUntilItIsEnded) {
    Subject jvm{jdk()};
    EXPECT_THAT(jvm.map({"--follow"}), Not(HasSubstr(odd_method)));
    const auto before = monotonic_now();
    jvm.run("compile");
    EXPECT_TRUE(comes_to_have(jvm.map_path(), odd_method));
    EXPECT_THAT(jvm.listed_map("cleanclass"), HasSubstr(" Events$Odd::applyAsLong\n"));
    jvm.map({"--unfollow"});
    EXPECT_TRUE(jvm.agent_goes_idle());

    const Journal journal = journal_at(jvm.journal_path());
    const JournalHeader& header = journal.files.at(0);
    EXPECT_EQ(header.pid, jvm.pid());
    EXPECT_EQ(header.start_ticks, find_jvm(jvm.pid_text()).start_ticks);
    EXPECT_EQ(header.boot_id + '\n', read_file("/proc/sys/kernel/random/boot_id"));
    EXPECT_EQ(header.reason, JournalEnd::unfollowed);
    EXPECT_FALSE(journal.covers(monotonic_now()));
    const PlacedCode* odd = code_of(journal, odd_method);
    ASSERT_NE(odd, nullptr);
    EXPECT_TRUE(before < odd->loaded && odd->loaded < header.end);
    EXPECT_EQ(odd->code.methods.size(), 4);
    EXPECT_EQ(odd->code.methods[0]->source_file, "Events.java");
    EXPECT_THAT(odd->code.frames, testing::Contains(InlineFrame{{0, odd->code.methods[0]->first_line}}));
}

TEST_P(Following, FromTheStartLeavesAMapAtTheExitAndPrintsNothing) {
    const TempFolder folder;
    Subject jvm{jdk(),
                {"Events"},
                {"env", "JAVA_TOOL_OPTIONS='" + agent_flag("cleanclass,dir=" + folder.path()) + "'"}};
    jvm.type("compile\nexit\n");
    EXPECT_EQ(jvm.child().wait(), 7);
    EXPECT_EQ(jvm.output().substr(jvm.output().find('\n')), "\nready\ncompile done\n");
    const std::string map_name = "perf-" + jvm.pid_text() + ".map";
    EXPECT_THAT(folder_entries(folder.path()),
                testing::UnorderedElementsAre(map_name, journal_name(jvm.pid())));
    EXPECT_THAT(read_file(folder / map_name), HasSubstr(" Events$Odd::applyAsLong\n"));
    EXPECT_EQ(header_at(folder / journal_name(jvm.pid())).reason, JournalEnd::jvm_exited);
    EXPECT_FALSE(try_read_file(jvm.map_path()));
}

TEST_P(Following, GivesAStockRecordingTheNamesOfItsTime) {
    const TempFolder folder;
    const std::string pid{trim(output_of(
        Words{"perf", "record", "-q", "-g", "--user-callchains", "-F", "499", "-k", "CLOCK_MONOTONIC",
              "--no-buildid", "--no-bpf-event", "-o", folder / "perf.data", "sh", "-c",
              "echo $$; exec \"$@\" >/dev/null", "sh"} +
        java_command(jdk(), checked_jvm_flags + Words{"-XX:+UseSerialGC", agent_flag(), "Churn", "3"})))};
    const Finished report = run_perf_java({"report", folder / "perf.data", "--threads", "--format=folded"});
    output_of({"rm", "/tmp/perf-" + pid + ".map", "/tmp/perf-" + pid + ".journal"});
    EXPECT_THAT(report.err, Not(HasSubstr("stale")));

    const Folded stacks{report.out};
    const double own = stacks.count_if([](const std::string& stack) {
        return stack.starts_with("Gen") && contains(stack, "Churn$" + stack.substr(0, 7));
    });
    EXPECT_GT(own, 0) << report.err;
    EXPECT_GE(own, 0.98 * stacks.count("Churn$Gen"));
}

// Without the agent's guard, this crashes JDK 17, 21 and 25.
TEST_P(Following, LetsAClassDieWhileItsCodeWaitsToBeAnnounced) {
    const TempFolder folder;
    const Words flags{"-XX:+UseSerialGC",
                      "-Xmx32m",
                      "-Xbatch",
                      "-XX:TieredStopAtLevel=1",
                      "-XX:CompileCommand=quiet",
                      "-XX:CompileCommand=compileonly,*::applyAsLong",
                      agent_flag("dir=" + folder.path()),
                      "ShortLived"};
    const std::string preload = "LD_PRELOAD=" + in_build_folder("tests/libslow_service_thread.so");
    EXPECT_EQ(output_of(java_command(jdk(), flags), {.environment = {preload}, .folder = folder.path()}),
              "done\n");
}

TEST(FollowingFromTheStart, PrintsOneLineForABadOptionAndTheJvmRunsOn) {
    for (const auto& [options, said] : {std::pair{"msig,unfodl,more", "'unfodl'"},
                                        {"journal_kb=", "'journal_kb='"},
                                        {"dir=/nowhere", "/nowhere/perf-"}}) {
        Subject jvm{default_jdk(), {agent_flag(options), "Events"}};
        jvm.run("gc");
        const std::string output = jvm.output();
        EXPECT_THAT(split(output, "\n"), testing::ElementsAre(HasSubstr(said), "ready", "gc done"));
    }
}

TEST(FollowedFiles, StayReadableAfterAKillAndComeBackWhenRemoved) {
    Subject jvm{default_jdk(), {agent_flag(), "Events"}};
    jvm.run("compile");
    ASSERT_TRUE(comes_to_have(jvm.map_path(), odd_method));
    output_of({"rm", jvm.map_path(), jvm.journal_path()});
    EXPECT_TRUE(comes_to_have(jvm.map_path(), odd_method));
    EXPECT_TRUE(comes_to_have(jvm.journal_path(), "applyAsLong"));
    const auto alive = monotonic_now();
    EXPECT_TRUE(eventually([&] { return header_at(jvm.journal_path()).end > alive; }));
    jvm.child().signal(SIGKILL);
    jvm.child().wait();

    const Journal journal = journal_at(jvm.journal_path());
    EXPECT_EQ(journal.files.at(0).reason, JournalEnd::open);
    EXPECT_NE(code_of(journal, odd_method), nullptr);
    EXPECT_TRUE(journal.covers(alive));
    EXPECT_FALSE(journal.covers(monotonic_now() + 6s));
}

TEST(FollowedFiles, AreBoundedWhileCodeComesAndGoes) {
    const TempFolder folder;
    const Subject jvm{default_jdk(),
                      {"-XX:+UseSerialGC", agent_flag("journal_kb=1,dir=" + folder.path()), "Restless"}};
    const std::string older_path = folder / older_journal_name(jvm.pid());
    ASSERT_TRUE(eventually([&] { return header_at(older_path).reason == JournalEnd::continued; }));
    const JournalHeader first = header_at(older_path);
    ASSERT_TRUE(eventually([&] { return header_at(older_path).begin >= first.end; }));
    jvm.map({"--unfollow"});

    EXPECT_EQ(folder_entries(folder.path()).size(), 3);
    Journal journal = journal_at(older_path);
    EXPECT_EQ(journal.read(read_file(folder / journal_name(jvm.pid()))), JournalStatus::whole);
    EXPECT_EQ(journal.files.at(0).end, journal.files.at(1).begin);
    EXPECT_FALSE(journal.covers(first.begin));
    EXPECT_EQ(journal.timeline.map_text({}), read_file(folder / "perf-" + jvm.pid_text() + ".map"));
}

TEST(FollowedFiles, OfAKilledJvmDoNotNameTheNextOwnerOfItsPid) {
    Subject jvm{default_jdk(), inlined_program};
    jvm.map({"--follow"});
    jvm.map({"--unfollow"});
    // The same addresses under other names, as an earlier JVM would have left them.
    JournalHeader header = header_at(jvm.journal_path());
    header = {header.pid, header.start_ticks - 1, header.boot_id, 1ns, header.begin - 6s, JournalEnd::open};
    const std::string records =
        output_of({"sed", "s/Inlined/Earlier/g", jvm.journal_path()}).substr(JournalHeader::size);
    write_all(open_file(jvm.journal_path(), O_WRONLY).get(), encode_journal_header(header) + records,
              "a journal");

    const TempFolder folder;
    record_with_perf(jvm.pid(), folder / "perf.data", [&] {
        jvm.type("\n");
        jvm.wait_for_output("worked");
    });
    for (const bool has_exited : {false, true}) {
        if (has_exited) {
            jvm.child().signal(SIGKILL);
            jvm.child().wait();
        }
        EXPECT_THAT(run_perf_java({"report", folder / "perf.data", "--format=folded"}).out,
                    testing::AllOf(HasSubstr("com.ex.Inlined.left"), Not(HasSubstr("Earlier"))));
    }
}

TEST(FollowedFiles, OnAFullDiskSayWhatIsMissingAndGoOnWhenThereIsRoom) {
    NEED_ROOT("A small /tmp needs root");
    const OpenCopy copy;
    Subject jvm{default_jdk(),
                {"-cp", copy.path(), "-XX:+UseSerialGC", "-agentpath:" + copy / "libperfmap.so", "Restless"},
                {"unshare", "--mount", "sh", "-ec", own_tmp("size=16m") + "exec \"$@\"", "sh"}};
    const std::string root = "/proc/" + jvm.pid_text() + "/root";
    // A map that is replaced frees some room each time.
    ASSERT_TRUE(eventually([&] {
        run_program({"sh", "-c", "cat /dev/zero >>\"$0\"", root + "/tmp/ballast"});
        return header_at(root + jvm.journal_path()).reason == JournalEnd::write_failed;
    }));
    record_with_perf(jvm.pid(), copy / "perf.data", [&] {
        jvm.type("still working\n");
        jvm.wait_for_output("still working");
    });
    EXPECT_THAT(run_perf_java({"report", copy / "perf.data"}).err, HasSubstr("journal does not cover"));
    lines_of_map(read_file(root + jvm.map_path()));

    output_of({"rm", root + "/tmp/ballast"});
    EXPECT_TRUE(eventually([&] { return journal_at(root + jvm.journal_path()).covers(monotonic_now()); }));
    EXPECT_EQ(jvm.output(), "ready\nstill working\n");
}

TEST(FollowedFiles, AreWrittenByOneOfTwoVersions) {
    const TempFolder folder;
    const std::string other = other_version_of_agent(folder);
    const Subject jvm{default_jdk(), {agent_flag(), "Events"}};
    EXPECT_EQ(jvm.load("follow", other), 6);
    EXPECT_EQ(jvm.load("msig", other), 0);
    EXPECT_EQ(jvm.load("unfollow"), 0);
    EXPECT_EQ(jvm.load("follow", other), 0);
    EXPECT_EQ(jvm.load("follow"), 6);
}

JDK_SUITE(Jitdump, 8, 25);

TEST_P(Jitdump, LetsPerfAnnotateShowInstructionsWithTheirLines) {
    const TempFolder folder;
    const std::string options = "jitdump,cleanclass,dir=" + folder.path();
    const bool attaches = GetParam() > 8;
    Subject jvm{jdk(), (attaches ? Words{"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"}
                                 : Words{agent_flag(options)}) +
                           Words{"-XX:TieredStopAtLevel=1"} + inlined_program};
    if (attaches) {
        jvm.map({"--options", options});
    }
    record_with_perf(jvm.pid(), folder / "perf.data", [&] {
        jvm.type("\n");
        jvm.wait_for_output("worked");
    });
    jvm.map({"--unfollow"});
    unlink(jvm.map_path().c_str());

    const ChildOptions there{.environment = {"HOME=" + folder.path()}, .folder = folder.path()};
    output_of({"perf", "inject", "--jit", "-i", "perf.data", "-o", "jitted.data"}, there);
    const std::string listing = output_of(
        {"perf", "annotate", "--stdio", "--print-line", "-i", "jitted.data", "com/ex/Inlined::left"}, there);
    EXPECT_THAT(listing, testing::ContainsRegex("(imul|mul|madd) "));
    EXPECT_THAT(listing, testing::ContainsRegex("// Inlined.java:(49|50)"));

    // Each constant's store lies under its own line. C2 would give it the next.
    const std::string code =
        output_of({"sh", "-c", "objdump -dl $(grep -l Inlined::root jitted-*.so)"}, there);
    for (const auto& [constant, line] :
         {std::pair{"1a1a", "16"}, {"2b2b", "21"}, {"3c3c", "26"}, {"4d4d", "31"}}) {
        const size_t label = code.rfind("com/ex/Inlined.java:", code.find(std::string{"0x"} + constant));
        ASSERT_NE(label, std::string::npos) << code;
        EXPECT_EQ(code.substr(code.find(':', label) + 1, 2), line) << code;
    }
}

}  // namespace
}  // namespace perf_java::test
