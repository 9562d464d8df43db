// Other users, and what they may have put at the paths that the launcher uses.
#include <sys/sysmacros.h>

#include <atomic>
#include <thread>

#include "attach/load/deliver_agent.h"
#include "os/folder_entries.h"
#include "os/output_file.h"
#include "os/text.h"
#include "tests/end_to_end/attach/target.h"

namespace perf_java::test {
namespace {

bool may_read(const Words& user, const std::string& path) {
    return run_program(user + Words{"head", "-c1", path}).status == 0;
}

TEST(MapReaders, AreTheUserWhoCalledSudoOrAllOnceItsOwnerSaysSo) {
    SKIP_UNLESS_ROOT();
    const Target target{{}, stranger};
    const Words third_user = as_user(54322, 54322);
    EXPECT_TRUE(succeeded(target.map({}, Words{"env", "SUDO_UID=54322"})));
    EXPECT_TRUE(may_read(third_user, target.map_path()));
    for (const char* source : {"--via=memory", "--via=jcmd"}) {
        EXPECT_TRUE(succeeded(target.map({source})));
        EXPECT_FALSE(may_read(third_user, target.map_path()));
    }
    chmod(target.map_path().c_str(), 0644);
    EXPECT_TRUE(succeeded(target.map({})));
    EXPECT_TRUE(may_read(third_user, target.map_path()));
}

TEST(MapReaders, OfAFollowedJvmAreItsUserOrAllOnceThatUserSaysSo) {
    SKIP_UNLESS_ROOT();
    const Target target{{}, stranger};
    const Words third_user = as_user(54322, 54322);
    EXPECT_TRUE(succeeded(target.map({"--follow"})));
    EXPECT_FALSE(may_read(third_user, target.map_path()));
    EXPECT_FALSE(may_read(third_user, "/tmp/perf-" + target.jvm() + ".journal"));
    chmod(target.map_path().c_str(), 0644);
    const ino_t opened = status_of_path(target.map_path()).st_ino;
    const Fd keeps_its_number = open_file(target.map_path(), O_RDONLY);
    EXPECT_TRUE(succeeded(target.map({"--unfollow"})));
    EXPECT_NE(status_of_path(target.map_path()).st_ino, opened);
    EXPECT_TRUE(may_read(third_user, target.map_path()));
}

EVERY_JDK_SUITE(MapOfAnotherUser);

TEST_P(MapOfAnotherUser, IsWrittenByRootAndByTheOwnerAndNobodyElse) {
    SKIP_UNLESS_ROOT();
    Target target{{}, stranger + Words{"sh", "-c", "umask 077; exec \"$@\"", "sh"}, jdk()};
    EXPECT_TRUE(failed(target.map({}, as_user(54322, 54322)),
                       "Run it as root: sudo '" + open_copy() / "perf-java-map'"));

    EXPECT_TRUE(succeeded(target.map({"--via=agent"}, Words{"sh", "-c", "umask 0; exec \"$@\"", "sh"})));
    EXPECT_TRUE(is_map(target.map_path()));
    EXPECT_TRUE(may_read(stranger, target.map_path()));
    EXPECT_FALSE(may_read(as_user(54322, 54321), target.map_path()));
    EXPECT_TRUE(
        failed(target.map({}, stranger), "Cannot replace " + target.map_path() + ", which belongs to root"));
    EXPECT_TRUE(is_map(target.map_path()));
    EXPECT_TRUE(succeeded(target.map({"--via=memory"})));

    unlink(target.map_path().c_str());
    EXPECT_TRUE(succeeded(target.map({"--via=agent"}, stranger)));
    EXPECT_EQ(status_of_path(target.map_path()).st_uid, 54321);
    EXPECT_EQ(target.agent_copies(), 1);
    target.expect_unharmed();
}

TEST(MapOfAnotherUsersJvm, LeftByRootDoesNotStopTheJournalOfAJvmThatFollowsFromItsStart) {
    SKIP_UNLESS_ROOT();
    const Words leaving_a_map{"sh", "-c", R"(echo old > /tmp/perf-$$.map; exec "$@")", "sh"};
    const Target target{{"-agentpath:" + open_copy() / "libperfmap.so"}, leaving_a_map + stranger};
    EXPECT_TRUE(eventually([&] {
        return contains(try_read_file("/tmp/perf-" + target.jvm() + ".journal").value_or(""), "LWaiting;");
    }));
    EXPECT_EQ(read_file(target.map_path()), "old\n");
    EXPECT_EQ(target.output(), "ready\n");
}

TEST(MapOfAnotherUsersJvm, StaysReplaceableWhileItIsFollowed) {
    SKIP_UNLESS_ROOT();
    Target target{{}, stranger};
    EXPECT_TRUE(succeeded(target.map()));
    EXPECT_TRUE(succeeded(target.map({"--follow"})));
    EXPECT_TRUE(succeeded(target.map({"--via=memory"})));
    EXPECT_EQ(status_of_path(target.map_path()).st_uid, 54321);
}

TEST(MapOfAnotherUsersJvm, GoesThroughTheSharedTmpWhenCapabilitiesCloseProc) {
    SKIP_UNLESS_ROOT();
    Target target{{"-XX:-EnableDynamicAgentLoading"}, stranger_with_a_capability};
    ASSERT_NE(run_program(stranger + Words{"ls", target.inside("/tmp")}).status, 0);
    const Finished run = target.map({"--options=dottedclass,cleanclass,unfoldall"}, stranger);
    EXPECT_TRUE(succeeded(run, "via jcmd"));
    EXPECT_THAT(run.err, AllOf(HasSubstr("refuses agents"), HasSubstr("has no inlined methods")));
    EXPECT_TRUE(is_map(target.map_path(), " Waiting::step\n"));

    Target open{{}, stranger_with_a_capability};
    EXPECT_TRUE(succeeded(open.map({}, stranger), "via agent"));
    EXPECT_TRUE(is_map(open.map_path()));
    open.expect_unharmed();
}

TEST(MapOfAnotherUsersJvm, NamesTheGroupThatTheCallerLacks) {
    SKIP_UNLESS_ROOT();
    Target target{{}, stranger};
    EXPECT_TRUE(
        failed(target.map({"--via=agent"}, as_user(54321, 54321)), "answers only its own group, 43210"));
    target.expect_unharmed();
}

TEST(MapOfAnotherUsersJvm, PutsNothingInAFolderOfRootsThatIsMountedAsItsTmp) {
    SKIP_UNLESS_ROOT();
    const TempFolder roots;
    chmod(roots.path().c_str(), 0755);
    Target target{{},
                  stranger + unshared({"--user", "--map-root-user", "--mount"},
                                      "mount --bind " + shell_word(roots.path()) + " /tmp")};
    EXPECT_TRUE(failed(target.map({"--via=agent"}), "may not write to its /tmp"));
    EXPECT_TRUE(failed(target.map({"--via=jcmd"}), "may not write to its /tmp"));
    EXPECT_TRUE(succeeded(target.map(), "via memory"));
    EXPECT_TRUE(is_map(target.map_path()));
    EXPECT_THAT(folder_entries(roots.path()), testing::IsEmpty());
    target.expect_unharmed();
}

TEST(MapFile, IsNeverSeenShort) {
    Target target;
    ASSERT_TRUE(succeeded(target.map()));
    std::atomic<bool> is_done = false;
    std::thread reader{[&] {
        while (!is_done) {
            ASSERT_TRUE(is_map(target.map_path()));
        }
    }};
    for (int i = 0; i < 20; ++i) {
        EXPECT_TRUE(succeeded(target.map()));
    }
    is_done = true;
    reader.join();
}

TEST(MapFile, IsAnErrorWhenItCannotBeWrittenAndTheOldOneStays) {
    SKIP_UNLESS_ROOT();
    Target target{{}, unshared({"--mount"}, own_tmp("size=2m"))};
    ASSERT_TRUE(succeeded(target.map({"--via=agent"})));
    const std::string old_map = read_file(target.inside(target.map_path()));
    ASSERT_NE(run_program({"cp", "/dev/zero", target.inside("/tmp/filler")}).status, 0);
    for (const char* via : {"--via=agent", "--via=memory", "--via=jcmd"}) {
        EXPECT_TRUE(
            failed(target.map({via, "--options=msig"}), via[6] == 'j' ? "has room" : "No space left"));
        EXPECT_EQ(read_file(target.inside(target.map_path())), old_map);
        EXPECT_EQ(read_file(target.map_path()), old_map);
    }
    // With no old map in its way, perf takes the outer one.
    unlink(target.inside(target.map_path()).c_str());
    run_program({"cp", "/dev/zero", target.inside("/tmp/filler")});
    EXPECT_TRUE(succeeded(target.map({"--options=msig"}), "Only perf on this side has names"));
    EXPECT_TRUE(is_map(target.map_path(), "::step(J)J"));

    unlink(target.inside("/tmp/filler").c_str());
    unlink(target.map_path().c_str());
    mkdir(target.map_path().c_str(), 0755);
    EXPECT_TRUE(failed(target.map(), "Remove that folder"));
    EXPECT_THAT(run_program({"ls", "-A", target.inside("/tmp/")}).out,
                AllOf(Not(HasSubstr(".part")), Not(HasSubstr(".old"))));
    target.expect_unharmed();
}

class PlantedFile : public testing::TestWithParam<std::string> {
protected:
    void plant(const std::string& path) const {
        const char* name = path.c_str();
        const std::string& kind = GetParam();
        unlink(name);
        ASSERT_EQ(kind == "link"     ? symlink(victim_.c_str(), name)
                  : kind == "fifo"   ? mkfifo(name, 0666)
                  : kind == "device" ? mknod(name, S_IFCHR | 0666, makedev(1, 5))
                                     : mknod(name, S_IFREG | 0666, 0) + truncate(name, off_t{1} << 40),
                  0);
        ASSERT_EQ(lchown(name, 54321, 43210), 0);
    }

    TempFolder folder_;
    std::string victim_ = folder_ / "victim";
};

INSTANTIATE_TEST_SUITE_P(Kind, PlantedFile, testing::Values("link", "fifo", "device", "huge"),
                         [](const auto& info) { return info.param; });

TEST_P(PlantedFile, IsNeitherFollowedNorOpened) {
    SKIP_UNLESS_ROOT();
    write_file(victim_, "precious");
    Target target{{}, unshared({"--mount"}, own_tmp("dev")) + stranger};
    for (const std::string& name : {"perf-" + target.jvm() + ".journal", ".java_pid" + target.jvm(),
                                    ".attach_pid" + target.jvm(), "." + AgentLibrary{}.name + "-0.so"}) {
        plant(target.inside("/tmp/" + name));
    }
    for (const char* via : {"--via=agent", "--via=memory", "--via=jcmd"}) {
        plant(target.map_path());
        plant(target.inside(target.map_path()));
        EXPECT_TRUE(succeeded(target.map({via})));
        EXPECT_TRUE(is_map(target.map_path()));
        EXPECT_TRUE(is_map(target.inside(target.map_path())));
    }
    EXPECT_EQ(read_file(victim_), "precious");
    EXPECT_EQ(status_of_path(victim_).st_uid, 0);
    target.expect_unharmed();
}

}  // namespace
}  // namespace perf_java::test
