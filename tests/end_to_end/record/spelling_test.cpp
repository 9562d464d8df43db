#include "os/fd.h"
#include "tests/end_to_end/record/recording.h"

namespace perf_java::test {

namespace {

std::string reported(const Words& arguments) {
    const Finished run = run_perf_java(arguments);
    EXPECT_TRUE(ended_well(run));
    return run.out;
}

TEST(Spelling, PartsOverloadsUnderMsigAndShowsThemByLine) {
    const Workload jvm{
        default_jdk(),
        {"-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Overloads::add", "Overloads"}};
    const TempFolder folder;
    const auto record = [&](const Words& flags) {
        Recording recording{record_command(
            Words{jvm.pid_text(), "-F", "499", "-o", folder / "x.pb.gz", "-o", folder / "x.data"} + flags)};
        ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 0.5)));
    };

    record({"--map-options", "msig,cleanclass"});
    EXPECT_THAT(reported({"report", folder / "x.pb.gz", "--view=hot"}),
                AllOf(HasSubstr("Overloads::add(I)V\n"), HasSubstr("Overloads::add(Ljava/lang/String;)V\n")));
    for (const Words& command : {Words{"report", "--format=folded"}, Words{"stackcollapse"}}) {
        EXPECT_THAT(reported(command + Words{folder / "x.data"}),
                    AllOf(HasSubstr("add(I)V "), HasSubstr("add(Ljava/lang/String:)V ")));
    }

    record({});
    for (const char* name : {"x.pb.gz", "x.data"}) {
        EXPECT_THAT(reported({"report", folder / name, "--view=hot"}),
                    AllOf(HasSubstr("Overloads.add\n"), Not(HasSubstr("add("))));
        EXPECT_THAT(
            reported({"report", folder / name, "--view=lines"}),
            AllOf(HasSubstr("Overloads.add(I)V\n"), HasSubstr("Overloads.add(Ljava/lang/String;)V\n")));
    }
}

TEST(Spelling, ShowsTheInlinedFramesThatAMapWould) {
    const Workload jvm{
        default_jdk(),
        {"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "-XX:CompileCommand=quiet",
         "-XX:CompileCommand=dontinline,Split::round", "Split", "280"}};
    const auto stacks_with = [&](const char* options) {
        return stacks_of_jvm(jvm.pid(), {"--map-options", options}, 0.3);
    };

    EXPECT_GT(stacks_with("cleanclass,unfoldall").count("Split::round;Split::heavy;Split::spin"), 0);
    EXPECT_GT(stacks_with("cleanclass,unfold").count("Split::round;Split::spin"), 0);
    EXPECT_GT(stacks_with("cleanclass,unfoldsimple").count("Split::runUntil;Split::spin"), 0);
    const Folded plain = stacks_with("cleanclass");
    EXPECT_GT(plain.count("Split::round"), 2 * plain.count("Split::spin"));
}

TEST(Spelling, NamesTheCallerOfAFunctionThatNeverReturns) {
    const Workload jvm{default_jdk(), {"Overloads", in_build_folder("tests/libno_return.so")}};
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "-o", folder / "x.folded", "-o", folder / "x.data"})};
    ASSERT_TRUE(ended_well(recording.end_after(jvm.pid(), 0.5)));

    for (const std::string& stacks :
         {read_file(folder / "x.folded"), reported({"stackcollapse", folder / "x.data"})}) {
        EXPECT_THAT(stacks, AllOf(HasSubstr("Overloads.serve;Java_Overloads_serve;event_loop"),
                                  Not(HasSubstr("never_called"))));
    }
}

}  // namespace

}  // namespace perf_java::test
