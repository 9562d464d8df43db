// Follows each guide of docs/guides: runs the commands that it shows, with shorter times, against its
// example.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <re2/re2.h>

#include "os/text.h"
#include "tests/support/needs.h"
#include "tests/support/sandbox.h"

namespace perf_java::test {
namespace {

struct Guide {
    std::string name;
    /// A command must print each of these that the guide shows in its output.
    Words culprits;
    int jdk = 17;
};

void PrintTo(const Guide& guide, std::ostream* out) {
    *out << guide.name;
}

struct Step {
    bool is_in_container = false;
    std::string command;
    std::string shown_output;
};

std::vector<Step> steps_of(const std::string& page) {
    std::vector<Step> steps;
    re2::StringPiece rest{page};
    for (std::string block; RE2::FindAndConsume(&rest, "(?s)```console\n(.*?)```", &block);) {
        for (const std::string_view line : split(block, "\n")) {
            std::string place;
            std::string command;
            if (RE2::FullMatch(std::string{line}, R"((container)?\$ (.*))", &place, &command)) {
                steps.push_back({!place.empty(), command, ""});
            } else {
                steps.at(steps.size() - 1).shown_output += fmt::format("{}\n", line);
            }
        }
    }
    return steps;
}

/// The command for a short recording, and with the thread and the times that the last output gives.
std::string as_typed(std::string command, const std::string& last_output) {
    RE2::GlobalReplace(&command, "^sudo ", "");
    RE2::GlobalReplace(&command, R"(-d \d+)", "-d 2");
    RE2::GlobalReplace(&command, R"(^sleep \d+)", "sleep 0.5");
    RE2::GlobalReplace(&command, "for run in 1 2 3", "for run in 1 2");
    // As many samples of allocations as the guide's half a minute has
    RE2::GlobalReplace(&command, "-e alloc", "-e alloc --interval 32k");
    int milliseconds = 0;
    double at = 0;
    int tid = 0;
    if (RE2::PartialMatch(last_output, R"(\n *([3-9]\d\d) ms +[\d:.]+ +([\d.]+) +(\d+) )", &milliseconds, &at,
                          &tid)) {
        RE2::Replace(&command, R"(--thread \d+ --from \S+ --to \S+)",
                     fmt::format("--thread {} --from {:.3f} --to {:.3f}", tid, at, at + milliseconds / 1e3));
    }
    return command;
}

class Guides : public testing::TestWithParam<Guide> {};

TEST_P(Guides, FindTheirCulprits) {
    const Guide& guide = GetParam();
    NEED_ROOT("A JVM that is named by its class needs a pid namespace of its own");
    NEED_JDK(guide.jdk);
    const Sandbox sandbox;
    const Words shell = {"env",
                         "-C",
                         "/tmp",
                         fmt::format("PATH=/tmp:{}:{}", find_jdk(guide.jdk)->tool(""), std::getenv("PATH")),
                         "JDK_JAVA_OPTIONS=-Xmx128m",
                         "sh",
                         "-ec"};
    for (const std::string& file : {built("perf-java"), in_checkout("docs/guides/Shop.java")}) {
        ASSERT_EQ(run_program({"cp", file, sandbox.path_of("/tmp/")}).status, 0);
    }
    const Finished compiled =
        run_program(sandbox.enter() + shell + Words{"javac -J-XX:TieredStopAtLevel=1 Shop.java"});
    ASSERT_EQ(compiled.status, 0) << compiled.err;

    std::optional<Background> shop;
    std::string last_output;
    Words found;
    for (const Step& step : steps_of(read_file(in_checkout("docs/guides/" + guide.name + ".md")))) {
        const std::string command = as_typed(step.command, last_output);
        if (step.shown_output.starts_with("The shop is open")) {
            shop.emplace(sandbox.enter() + shell + Words{"exec " + command});
            shop->wait_for_output("The shop is open");
            continue;
        }
        const Words enter =
            step.is_in_container
                ? Words{"nsenter", "--target", std::to_string(innermost_process(shop.value().pid())), "--pid",
                        "--mount"}
                : sandbox.enter();
        const Finished finished = run_program(enter + shell + Words{command});
        SCOPED_TRACE(fmt::format("{}\n{}{}", command, finished.err, finished.out));
        ASSERT_EQ(finished.status, contains(step.shown_output, "The gate failed") ? 3 : 0);
        for (const std::string& culprit : guide.culprits) {
            if (contains(step.shown_output, culprit)) {
                EXPECT_TRUE(contains(finished.out, culprit)) << culprit;
                found.push_back(culprit);
            }
        }
        last_output = finished.out;
    }
    EXPECT_THAT(found, testing::IsSupersetOf(guide.culprits));
}

INSTANTIATE_TEST_SUITE_P(
    Each, Guides,
    testing::Values(Guide{"high-cpu", {"Shop.validateEmail", "java.lang.String.matches"}},
                    Guide{"slow-but-idle",
                          {"Shop.reserveStock (from Shop.handle)", "+- Shop.reserveStock", "Shop$Inventory"}},
                    Guide{"one-slow-request", {"Shop.reloadTaxRates"}},
                    Guide{"growing-heap", {"Shop.openSession", "Shop.SESSIONS"}},
                    Guide{"growing-rss", {"Shop.compressInvoice", "Shop.INVOICE_ARCHIVE"}},
                    Guide{"virtual-threads",
                          {"Shop.loadOrders (from Shop.handle)", "Shop.queryDatabase < Shop.writeAuditLog"},
                          21},
                    Guide{"containers", {"own pids,mounts", "Shop.validateEmail"}},
                    Guide{"regression-in-ci", {"Shop.validateEmail"}}),
    [](const testing::TestParamInfo<Guide>& guide) {
        std::string name = guide.param.name;
        std::ranges::replace(name, '-', '_');
        return name;
    });

}  // namespace
}  // namespace perf_java::test
