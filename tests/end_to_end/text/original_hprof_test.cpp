// Reads what JDK 8's own agent writes. Its files hold its licence, so they are made here and not kept.
#include "tests/support/needs.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;

class OriginalHprof : public testing::Test {
protected:
    void SetUp() override { NEED_JDK(8); }

    void run_with(const std::string& options) const {
        const std::string agent = "-agentlib:hprof=" + options + ",file=" + path_;
        ASSERT_EQ(run_program(java_command(find_jdk(8).value_or(Jdk{}), {agent, "OldProfiled"})).status, 0);
    }

    Finished report(const Words& flags) const {
        Finished finished = run_perf_java(Words{"report", path_} + flags);
        EXPECT_EQ(finished.status, 0) << finished.err;
        EXPECT_THAT(finished.err, AllOf(Not(HasSubstr("bad line")), Not(HasSubstr("cut short")),
                                        Not(HasSubstr("missing"))));
        return finished;
    }

private:
    TempFolder folder_;
    std::string path_ = folder_ / "java.hprof.txt";
};

TEST_F(OriginalHprof, GivesSamplesAndSitesBesideAHeapDump) {
    run_with("cpu=samples,heap=all,thread=y");
    EXPECT_THAT(
        report({"-e", "cpu", "--format=folded", "--threads"}).out,
        HasSubstr("main;[truncated];OldProfiled.spin;OldProfiled.spin;OldProfiled.spin;OldProfiled.spin "));
    EXPECT_THAT(report({"--view=sites"}).out,
                AllOf(ContainsRegex("1,024,000 +1,000 +1,024,000 +1,000 +1 +long\\[\\]"),
                      HasSubstr("Trace 1\n    OldProfiled.leaf(OldProfiled.java:6)\n    "
                                "OldProfiled.main(OldProfiled.java:23)\n\n")));
}

TEST_F(OriginalHprof, GivesEveryCallInTheOldLayout) {
    run_with("cpu=old");
    EXPECT_THAT(report({"--view=calls", "--method=OldProfiled"}).out,
                AllOf(ContainsRegex("\n1,000 [^\n]* OldProfiled.leaf\n"),
                      ContainsRegex("\n +9 [^\n]* OldProfiled.spin\n"),
                      HasSubstr("100.0%  1,000  OldProfiled.main")));
}

// The six innermost calls have one trace. The other three take no time of their own, and so may be missing.
constexpr const char* cut_spins =
    "[truncated];OldProfiled.spin;OldProfiled.spin;OldProfiled.spin;OldProfiled.spin ";

TEST_F(OriginalHprof, GivesTheCallsThatTookTimeAndSaysSo) {
    run_with("cpu=times,cutoff=0");
    const Finished finished = report({"--format=folded"});
    EXPECT_THAT(finished.out, HasSubstr(std::string{cut_spins} + "6\n"));
    EXPECT_THAT(finished.err, HasSubstr("counts may be too low"));
}

TEST_F(OriginalHprof, DoesNotTakeTimesForSamples) {
    run_with("cpu=samples,cpu=times");
    const Finished finished = report({"--format=folded", "-e", "calls"});
    EXPECT_THAT(finished.out, HasSubstr(cut_spins));
    EXPECT_THAT(finished.err, HasSubstr("both cpu=samples and cpu=times"));
}

}  // namespace
}  // namespace perf_java::test
