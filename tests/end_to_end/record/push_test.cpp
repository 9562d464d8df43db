// What signals do to the sending that goes on after a recording.
#include "tests/end_to_end/record/recording.h"
#include "tests/exports/mock_server.h"
#include "tests/support/terminal.h"

namespace perf_java::test {
namespace {

const std::string some_work = "i=0; while [ $((i += 1)) -lt 200000 ]; do :; done";

TEST(LastPush, DoesNotKeepSigtermFromTheCommand) {
    setenv("no_proxy", "127.0.0.1", 1);
    const MockServer server;
    Background record{record_command(
        {"--push", server.url(), "--", "sh", "-c",
         "trap 'echo shutting down; exit 0' TERM; " + some_work + "; echo ready; while :; do :; done"})};
    record.wait_for_output("ready");
    record.child().signal(SIGTERM);
    record.wait_for_output("shutting down");
    server.take().answer(200);
    EXPECT_EQ(record.child().wait(), 0) << record.output();
}

TEST(LastPush, ShowsOnATerminalAndEndsAtCtrlC) {
    const MockServer server;
    const Terminal terminal{Words{"env", "no_proxy=127.0.0.1"} +
                            record_command({"--push", server.url(), "--", "sh", "-c", some_work})};
    terminal.wait_for_text("Pushing: 1 request left");
    terminal.press({"C-c"});
    EXPECT_EQ(terminal.exit_status(), 1);
    EXPECT_THAT(terminal.screen(), HasSubstr("Pushed 0 of 1 profiles"));
}

}  // namespace
}  // namespace perf_java::test
