// The program alone, under another name, in roots that have nothing else of ours.
#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <filesystem>

#include "os/folder_entries.h"
#include "os/output_file.h"
#include "tests/end_to_end/record/recording.h"
#include "tests/support/needs.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;

const Words lodger_command{"/java/bin/java",
                           "-cp",
                           "/classes",
                           "-Xbatch",
                           "-XX:+UseSerialGC",
                           "-Xmx64m",
                           "-XX:CompileCommand=quiet",
                           "-XX:CompileCommand=dontinline,Lodger::work",
                           "Lodger"};

/// A root of roots/make-root with its own pids, and the program as /mine/profiler. /mine is the user's.
class SingleFileRoot : public testing::Test {
protected:
    void SetUp() override {
        NEED_ROOT("A root of its own needs root");
        NEED_FETCHED("old-glibc", has_file(fetched("old-glibc/lib/jvm/bin/java")));
        sandbox_.emplace();
    }

    /// `more` is shell code that runs in the root's folder.
    void make(const std::string& kind, const std::string& more = "") {
        is_old_ = kind == "old_glibc";
        const std::string script = R"("$0" "$1" /tmp/root "$2"; cd /tmp/root; mkdir classes mine
            cp "$3"/Lodger*.class classes; cp "$4" mine/profiler; chown -R 54321 mine; )";
        ASSERT_TRUE(ended_well(run_program(
            sandbox_->enter() + Words{"sh", "-ec", "umask 022; " + script + more,
                                      in_checkout("tests/end_to_end/record/roots/make-root"), kind,
                                      fetched("old-glibc"), workload_classes(), built("perf-java")})));
    }

    /// The old root also has an old container's seccomp profile, which refuses every call since Linux 5.1.
    Words as_root() const {
        return sandbox_->enter() + (is_old_ ? without_calls_from(424) : Words{}) +
               Words{"env",       "-i", "--default-signal=INT", "/usr/bin/unshare", "--root=/tmp/root",
                     "--wd=/mine"};
    }
    Words as_lodger() const { return as_root() + Words{"--setuid=54321", "--setgid=54321"}; }

    static Finished profiler(const Words& user, const Words& arguments) {
        const Finished run = run_program(user + Words{"/mine/profiler"} + arguments);
        EXPECT_TRUE(ended_well(run));
        return run;
    }

    /// Records until the JVM has run for a while, and gives what the command printed.
    std::string record(const Words& user, const Words& flags) const {
        // nsenter's own process would die of the Ctrl-C.
        Recording recording{Words{"env", "--ignore-signal=INT"} + user +
                            Words{"/mine/profiler", "record", pid} + flags};
        const Finished run = recording.end_after(innermost_process(jvm->pid()), 0.3);
        EXPECT_TRUE(ended_well(run));
        return run.out;
    }

    void start_jvm() {
        jvm.emplace(as_lodger() + lodger_command);
        jvm->wait_for_output("ready");
        pid = sandbox_->pid_inside(jvm->pid());
    }

    std::string inside(const std::string& path) const { return sandbox_->path_of("/tmp/root" + path); }

    static void expect_lodgers_work(const std::string& folded) {
        const Folded stacks{folded};
        EXPECT_GT(stacks.count("Lodger.main;Lodger.batch;Lodger.work"), 0.5 * stacks.count("Lodger.main"))
            << folded;
    }

private:
    std::optional<Sandbox> sandbox_;
    bool is_old_ = false;

protected:
    std::optional<Background> jvm;
    std::string pid;
};

class SingleFile : public SingleFileRoot, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(In, SingleFile, testing::Values("old_glibc", "musl", "jre_alone"),
                         [](const auto& info) { return info.param; });

TEST_P(SingleFile, DoesEveryJobForRootAndForTheJvmsUser) {
    ASSERT_NO_FATAL_FAILURE(make(GetParam()));
    start_jvm();
    const std::string maps = read_file(fmt::format("/proc/{}/maps", innermost_process(jvm->pid())));
    EXPECT_EQ(contains(maps, "/libc-2.17.so"), GetParam() == "old_glibc");
    EXPECT_EQ(contains(maps, "/libc"), GetParam() != "musl");
    EXPECT_THAT(profiler(as_root(), {"list"}).out, ContainsRegex("\n *" + pid + " .*Lodger"));

    record(as_root(), {"--sampler=bpf", "-F999", "-o", "bpf.pb.gz"});
    const std::string stacks = profiler(as_root(), {"report", "bpf.pb.gz", "--format=folded", "-o", "-"}).out;
    expect_lodgers_work(stacks);
    EXPECT_THAT(stacks, HasSubstr("JavaCalls::call_helper"));
    profiler(as_root(), {"report", "bpf.pb.gz", "-o", "bpf.svg"});
    EXPECT_THAT(read_file(inside("/mine/bpf.svg")), HasSubstr("<title>Lodger.work ("));

    record(as_lodger(), {"--sampler=timer", "-o", "timer.folded"});
    expect_lodgers_work(read_file(inside("/mine/timer.folded")));
    record(as_lodger(), {"-e", "alloc", "-o", "alloc.folded"});
    EXPECT_GT(Folded{read_file(inside("/mine/alloc.folded"))}.count("Lodger.work;long[]"), 1 << 20);

    for (const auto& [user, way] :
         {std::pair{as_lodger(), "--via=agent"}, std::pair{as_root(), "--via=memory"}}) {
        profiler(user, {"map", pid, way});
        EXPECT_THAT(read_file(inside("/tmp/perf-" + pid + ".map")), HasSubstr(" LLodger;::work\n"));
        std::filesystem::remove(inside("/tmp/perf-" + pid + ".map"));
    }
    for (const Words& user : {as_root(), as_lodger()}) {
        EXPECT_THAT(profiler(user, {"heap", pid, "--view=classes", "--class=Lodger$Coin"}).out,
                    ContainsRegex(" 1,000 .*Lodger\\$Coin\n"));
    }
    EXPECT_TRUE(jvm->is_alive());
    jvm->child().signal(SIGKILL);

    profiler(as_lodger(),
             Words{"record", "--sampler=timer", "-o", "command.folded", "--"} + lodger_command + Words{"15"});
    expect_lodgers_work(read_file(inside("/mine/command.folded")));
}

TEST_F(SingleFileRoot, GivesTheAgentToJvmsWhoseTmpIsNoexec) {
    ASSERT_NO_FATAL_FAILURE(make("jre_alone", "mount -t tmpfs -o mode=1777,noexec tmpfs tmp"));
    profiler(as_lodger(),
             Words{"record", "-e", "alloc", "-o", "command.folded", "--"} + lodger_command + Words{"5"});
    EXPECT_GT(Folded{read_file(inside("/mine/command.folded"))}.count("Lodger.work;long[]"), 1 << 20);

    start_jvm();
    record(as_lodger(), {"-e", "alloc", "-o", "alloc.folded"});
    EXPECT_GT(Folded{read_file(inside("/mine/alloc.folded"))}.count("Lodger.work;long[]"), 1 << 20);
}

TEST_F(SingleFileRoot, GivesTheAgentToACommandThatChangesItsUser) {
    ASSERT_NO_FATAL_FAILURE(
        make("jre_alone",
             "chmod 700 mine; cp /bin/busybox .; mkdir etc; echo other:x:54322:54322::/:/ >etc/passwd"));
    const Words other{"/busybox", "start-stop-daemon",    "-S", "-c", "other",
                      "-x",       lodger_command.front(), "--"};
    profiler(as_root(), Words{"record", "-e", "alloc", "-o", "command.folded", "--"} + other +
                            Words{lodger_command.begin() + 1, lodger_command.end()} + Words{"5"});
    EXPECT_GT(Folded{read_file(inside("/mine/command.folded"))}.count("Lodger.work;long[]"), 1 << 20);
    EXPECT_THAT(folder_entries(inside("/tmp")),
                testing::UnorderedElementsAre("hsperfdata_other",
                                              testing::MatchesRegex(R"(\.perf-java-agent-.*-0\.so)")));
}

TEST_F(SingleFileRoot, ExtractsAnHprofThatFindsItsListenerWithoutTheHostsModules) {
    ASSERT_NO_FATAL_FAILURE(make("old_glibc"));
    EXPECT_EQ(profiler(as_lodger(), {"extract", "new/lib"}).out,
              "/mine/new/lib/libperfmap.so\n/mine/new/lib/libhprof.so\n/mine/new/lib/perf-java\n");
    EXPECT_TRUE(read_file(inside("/mine/new/lib/libperfmap.so")) == read_file(built("libperfmap.so")));

    const Fd listener{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    ASSERT_EQ(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
    ASSERT_EQ(listen(listener.get(), 1), 0);
    Words command = lodger_command + Words{"15"};
    command.insert(command.begin() + 1,
                   fmt::format("-agentpath:new/lib/libhprof.so=cpu=samples,net=listener.test:{}",
                               ntohs(address.sin_port)));
    jvm.emplace(as_lodger() + command);
    jvm->wait_for_output("ready");
    const Fd connection{accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    EXPECT_THAT(read_to_end(connection.get(), "the server"), ContainsRegex("\n +1 [^\n]* Lodger.work\n"));
    EXPECT_EQ(jvm->child().wait(), 0);
}

TEST_F(SingleFileRoot, LeavesAJvmWholeWhoseGlibcCannotLoadTheAgent) {
    ASSERT_NO_FATAL_FAILURE(
        make("old_glibc", "sed -i s/pthread_key_create/pthread_key_future/g mine/profiler"));
    start_jvm();
    for (int attempt = 0; attempt < 2; ++attempt) {
        EXPECT_TRUE(refused(run_program(as_root() + Words{"/mine/profiler", "map", pid, "--via=agent"}),
                            "pthread_key_future"));
    }
    let_run(innermost_process(jvm->pid()), 0.1);
}

TEST_F(SingleFileRoot, DoesNotNameMuslsHiddenFunctionsAfterTheirNeighbour) {
    ASSERT_NO_FATAL_FAILURE(make("musl"));
    start_jvm();
    record(as_root(), {"-e", "wall", "-o", "wall.folded"});
    // Most threads wait in __syscall_cp_asm, which follows memset and has no symbol.
    const Folded stacks{read_file(inside("/mine/wall.folded"))};
    EXPECT_GT(
        stacks.count_if([](const std::string& stack) { return stack.ends_with(";[ld-musl-x86_64.so.1]"); }),
        0.5 * stacks.total());
}

TEST_F(SingleFileRoot, TheTarballsScriptsRunUnderBusyBox) {
    ASSERT_NO_FATAL_FAILURE(
        make("musl", "cp /bin/busybox .; mkdir bin tree; chroot . /busybox --install -s /bin; cp " +
                         shell_word(in_checkout("bin")) + "/* tree; cp " + shell_word(built("")) +
                         "/perf-java-map tree; cp mine/profiler tree/perf-java"));
    start_jvm();
    const std::string script = R"(export PATH=/mine:/bin PERF_RECORD_SECONDS=250; /tree/create-links-in /mine
        jmaps -u; create-java-perf-map.sh $0 dottedclass; exec perf-java-flames $0)";
    Recording recording{Words{"env", "--ignore-signal=INT"} + as_lodger() +
                        Words{"/bin/sh", "-ec", script, pid}};
    const Finished run = recording.end_after(innermost_process(jvm->pid()), 0.3);
    EXPECT_TRUE(ended_well(run));
    EXPECT_THAT(run.out, HasSubstr(pid + " Lodger: /tmp/perf-"));
    EXPECT_THAT(read_file(inside("/mine/flamegraph-" + pid + ".svg")), HasSubstr("<title>Lodger.work"));
}

TEST_F(SingleFileRoot, KeepsItsCareUnderAnOldSeccompProfile) {
    ASSERT_NO_FATAL_FAILURE(make("old_glibc", "chown 54321 tmp; chmod 755 tmp"));
    start_jvm();
    profiler(as_root(), {"map", pid, "--via=agent"});

    Pipe inherited = make_pipe();
    EXPECT_TRUE(ended_well(run_program(as_lodger() + Words{"/mine/profiler", "start", pid, "--sampler=timer"},
                                       "", {.fds = {{9, inherited.write_end.get()}}})));
    inherited.write_end.close();
    EXPECT_TRUE(wait_readable(inherited.read_end.get(), std::chrono::seconds{60}))
        << "The recorder holds the pipe open";
    let_run(innermost_process(jvm->pid()), 0.3);
    expect_lodgers_work(profiler(as_lodger(), {"stop", pid, "--format=folded", "-o", "-"}).out);

    // Root writes nothing where the JVM's user may not.
    EXPECT_TRUE(refused(run_program(as_root() + Words{"/mine/profiler", "heap", pid, "--dump-dir=/classes"}),
                        "Permission denied"));
}

TEST(StaticPrograms, HaveNoInterpreterAndNeedNoLibrary) {
    for (const char* program : {"perf-java", "perf-java-map"}) {
        EXPECT_THAT(run_program({"readelf", "--program-headers", "--dynamic", built(program)}).out,
                    AllOf(HasSubstr("LOAD"), Not(HasSubstr("INTERP")), Not(HasSubstr("NEEDED")),
                          Not(HasSubstr("PATH)"))));
    }
}

TEST(StaticPrograms, CarryTheLicenceOfEveryArchiveThatIsLinkedIn) {
    const std::string text = run_perf_java({"licences"}).out;
    EXPECT_THAT(text, AllOf(HasSubstr(read_file(in_checkout("LICENSE"))), HasSubstr("Boost Software License"),
                            HasSubstr(read_file("/usr/share/common-licenses/LGPL-2.1")),
                            HasSubstr(read_file("/usr/share/common-licenses/LGPL-3"))));

    const TempFolder folder;
    const auto check = [&](const std::string& licences) {
        write_file(folder / "text", licences);
        return run_program({in_checkout("packaging/licences"), "check", folder / "text", "",
                            in_build_folder("perf-java.inputs")});
    };
    EXPECT_TRUE(ended_well(check(text)));
    const Finished run = check(std::string{text}.erase(text.find("======== libdw-dev "), 1));
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr("/libdw.a is linked in, and has no licence text"));
}

}  // namespace
}  // namespace perf_java::test
