// The job of docs/ci.md, as it is printed there, on a real repository and a real JVM.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "os/output_file.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class CiJob : public testing::Test {
protected:
    Finished shell(const std::string& script) const {
        const std::string path =
            fmt::format("PATH={}:{}:{}", built(""), default_jdk().tool(""), std::getenv("PATH"));
        return run_program({"sh", "-ec", script}, "", {.environment = {path}, .folder = folder.path()});
    }

    void write_bench(int parsing) const {
        std::filesystem::create_directories(folder / "src");
        write_file(folder / "src/Bench.java", fmt::format(R"(public class Bench {{
    static volatile long sink;
    static void parse(int n) {{ long x = sink; for (int i = 0; i < n; i++) x = x * 31 + (x >>> 7); sink = x; }}
    static void render(int n) {{ long x = sink; for (int i = 0; i < n; i++) x = x * 17 + (x >>> 5); sink = x; }}
    public static void main(String[] arguments) {{
        for (int pass = 0; pass < 500; pass++) {{ parse({} * 100000); render(100000); }}
    }}
}})",
                                                          parsing));
    }

    TempFolder folder;
};

TEST_F(CiJob, FailsOnASlowerMethodAndPassesOnAFasterOne) {
    const std::string manual = read_file(in_checkout("docs/ci.md"));
    const size_t start = manual.find("# sh perf-gate.sh");
    ASSERT_NE(start, std::string::npos);
    write_file(folder / "perf-gate.sh", manual.substr(start, manual.find("```", start) - start));
    write_bench(1);
    ASSERT_EQ(shell("git init -q; git add src; git -c user.name=a -c user.email=a@b commit -qm base").status,
              0);
    write_bench(8);

    const Finished job = shell("sh perf-gate.sh HEAD");
    ASSERT_EQ(job.status, 3) << job.out << job.err;
    EXPECT_THAT(job.out, HasSubstr("Whole runs are compared"));
    EXPECT_THAT(job.out, testing::ContainsRegex("The gate failed.* self +Bench.parse\n"));
    EXPECT_THAT(read_file(folder / "perf-gate/diff.html"), HasSubstr("</html>"));
    const json findings = json::parse(read_file(folder / "perf-gate/diff.json"));
    EXPECT_EQ(findings.at("after").at("files").size(), 5);
    EXPECT_EQ(findings.at("gate").at("result"), "failed");

    const Finished back = shell(
        "perf-java diff --include Bench.parse --fail-above 10 --before perf-gate/after-* --after "
        "perf-gate/before-*");
    EXPECT_EQ(back.status, 0) << back.out << back.err;
}

TEST_F(CiJob, ARecordingThatIsCutShortCoversAChosenTime) {
    const Workload endless{default_jdk(), {"Split", "600"}};
    for (const char* name : {"one.pb.gz", "other.pb.gz"}) {
        const Finished recorded =
            run_perf_java({"record", endless.pid_text(), "-d", "500ms", "-o", folder / name});
        ASSERT_EQ(recorded.status, 0) << recorded.err;
    }
    EXPECT_EQ(json::parse(shell("perf-java diff --json one.pb.gz other.pb.gz").out).at("per"), "second");

    // The command goes on until its recording has been written.
    const Finished cut =
        shell("perf-java record -d 500ms -o cut.pb.gz -- sh -c 'until [ -e cut.pb.gz ]; do :; done'");
    ASSERT_EQ(cut.status, 0) << cut.err;
    EXPECT_EQ(json::parse(shell("perf-java diff --json one.pb.gz cut.pb.gz").out).at("per"), "second");
}

}  // namespace
}  // namespace perf_java::test
