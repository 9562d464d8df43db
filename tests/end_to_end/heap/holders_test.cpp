#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "heap/findings/analysis.h"
#include "os/text.h"
#include "tests/support/every_jdk.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// The heap of one way of tests/workloads/Holders.java.
class HeldHeap {
public:
    HeldHeap(const Jdk& jdk, const std::string& way, const Words& flags = {}) {
        const Finished run = run_program(java_command(jdk, flags + Words{"Holders", way, path}));
        EXPECT_EQ(run.status, 0) << run.err;
    }

    json report(const Words& flags = {}) const {
        const Finished run = run_perf_java(Words{"heap", path, "--format", "json"} + flags);
        EXPECT_EQ(run.status, 0) << run.err;
        return json::parse(run.out);
    }

    TempFolder folder;
    const std::string path = folder / "held.hprof";
};

std::vector<std::string> column(const json& rows, const std::string& member) {
    std::vector<std::string> texts;
    for (const json& row : rows) {
        texts.push_back(row.at(member));
    }
    return texts;
}

JDK_SUITE(HeapHolders, 8, 17, 27);

TEST_P(HeapHolders, NameTheLeakAndDoNotBlameTheCache) {
    const TempFolder folder;
    ASSERT_EQ(run_program(java_command(jdk(), {"Leak", folder / "a.hprof", folder / "b.hprof"})).status, 0);

    EXPECT_THAT(
        run_perf_java({"heap", folder / "b.hprof"}).out,
        ContainsRegex(R"(Leak.LISTENERS holds 8.6[0-9] MiB \([0-9]+% of the live heap\) in 900 byte\[\])"));
    const Finished diff = run_perf_java({"diff", folder / "a.hprof", folder / "b.hprof"});
    EXPECT_THAT(diff.out, AllOf(ContainsRegex(R"(\+5.7[0-9] MiB .* Leak.LISTENERS +\+600 byte\[\])"),
                                Not(HasSubstr("LRU"))));
}

TEST_P(HeapHolders, FindAClosedLoaderAndWhatHoldsIt) {
    const json report = HeldHeap{jdk(), "closedLoader"}.report();

    EXPECT_THAT(
        column(report["suspects"], "sentence"),
        Contains(HasSubstr("java.net.URLClassLoader looks leaked. It is still held, though it is closed")));
    const json& leaked = report["loaders"].at(0);
    EXPECT_THAT(column(leaked["path"], "field"),
                testing::ElementsAre("", "static Holders.KEPT", "elementData", "[]", "<class>", "<loader>"));
    EXPECT_GT(leaked["retained_bytes"], 50'000);
    EXPECT_EQ(report["loaders"].at(1)["leak"], "");
    EXPECT_THAT(column(report["duplicate_classes"], "name"), Contains("Holders$Plugin"));
}

TEST_P(HeapHolders, FindLoadersThatDefineTheSameClasses) {
    EXPECT_THAT(column(HeldHeap{jdk(), "reloaded"}.report()["suspects"], "sentence"),
                Contains(HasSubstr("4 class loaders of the class java.net.URLClassLoader look leaked")));
}

TEST_P(HeapHolders, NameTheThreadLocalThatLeaks) {
    const json report = HeldHeap{jdk(), "threadLocals"}.report();

    EXPECT_THAT(
        report["suspects"].at(0)["sentence"],
        ContainsRegex(
            R"(^The ThreadLocal in Holders.REQUESTS, under the thread pool-1-thread-\*, holds 7.6[0-9] MiB .* in 800 byte\[\])"));
    uint64_t bytes = 0;
    for (const json& thread : report["threads"]) {
        bytes += thread["name"].get<std::string>().starts_with("pool-1-")
                     ? thread["thread_local_bytes"].get<uint64_t>()
                     : 0;
    }
    EXPECT_NEAR(bytes, 800 * 10'016, 10'000);
}

TEST_P(HeapHolders, TellEachStrength) {
    // No collection may come between the last steps and the dump.
    const HeldHeap held{jdk(), "strengths", {"-XX:+UseSerialGC", "-Xmn200m", "-Xmx400m"}};
    const auto strengths_of = [&](const std::string& class_name) {
        std::map<std::string, uint64_t> counts;
        for (const json& row : held.report({"--view", "reachability", "--limit", "0"})) {
            for (const json& type : row["classes"]) {
                if (type["name"] == class_name) {
                    counts[row["name"]] = type["instances"];
                }
            }
        }
        return counts;
    };
    using Counts = std::map<std::string, uint64_t>;
    EXPECT_EQ(strengths_of("Holders$Soft"), (Counts{{"soft", 30}}));
    EXPECT_EQ(strengths_of("Holders$Weak"), (Counts{{"weak", 20}}));
    EXPECT_EQ(strengths_of("Holders$Dead"), (Counts{{"unreachable", 10}}));
    // The finalizer's thread has one in its hands.
    EXPECT_EQ(strengths_of("Holders$Dying"), (Counts{{"strong", 1}, {"pending finalization", 39}}));
}

JDK_SUITE(HeapVirtualThreads, 21, 25, 27);

TEST_P(HeapVirtualThreads, HoldTheirLocalsOrTheDumpIsSaidToLackThem) {
    const json report = HeldHeap{jdk(), "virtualThreads"}.report();
    if (GetParam() == 21) {
        EXPECT_THAT(report["dump"]["warnings"].get<Words>(),
                    Contains(HasSubstr("virtual threads have no stack in this dump")));
        return;
    }
    EXPECT_THAT(report["dump"]["warnings"], testing::IsEmpty());
    EXPECT_THAT(report["suspects"].at(0)["sentence"], HasSubstr("A local variable of Holders.park"));
    const json& thread = report["threads"].at(0);
    EXPECT_EQ(thread["is_virtual"], true);
    EXPECT_GT(thread["retained_bytes"], 100'000);
    EXPECT_THAT(column(thread["frames"], "name"), Contains(HasSubstr("Holders.park(Holders.java:")));
}

TEST(HeapHolders, TellTomcatsStoppedApplicationFromThoseThatRun) {
    const TempFolder folder;
    const Finished run =
        run_program({default_jdk().tool("java"), "-cp",
                     "/usr/share/java/tomcat10-embed-core.jar:/usr/share/java/jakarta-annotation-api.jar",
                     in_checkout("tests/workloads/uncompiled/Redeployed.java"), folder.path(),
                     workload_classes(), folder / "a.hprof"});
    ASSERT_EQ(run.status, 0) << run.err;
    const json report =
        json::parse(run_perf_java({"heap", folder / "a.hprof", "--view", "loaders", "--format", "json"}).out);

    EXPECT_EQ(report["loaders"].at(0)["leak"], "its web application has stopped");
    EXPECT_THAT(column(report["loaders"][0]["path"], "field"), Contains("static Redeployed.DRIVERS"));
    EXPECT_EQ(report["loaders"].at(1)["leak"], "");
    EXPECT_EQ(report["duplicate_classes"].at(0)["copies"], 4);
}

TEST(HeapHolders, RetainWhatVisualVmSays) {
    NEED_FETCHED("visualvm-heap.jar", std::filesystem::exists(fetched("visualvm-heap.jar")));
    const HeldHeap held{default_jdk(), "knots"};
    const Finished oracle = run_program({default_jdk().tool("java"), "-cp", fetched("visualvm-heap.jar"),
                                         in_checkout("tests/workloads/uncompiled/HeapOracle.java"), held.path,
                                         "Holders.Knot", "objects"});
    ASSERT_EQ(oracle.status, 0) << oracle.err;
    const heap::Dump dump{open_file(held.path), held.path};
    heap::LabelTable labels;
    heap::Analysis analysis{dump, labels, {}};

    const std::vector<std::string_view> words = split(oracle.out, " \n");
    ASSERT_GT(words.size(), 2000);
    EXPECT_EQ(analysis.report({.class_name = std::string{words[0]}}).classes.at(0).retained_bytes,
              parse_integer<uint64_t>(words[1]));
    std::set<std::string_view> sizes;
    for (size_t index = 2; index < words.size(); index += 2) {
        const heap::ObjectIndex knot =
            analysis.tree().graph().ids().find(parse_integer<uint64_t>(words[index]).value());
        ASSERT_EQ(analysis.tree().retained_by(knot), parse_integer<uint64_t>(words[index + 1]))
            << words[index];
        sizes.insert(words[index + 1]);
    }
    EXPECT_GT(sizes.size(), 50);
}

}  // namespace
}  // namespace perf_java::test
