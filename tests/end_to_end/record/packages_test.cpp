#include <filesystem>

#include "tests/end_to_end/record/recording.h"
#include "tests/support/needs.h"

namespace perf_java::test {
namespace {

/// The .deb's library is to be found with no setting. So its files are laid over /usr, in a mount namespace.
void expect_working_hprof(const TempFolder& folder, bool is_under_usr) {
    const Words wrapper = is_under_usr
                              ? unshared({"--mount"}, "mount -t overlay -o lowerdir=tree:/usr overlay /usr")
                              : Words{"env", "LD_LIBRARY_PATH=" + folder / "tree/lib"};
    const Finished run = run_program(
        wrapper + java_command(default_jdk(), {"-agentlib:hprof=cpu=samples", "Profiled", "spin"}), "",
        {.environment = {"LD_LIBRARY_PATH"}, .folder = folder.path()});
    ASSERT_TRUE(ended_well(run));
    EXPECT_THAT(read_file(folder / "java.hprof.txt"), HasSubstr(" Profiled.burn\n"));
}

/// Makes one kind of package and unpacks it. `unpack` is shell code that gives the prefix the name "tree".
void expect_working_package(const std::string& generator, const std::string& unpack) {
    NEED_ROOT("A pid namespace for jmaps needs root");
    const TempFolder folder;
    // The machine that runs a cross-built test has no build tools, so ./dev has made the packages.
    const std::string make = is_cross_built()
                                 ? R"(ln -s "$2/packages" packages; )"
                                 : R"(cpack -G "$1" -B packages --config "$2/CPackConfig.cmake"; )";
    const Finished made = run_program(
        {"sh", "-ec",
         make + unpack + "; mkdir path; ln -s /usr/bin/* path; rm path/j*; tree/bin/create-links-in path",
         "sh", generator, in_build_folder("")},
        "", {.folder = folder.path()});
    ASSERT_TRUE(ended_well(made));
    EXPECT_TRUE(has_file(folder / "tree/share/man/man1/perf-java.1") ||
                has_file(folder / "tree/share/man/man1/perf-java.1.gz"));
    EXPECT_TRUE(has_file(folder / "tree/share/bash-completion/completions/perf-java"));
    EXPECT_TRUE(has_file(folder / "tree/share/doc/perf-java/examples/perf-java.service"));

    const OpenCopy workloads;
    const Sandbox sandbox;
    Background jvm{sandbox.enter() + workloads.java(default_jdk(), {"Waiting", "busy"})};
    jvm.wait_for_output("ready");
    const std::string pid = sandbox.pid_inside(jvm.pid());
    const Words user =
        sandbox.enter() +
        Words{"env", "-i", "-C", folder.path(), "PATH=" + folder / "path", "PERF_RECORD_SECONDS=250"};

    EXPECT_THAT(run_program(user + Words{"perf-java", "--version"}).out,
                testing::MatchesRegex("perf-java [0-9]+\\.[0-9]+\\.[0-9]+ \\(.+\\)\n"));
    EXPECT_THAT(run_program(user + Words{"jmaps", "--timeout=90"}).out,
                HasSubstr(pid + " Waiting: /tmp/perf-"));
    const pid_t outer_pid = innermost_process(jvm.pid());
    const std::vector<std::pair<Words, std::string>> recorders{
        {{"perf-java-flames", pid}, "flamegraph-" + pid + ".svg"},
        {{"perf-java", "record", pid, "--agent", "-o", "x.svg"}, "x.svg"}};
    for (const auto& [command, output] : recorders) {
        // nsenter's own process would die of the Ctrl-C.
        Recording recording{Words{"env", "--ignore-signal=INT"} + user +
                            Words{"env", "--default-signal=INT"} + command};
        EXPECT_TRUE(ended_well(recording.end_after(outer_pid, 0.5)));
        EXPECT_THAT(read_file(folder / output), HasSubstr("Waiting.main"));
    }
    expect_working_hprof(folder, generator == "DEB");
    EXPECT_EQ(read_file(folder / "tree/share/doc/perf-java/licences.txt"), run_perf_java({"licences"}).out);
    EXPECT_THAT(
        run_program(user + Words{"perf-java", "doctor"}).out,
        HasSubstr("The agent is " + std::filesystem::canonical(folder / "tree/lib/libperfmap.so").string()));
    EXPECT_THAT(run_program({"readelf", "-S", folder / "tree/bin/perf-java"}).out, Not(HasSubstr(".symtab")));
    EXPECT_THAT(run_program({"readelf", "-S", folder / "tree/lib/libperfmap.so"}).out, HasSubstr(".symtab"));
    if (generator == "TGZ") {
        EXPECT_TRUE(ended_well(run_program({"sh", "-ec",
                                            "for file in packages/*.tar.gz; do test -x ${file%.tar.gz}; cmp "
                                            "${file%.tar.gz} tree/bin/perf-java; done"},
                                           "", {.folder = folder.path()})));
    }
}

TEST(Packages, TheTarballWorksFromAnyFolderWithoutAJdk) {
    expect_working_package("TGZ", "mkdir tree; tar -xf packages/*.tar.gz -C tree --strip-components=1");
}

TEST(Packages, TheDebWorksFromAnyFolderWithoutAJdk) {
    expect_working_package("DEB", "dpkg-deb -x packages/*.deb root; mv root/usr tree");
}

}  // namespace
}  // namespace perf_java::test
