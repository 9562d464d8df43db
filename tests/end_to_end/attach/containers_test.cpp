#include <fmt/core.h>

#include <memory>

#include "attach/load/library_holder.h"
#include "os/folder_entries.h"
#include "os/output_file.h"
#include "os/process_status.h"
#include "os/text.h"
#include "tests/end_to_end/attach/target.h"

namespace perf_java::test {
namespace {

const Words own_pids{"--pid", "--mount-proc"};
const Words own_users{"--user", "--map-root-user"};

/// A root of its own that has the system and the JDK, but none of our commands.
Words chrooted() {
    return Words{"unshare",          "--mount",         "sh", "-ec", R"sh(
        mkdir -p "$0"; mount -t tmpfs -o mode=755 tmpfs "$0"; cd "$0"
        for path in /usr /etc /bin /lib /lib64 /proc /dev "$1"; do
            [ ! -e "$path" ] || { mkdir -p ".$path"; mount --rbind "$path" ".$path"; }
        done
        mkdir -p ".$2" private/tmp; cp "$2"/*.class ".$2"; chmod 1777 private/tmp; ln -s /private/tmp tmp
        shift 2; exec chroot . "$@")sh", open_copy() / "root",
                 default_jdk().home, open_copy().path()};
}

Words container_of_kind(const std::string& kind) {
    const Words pids_and_mounts = unshared(own_pids, own_tmp());
    const std::map<std::string, Words> wrappers{
        {"pids_and_mounts", pids_and_mounts + stranger},
        {"private_tmp", unshared({"--mount"}, own_tmp()) + stranger},
        {"users", stranger + unshared(own_users + own_pids, own_tmp())},
        {"nested", pids_and_mounts + stranger + unshared(own_users + own_pids, own_tmp())},
        {"chroot", chrooted() + stranger},
        {"noexec", unshared(own_pids, own_tmp("noexec")) + stranger},
        {"noexec_as_root", unshared(own_pids, own_tmp("noexec"))},
        {"noexec_in_users", stranger + unshared(own_users + own_pids, own_tmp("noexec"))}};
    return wrappers.at(kind);
}

std::string inner_map_of(const Target& target) {
    const Jvm jvm = find_jvm(target.jvm());
    return TmpFolder{jvm}.status_of(fmt::format("perf-{}.map", jvm.nspid))
               ? read_at_most(*open_in_jvm_root(jvm, fmt::format("/tmp/perf-{}.map", jvm.nspid)), 1 << 24)
               : "";
}

class MapInContainer : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Kind, MapInContainer,
                         testing::Values("pids_and_mounts", "private_tmp", "users", "nested", "chroot",
                                         "noexec", "noexec_as_root", "noexec_in_users"),
                         [](const auto& info) { return info.param; });

TEST_P(MapInContainer, IsPublishedOnBothSidesFromEachSource) {
    SKIP_UNLESS_ROOT();
    Target target{{}, container_of_kind(GetParam())};
    EXPECT_THAT(find_jvm(target.jvm()).container, HasSubstr("own "));
    for (const char* via : {"--via=agent", "--via=memory", "--via=jcmd", "--via=agent"}) {
        unlink(target.map_path().c_str());
        ASSERT_TRUE(succeeded(target.map({via}))) << via;
        EXPECT_TRUE(is_map(target.map_path()));
        EXPECT_EQ(inner_map_of(target), read_file(target.map_path()));
    }
    EXPECT_EQ(target.agent_copies(), 1);
    EXPECT_TRUE(succeeded(target.map({"--follow"})));
    EXPECT_TRUE(succeeded(target.map({"--unfollow"}), "no longer followed"));
    target.expect_unharmed();
}

JDK_SUITE(MapInRootlessContainer, 8, 25);

TEST_P(MapInRootlessContainer, IsWrittenByItsOwner) {
    SKIP_UNLESS_ROOT();
    Target target{{}, container_of_kind("noexec_in_users"), jdk()};
    EXPECT_TRUE(succeeded(target.map({"--via=agent"}, stranger)));
    EXPECT_TRUE(succeeded(target.map({"--via=agent"})));
    EXPECT_TRUE(is_map(target.map_path()));
    EXPECT_TRUE(is_map(target.inside("/tmp/perf-1.map")));
    EXPECT_EQ(target.agent_copies(), 1);
    target.expect_unharmed();
}

TEST(LibraryHolder, HasNothingThatTheJvmsUserCouldTake) {
    SKIP_UNLESS_ROOT();
    Target target{{}, container_of_kind("noexec")};
    std::string holder;
    {
        const LibraryHolder held{find_jvm(target.jvm()), AgentLibrary{}, Deadline{std::chrono::seconds{90}},
                                 built("perf-java")};
        holder = target.inside(held.path().substr(0, held.path().find("/fd/")));
        EXPECT_THAT(read_file(holder + "/status"),
                    AllOf(HasSubstr("Uid:\t54321\t54321\t54321"), HasSubstr("CapPrm:\t0000000000000000"),
                          HasSubstr("Seccomp:\t2")));
        EXPECT_EQ(read_file(holder + "/environ"), "");
        EXPECT_THAT(folder_entries(holder + "/fd"), testing::UnorderedElementsAre("0", "917"));
        EXPECT_TRUE(is_same_file(holder + "/root/tmp", target.inside("/tmp")));
        EXPECT_THAT(link_target(holder + "/exe"), HasSubstr("/memfd:"));
    }
    EXPECT_FALSE(exists(holder));
}

TEST(MapInAContainer, NeedsNoWritableTmp) {
    SKIP_UNLESS_ROOT();
    Target target{{}, unshared(own_pids, own_tmp("ro"))};
    EXPECT_TRUE(failed(target.map({"--via=agent"}), "has a read-only /tmp"));
    EXPECT_TRUE(succeeded(target.map(), "via memory"));
    EXPECT_TRUE(is_map(target.map_path()));
    target.expect_unharmed();
}

TEST(MapInAContainer, WorksFromASidecarThatSharesOnlyPids) {
    SKIP_UNLESS_ROOT();
    const Sandbox pod;
    Target target{{}, pod.enter() + unshared({"--mount"}, own_tmp()) + stranger};
    const std::string pid = pod.pid_inside(target.pid());
    EXPECT_TRUE(succeeded(launch({pid, "--via=agent"}, pod.enter() + stranger)));
    EXPECT_TRUE(is_map(pod.path_of("/tmp/perf-" + pid + ".map")));
    EXPECT_TRUE(is_map(target.inside("/tmp/perf-" + pid + ".map")));
    target.expect_unharmed();
}

TEST(MapInAContainer, LeavesNoInnerMapInATmpThatOthersShare) {
    SKIP_UNLESS_ROOT();
    const Sandbox host;
    Target target{{}, host.enter() + unshared(own_pids, "")};
    const std::string pid = host.pid_inside(target.pid());
    write_file(host.path_of("/tmp/perf-1.map"), "1000 10 stale\n");
    EXPECT_TRUE(succeeded(launch({pid, "--via=agent"}, host.enter())));
    EXPECT_TRUE(is_map(host.path_of("/tmp/perf-" + pid + ".map")));
    EXPECT_FALSE(exists(host.path_of("/tmp/perf-1.map")));
}

TEST(MapInAContainer, SparesTheSocketOfAnotherJvmWithTheSamePid) {
    SKIP_UNLESS_ROOT();
    const Sandbox host;
    Target first{{}, host.enter() + unshared(own_pids, "")};
    Target second{{}, host.enter() + unshared(own_pids, "") + stranger};
    const auto attach_to = [&](const Target& target) {
        return launch({host.pid_inside(target.pid()), "--via=agent"}, host.enter());
    };
    EXPECT_TRUE(succeeded(attach_to(second)));
    EXPECT_TRUE(failed(attach_to(first), "Another process has /tmp/.java_pid1"));
    EXPECT_EQ(status_of_path(host.path_of("/tmp/.java_pid1")).st_uid, 54321);
    second.expect_unharmed();
}

TEST(MapInAContainer, GivesStockPerfNamesWhileItLivesAndAfterwards) {
    SKIP_UNLESS_ROOT();
    auto target = std::make_unique<Target>(Words{}, container_of_kind("pids_and_mounts"), default_jdk(),
                                           Words{"Waiting", "busy"});
    const std::string data = open_copy() / "perf.data";
    const auto symbols = [&] { return run_program({"perf", "script", "-i", data, "-F", "ip,sym"}).out; };
    write_file(target->inside("/tmp/perf-1.map"), "0 7fffffffffff stale\n");
    ASSERT_TRUE(succeeded(run_program({"perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-F",
                                       "999", "-o", data, "-p", target->jvm(), "--", "sleep", "1"})));
    ASSERT_TRUE(succeeded(target->map()));
    EXPECT_THAT(symbols(), HasSubstr("LWaiting;::"));

    kill(target->jvm_pid(), SIGKILL);
    target->child().wait();
    EXPECT_THAT(symbols(), HasSubstr("LWaiting;::"));
}

}  // namespace
}  // namespace perf_java::test
