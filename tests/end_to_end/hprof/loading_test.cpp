#include <filesystem>

#include "os/folder_entries.h"
#include "os/text.h"
#include "tests/end_to_end/hprof/profiled.h"

namespace perf_java::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

JDK_SUITE(HprofForHadoop, 11, 17, 21, 25, 26, 27);

/// An installation that any user can reach, with the program's classes.
class OpenInstallation : public TempFolder {
public:
    OpenInstallation() {
        const Finished copied =
            run_program({"sh", "-ec",
                         R"(mkdir bin lib; cp "$1/perf-java" bin; cp "$1/libhprof.so" "$1/libperfmap.so" lib
                                                cp "$2"/Profiled*.class .; chmod -R a+rX .)",
                         "sh", built(""), workload_classes()},
                        "", {.folder = path()});
        EXPECT_EQ(copied.status, 0) << copied.err;
    }
};

TEST_P(HprofForHadoop, ItsDefaultOptionsWorkForAnOrdinaryUserWithNothingOnStdout) {
    const OpenInstallation place;
    const Finished run =
        run_program((geteuid() == 0 ? as_user(54391, 54391) : Words{}) +
                        Words{"env", "LD_LIBRARY_PATH=" + place / "lib", jdk().tool("java"),
                              "-agentlib:hprof=cpu=samples,heap=sites,force=n,thread=y,verbose=n,file=" +
                                  place / "profile.out",
                              "-XX:-UsePerfData", "-Dquiet=true", "Profiled", "spin"},
                    "", {.folder = place.path()});
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(run.out, "");
    EXPECT_EQ(run.err, "");
    const std::string profile = read_file(place / "profile.out");
    EXPECT_THAT(profile, StartsWith("JAVA PROFILE 1.0.1, created "));
    EXPECT_THAT(profile, testing::ContainsRegex("\nSITES BEGIN .*% .*\nSITES END\nCPU SAMPLES BEGIN"));
    EXPECT_GT(sections_titled(profile, "CPU SAMPLES").at(0).count_with("(thread=200001)\n\tProfiled.burn("),
              15);
}

class HprofLoading : public testing::Test {
protected:
    Finished run_with(const std::string& options, const Words& flags = {},
                      const Words& variables = {}) const {
        return run_program(profiled_command(default_jdk(), options, flags + Words{"Profiled"}), "",
                           {.environment = variables, .folder = folder.path()});
    }

    const TempFolder folder;
};

TEST_F(HprofLoading, HelpGoesToStdoutAndMakesNoFile) {
    const Finished run = run_with("help");
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.out, HasSubstr("cpu=samples|times|old"));
    EXPECT_THAT(folder_entries(folder.path()), testing::IsEmpty());
}

TEST_F(HprofLoading, WhatCannotWorkKeepsTheJvmFromStarting) {
    const auto expect_refusal = [](const Finished& run, int status, const std::string& cause) {
        EXPECT_EQ(run.status, status);
        EXPECT_EQ(run.out, "");
        EXPECT_THAT(run.err, StartsWith("HPROF ERROR: " + cause));
        EXPECT_EQ(count_lines(run.err), 1);
    };
    expect_refusal(run_with("foo=1"), 1, "hprof option error: Unknown option: foo (foo=1)");
    expect_refusal(run_with("cpu=y,file=no/folder"), 1, "Cannot create no/folder: No such file");
    expect_refusal(run_with("cpu=y", {"-Xrunhprof:cpu=y"}), 9, "The JVM was told to load hprof twice");

    std::filesystem::copy_file(built("libhprof.so"), folder / "libhprof.so");
    expect_refusal(
        run_program(java_command(default_jdk(), {"-agentpath:" + folder / "libhprof.so", "Profiled"})), 1,
        "There is no perf-java in ");
}

TEST_F(HprofLoading, TakesXrunAndItsOptionsFromTheEnvironment) {
    // A link to the library leads to its perf-java.
    std::filesystem::create_symlink(built("libhprof.so"), folder / "libhprof.so");
    const Finished run = run_program(java_command(default_jdk(), {"Profiled"}), "",
                                     {.environment = {"JAVA_TOOL_OPTIONS=-Xrunhprof", "LD_LIBRARY_PATH=.",
                                                      "_JAVA_HPROF_OPTIONS=monitor=y,file=/dev/stdout"},
                                      .folder = folder.path()});
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, testing::AllOf(StartsWith("JAVA PROFILE"), testing::EndsWith("MONITOR TIME END\n")));
}

TEST_F(HprofLoading, SharesAFileWithTheProgramsOutput) {
    const Finished run =
        run_program(Words{"sh", "-c", R"("$@" >out)", "sh"} +
                        profiled_command(default_jdk(), "monitor=y,file=/dev/stdout", {"Profiled", "calls"}),
                    "", {.folder = folder.path()});
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(read_file(folder / "out"),
                testing::AllOf(StartsWith("JAVA PROFILE"), testing::HasSubstr("done calls\n")));
}

TEST_F(HprofLoading, DumpsWhenTheProgramDiesOfALeak) {
    const Finished run = run_program(
        profiled_command(default_jdk(), "heap=sites", {"-Xmx16m", "-XX:+UseG1GC", "Profiled", "leak"}), "",
        {.folder = folder.path()});
    EXPECT_EQ(run.status, 1) << run.err;
    EXPECT_THAT(read_file(folder / "java.hprof.txt"), testing::ContainsRegex("name\n +1 [^\n]* byte..\n"));
}

TEST_F(HprofLoading, ReplacesAFileOnlyWithForceAndFollowsNoLink) {
    write_all(open_file(folder / "precious", O_WRONLY | O_CREAT).get(), "kept", "a file");
    std::filesystem::create_symlink("precious", folder / "java.hprof.txt");

    EXPECT_EQ(run_with("monitor=y,force=n").status, 0);
    EXPECT_THAT(folder_entries(folder.path()),
                testing::Contains(testing::MatchesRegex("java.hprof.[0-9]+.txt")));
    EXPECT_EQ(read_file(folder / "java.hprof.txt"), "kept");

    EXPECT_EQ(run_with("monitor=y").status, 0);
    EXPECT_THAT(read_file(folder / "java.hprof.txt"), StartsWith("JAVA PROFILE"));
    EXPECT_EQ(read_file(folder / "precious"), "kept");
}

TEST(HprofLibrary, NeedsOnlyAnOldLibcAndOpensUnderMusl) {
    const std::string headers = run_program({"objdump", "-p", built("libhprof.so")}).out;
    EXPECT_EQ(occurrences(headers, "NEEDED"), 1);
    EXPECT_THAT(headers, HasSubstr("GLIBC_2."));
    EXPECT_THAT(headers, testing::Not(testing::ContainsRegex("GLIBC_2\\.(1[89]|[2-9][0-9])")));

    const TempFolder folder;
    const Finished compiled = run_program({"musl-gcc", "-x", "c", "-o", folder / "open", "-"}, R"(
        #include <dlfcn.h>
        #include <stdio.h>
        int main(int count, char** words) { return puts(dlopen(words[1], RTLD_NOW) ? "open" : dlerror()) < 0; })");
    ASSERT_EQ(compiled.status, 0) << compiled.err;
    EXPECT_EQ(run_program({folder / "open", built("libhprof.so")}).out, "open\n");
}

}  // namespace
}  // namespace perf_java::test
