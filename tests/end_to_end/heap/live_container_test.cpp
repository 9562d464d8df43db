#include <fmt/core.h>
#include <sys/stat.h>

#include "os/output_file.h"
#include "tests/end_to_end/heap/hoarder.h"
#include "tests/support/cgroup.h"

namespace perf_java::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr int jvm_uid = 54321;
const Words jvm_user = as_user(jvm_uid, 43210);
const Words pids_and_mounts{"--pid", "--mount-proc"};

/// Only its /tmp, which is in memory, can be written.
Words read_only_container(const std::string& tmp_options) {
    return unshared(pids_and_mounts, own_tmp(tmp_options) +
                                         "mount -o remount,bind,ro /\n"
                                         "mount -o remount,bind,ro $(stat -c %m /var/tmp)");
}

class HeapInContainer : public testing::Test {
protected:
    void SetUp() override { NEED_ROOT("Other users and mounts need root"); }
};

TEST_F(HeapInContainer, IsKeptForRootAndForTheJvmsUser) {
    const std::pair<const char*, Words> kinds[] = {
        {"another user", jvm_user},
        {"read-only", read_only_container("size=1g") + jvm_user},
        {"users", jvm_user + unshared(Words{"--user", "--map-root-user"} + pids_and_mounts, own_tmp())}};
    for (const auto& [kind, wrapper] : kinds) {
        const Hoarder jvm{{"Hoard"}, wrapper};
        for (const uid_t caller : {0, jvm_uid}) {
            SCOPED_TRACE(fmt::format("{}, as {}", kind, caller));
            const TempFolder own;
            ASSERT_EQ(chown(own.path().c_str(), caller, 0) + chmod(own.path().c_str(), 0700), 0);
            EXPECT_TRUE(exited(jvm.heap({"-o", own / "x.hprof", "-o", "-"}, caller == 0 ? Words{} : jvm_user),
                               0, "Hoard.coins"));
            struct stat kept{};
            lstat((own / "x.hprof").c_str(), &kept);
            EXPECT_EQ(kept.st_mode, S_IFREG | 0600);
            EXPECT_EQ(kept.st_uid, caller);
            EXPECT_THAT(folder_entries(own.path()), testing::ElementsAre("x.hprof"));
        }
    }
}

TEST_F(HeapInContainer, GoesToAVolumeOfTheJvmsGroupAndToNoFolderOfRoots) {
    const TempFolder volume;
    ASSERT_EQ(chown(volume.path().c_str(), 0, 777) + chmod(volume.path().c_str(), 02775), 0);
    const Hoarder jvm{{"Hoard"},
                      {"setpriv", "--reuid=54321", "--regid=43210", "--groups=777", "--pdeathsig=KILL"}};
    EXPECT_TRUE(exited(jvm.heap({"--shallow", "--dump-dir", volume.path()}), 0, "in " + volume.path()));

    ASSERT_EQ(
        chown(volume.path().c_str(), 0, 0) + symlink(volume.path().c_str(), (jvm.folder / "link").c_str()),
        0);
    const Finished refused = jvm.heap({"--dump-dir", jvm.folder / "link"});
    EXPECT_TRUE(exited(refused, 1, "(Permission denied)"));
    EXPECT_THAT(refused.err, Not(HasSubstr("pauses")));
    EXPECT_THAT(folder_entries(volume.path()), IsEmpty());
}

TEST_F(HeapInContainer, IsMeasuredWhereRoomIsShort) {
    const Hoarder fits{{"Hoard"}, read_only_container("size=40m")};
    const Finished run = fits.heap();
    EXPECT_TRUE(exited(run, 0, "Hoard.coins"));
    EXPECT_THAT(run.err, HasSubstr("Room is short"));
    EXPECT_THAT(scratch_folders_in(fits.inside("/tmp")), IsEmpty());

    const Hoarder too_large{{"Hoard", "2000000"}, read_only_container("size=40m")};
    EXPECT_TRUE(exited(too_large.heap(), 1, "but /tmp is in memory and has 3"));
    EXPECT_TRUE(exited(too_large.heap({"--histogram"}), 0, "2,000,000"));
}

TEST_F(HeapInContainer, IsNotPutIntoMemoryThatTheJvmLacks) {
    const Cgroup cgroup{"memory"};
    if (!cgroup.is_usable()) {
        CANNOT_RUN("A memory cgroup cannot be made here");
    }
    const Hoarder jvm{{"-XX:+UseSerialGC", "-Xms256m", "-XX:+AlwaysPreTouch", "Hoard", "4000000"},
                      cgroup.enter() + unshared(pids_and_mounts, own_tmp())};
    cgroup.leave_room(80 << 20);
    const Finished refused = jvm.heap({"--dump-dir=/tmp"});
    EXPECT_TRUE(exited(refused, 1, "/tmp is in memory"));
    EXPECT_THAT(refused.err, testing::ContainsRegex("to spare under /sys/fs/cgroup/.*memory"));
    // On a disk, a dump that is larger than the room does no harm.
    EXPECT_TRUE(exited(jvm.heap({"--shallow"}), 0, "4,000,000"));
}

// All 100 MB are in the young generation, and a full collection would copy them into the old one.
TEST_F(HeapInContainer, IsNotCollectedIntoMemoryThatTheJvmLacks) {
    const Cgroup cgroup{"memory"};
    if (!cgroup.is_usable()) {
        CANNOT_RUN("A memory cgroup cannot be made here");
    }
    const Hoarder jvm{{"-XX:+UseSerialGC", "-XX:+DisableExplicitGC", "-Xms1g", "-Xmx1g", "Hoard", "5000000"},
                      cgroup.enter() + unshared(pids_and_mounts, own_tmp())};
    cgroup.leave_room(60 << 20);
    const Finished tight = jvm.heap({"--histogram"});
    EXPECT_TRUE(exited(tight, 0, "5,000,000"));
    EXPECT_THAT(tight.err, testing::HasSubstr("So none is run"));
    cgroup.leave_room(600 << 20);
    EXPECT_THAT(jvm.heap({"--histogram"}).err, testing::HasSubstr("runs a full collection"));
}

TEST_F(HeapInContainer, IsGivenUpIfOthersFillItsFolder) {
    const Hoarder jvm{{"-XX:+UseSerialGC", "Hoard", "6000000"}, read_only_container("size=400m")};
    Background command{jvm.command({})};
    ASSERT_TRUE(eventually([&] {
        const Words names = scratch_folders_in(jvm.inside("/tmp"));
        return !names.empty() && !folder_entries(jvm.inside("/tmp/" + names.front())).empty();
    }));
    kill(jvm.pid(), SIGSTOP);
    run_program({"cp", "/dev/zero", jvm.inside("/tmp/filler")});
    EXPECT_EQ(command.child().wait(), 1);
    EXPECT_THAT(command.output(), HasSubstr("/tmp is running out of room"));
    unlink(jvm.inside("/tmp/filler").c_str());
    kill(jvm.pid(), SIGCONT);
    EXPECT_TRUE(eventually([&] { return scratch_folders_in(jvm.inside("/tmp")).empty(); }));
}

TEST_F(HeapInContainer, StaysWhereItIsIfItCannotBeKept) {
    const Hoarder jvm;
    const TempFolder small;
    const Words with_small_folder =
        unshared({"--mount"}, "mount -t tmpfs -o size=64k tmpfs " + shell_word(small.path()));
    EXPECT_TRUE(
        exited(jvm.heap({"-o", small / "x.hprof"}, with_small_folder), 1, "Give -o a folder with more room"));

    const Finished run =
        jvm.heap({"-o", small / "x.hprof.gz", "--dump-dir", jvm.folder.path()}, with_small_folder);
    const Words left = folder_entries(jvm.folder.path());
    ASSERT_EQ(left.size(), 1) << run.err;
    EXPECT_TRUE(exited(run, 1, "The dump is kept as " + jvm.folder / left.front()));
    EXPECT_TRUE(exited(run_perf_java({"heap", jvm.folder / left.front()}), 0, "Hoard.coins"));
}

}  // namespace
}  // namespace perf_java::test
