#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "os/output_file.h"
#include "os/text.h"
#include "tests/exports/mock_server.h"
#include "tests/support/needs.h"
#include "tests/support/sandbox.h"

/// The commands of packaging/examples, run with the rights that those files give them.
namespace perf_java::test {
namespace {

using testing::HasSubstr;

std::string example(const std::string& name) {
    return read_file(in_checkout("packaging/examples/" + name));
}

std::string text_between(const std::string& text, const std::string& start, const std::string& end) {
    const size_t from = text.find(start) + start.size();
    return text.substr(from, text.find(end, from) - from);
}

std::string with_all_replaced(std::string text, const std::string& old, const std::string& replacement) {
    for (size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += replacement.size()) {
        text.replace(at, old.size(), replacement);
    }
    return text;
}

class FleetExample : public testing::Test {
protected:
    void SetUp() override {
        NEED_ROOT("A pid namespace needs root");
        setenv("no_proxy", "127.0.0.1", 1);
        sandbox_.emplace();
        jvm_.emplace(sandbox_->enter() + as_user(4321, 4321) +
                     copy_.java(default_jdk(), {"Waiting", "busy"}));
        jvm_->wait_for_output("ready");
    }

    /// perf-java with only these capabilities, and with nowhere to write but `out_`.
    Words confined(const std::string& capabilities) const {
        std::string kept = "--bounding-set=-all";
        for (const std::string_view name : split(capabilities, " ,")) {
            kept += ",+" + std::string{name.substr(name.starts_with("CAP_") ? 4 : 0)};
        }
        const std::string read_only =
            R"(mount --bind "$0" "$0" && mount -o remount,bind,ro / && mount -o remount,bind,ro /tmp && exec "$@")";
        return sandbox_->enter() + Words{"unshare", "--mount",          "sh",      "-c",
                                         read_only, out_.path(),        "setpriv", "--no-new-privs",
                                         kept,      copy_ / "perf-java"};
    }

    static std::string folded(const std::string& pprof) {
        return run_perf_java({"report", "-", "--format=folded"}, pprof).out;
    }

    const OpenCopy copy_;
    const TempFolder out_;
    std::optional<Sandbox> sandbox_;
    std::optional<Background> jvm_;
};

TEST_F(FleetExample, TheServiceWritesProfilesOfAnotherUsersJvm) {
    const std::string unit = example("perf-java.service");
    const std::string line = text_between(unit, "ExecStart=/usr/bin/perf-java", "$PERF_JAVA_FLAGS");
    Words command = confined(text_between(unit, "\nCapabilityBoundingSet=", "\n"));
    for (const std::string_view word : split(line, " ")) {
        command.push_back(with_all_replaced(with_all_replaced(std::string{word}, "%%", "%"),
                                            "/var/lib/perf-java", out_.path()));
    }
    Background service{command + Words{"--every=1"}};

    EXPECT_TRUE(eventually([&] {
        for (const auto& file : std::filesystem::directory_iterator{out_.path()}) {
            if (contains(folded(try_read_file(file.path()).value_or("")), ";Waiting.main;")) {
                return true;
            }
        }
        return false;
    })) << service.output();
    EXPECT_THAT(service.output(), HasSubstr("full stacks"));
}

TEST_F(FleetExample, TheDaemonSetPushesProfilesOfAnotherUsersJvm) {
    const std::string manifest = example("daemonset.yaml");
    const std::string arguments = text_between(manifest, "args:\n", "#");
    const MockServer server;
    Words command = confined(text_between(manifest, "add: [", "]"));
    for (const std::string_view word : split(arguments, " \n")) {
        if (word != "-") {
            command.push_back(word.starts_with("--push")
                                  ? "--push=" + server.url()
                                  : with_all_replaced(std::string{word}, "$(NODE_NAME)", "node-1"));
        }
    }
    Background pod{command + Words{"--every=1"}};

    EXPECT_TRUE(eventually([&] {
        const MockServer::Request request = server.take();
        request.answer(200);
        EXPECT_THAT(request.head, testing::AllOf(HasSubstr("name=Waiting"), HasSubstr("host%3Dnode-1")));
        return contains(folded(request.body), ";Waiting.main;");
    })) << pod.output();
    EXPECT_THAT(pod.output(), HasSubstr("full stacks"));
}

TEST(FleetExampleFile, SystemdAcceptsTheUnit) {
    if (!std::filesystem::exists("/usr/bin/systemd-analyze")) {
        GTEST_SKIP() << "There is no systemd-analyze";
    }
    const TempFolder folder;
    write_file(folder / "perf-java.service",
               with_all_replaced(example("perf-java.service"), "/usr/bin/perf-java",
                                 '"' + built("perf-java") + '"'));
    const Finished check =
        run_program({"systemd-analyze", "verify", "--man=no", folder / "perf-java.service"});
    EXPECT_EQ(check.status, 0) << check.err;
    EXPECT_THAT(check.err, testing::Not(HasSubstr("perf-java.service")));
}

}  // namespace
}  // namespace perf_java::test
