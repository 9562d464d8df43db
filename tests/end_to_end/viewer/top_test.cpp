#include <gmock/gmock.h>

#include <csignal>

#include "os/text.h"
#include "tests/support/terminal.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Top : public testing::Test {
protected:
    Words top(const Words& flags = {}) const {
        return Words{built("perf-java"), "top", jvm.pid_text(), "--refresh=0.2", "--window=1h"} + flags;
    }

    static void wait_until(const Terminal& terminal, const testing::Matcher<std::string>& matcher) {
        std::string screen;
        eventually([&] { return matcher.Matches(screen = terminal.screen()); });
        EXPECT_THAT(screen, matcher);
    }

    Workload jvm{default_jdk(),
                 {"-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Latecomer::*", "Latecomer"}};
};

TEST_F(Top, NamesCodeThatIsCompiledLaterAndObeysItsKeys) {
    const Terminal terminal{top()};
    terminal.wait_for_text("Callers of Latecomer.early");
    wait_until(terminal, ContainsRegex("Callers of Latecomer.early *\n[^\n]*% +[0-9,]+  Latecomer.work"));
    EXPECT_THAT(terminal.screen(), Not(HasSubstr("Latecomer.late")));

    terminal.press({"p"});
    terminal.wait_for_text("PAUSED");
    jvm.type("\n");
    terminal.press({"s"});
    terminal.wait_for_text("by total");
    EXPECT_THAT(terminal.screen(), Not(HasSubstr("Latecomer.late")));
    terminal.press({"p"});
    terminal.wait_for_text("compiled  Latecomer.late");
    terminal.wait_for_text("Latecomer.early");

    terminal.press({"r"});
    wait_until(terminal, testing::AllOf(HasSubstr("Latecomer.late"), Not(HasSubstr("Latecomer.early"))));

    terminal.press({"/", "r\\.work|r\\.late", "Enter", "s"});
    terminal.wait_for_text("by name, matching r\\.work|r\\.late");
    terminal.wait_for_text("Callers of Latecomer.late");
    terminal.press({"Down"});
    terminal.wait_for_text("Callers of Latecomer.work");

    terminal.press({"t"});
    wait_until(terminal, ContainsRegex("w\\\\x1b\\[2Jérker +Latecomer.late"));

    terminal.press({"q"});
    EXPECT_EQ(terminal.exit_status(), 0);
    EXPECT_THAT(terminal.screen(), Not(HasSubstr("q quit")));
    EXPECT_TRUE(jvm.is_alive());
}

TEST_F(Top, FollowsAResizeAndLeavesItsTableWhenTheJvmExits) {
    const Terminal terminal{top({"--limit=5"}), 120, 30};
    terminal.wait_for_text("Callers of Latecomer.early");
    const auto footer_is_on_line = [&](size_t line) {
        return testing::Truly([line](const std::string& screen) {
            const size_t at = screen.find("q quit");
            return at != std::string::npos &&
                   std::count(screen.data(), screen.data() + at, '\n') + size_t{1} == line;
        });
    };
    wait_until(terminal, footer_is_on_line(30));
    terminal.resize(49, 10);
    wait_until(terminal, testing::AllOf(footer_is_on_line(10), HasSubstr("  ..comer.early\n")));
    terminal.resize(5, 2);
    terminal.resize(140, 40);
    wait_until(terminal, testing::AllOf(footer_is_on_line(40), HasSubstr("Callers of Latecomer.early")));

    jvm.type("\n\n");
    ASSERT_TRUE(eventually([&] { return !jvm.is_alive(); }));
    EXPECT_EQ(terminal.exit_status(), 0);
    EXPECT_THAT(terminal.screen(), HasSubstr("Latecomer.early"));
    EXPECT_THAT(terminal.screen(), HasSubstr("note: JVM " + jvm.pid_text() + " has exited"));
    EXPECT_THAT(terminal.screen(), Not(HasSubstr("q quit")));
}

TEST_F(Top, GivesTheTerminalBackAfterCtrlC) {
    const Terminal terminal{
        Words{"sh", "-c", R"(trap : INT; was=$(stty -g); "$@" && [ $was = $(stty -g) ])", "sh"} + top()};
    terminal.wait_for_text("Latecomer.early");
    terminal.press({"C-c"});
    EXPECT_EQ(terminal.exit_status(), 0);
    EXPECT_THAT(terminal.screen(), Not(HasSubstr("q quit")));
}

TEST_F(Top, NeedsNoTerminfoAndNoLocale) {
    const Terminal terminal{
        Words{"env", "-i", "TERM=no-such-terminal", "TERMINFO_DIRS=/none", "LOCPATH=/none"} + top()};
    terminal.wait_for_text("Callers of Latecomer.early");
    terminal.press({"/", "workx", "BSpace", "Enter"});
    terminal.wait_for_text("matching work\n");
    terminal.press({"Escape"});
    wait_until(terminal, Not(HasSubstr("matching")));
    terminal.press({"End"});
    wait_until(terminal, Not(HasSubstr("Callers of Latecomer.early")));
    terminal.press({"Home"});
    terminal.wait_for_text("Callers of Latecomer.early");
    terminal.press({"t"});
    terminal.wait_for_text("érker");
    terminal.press({"q"});
    EXPECT_EQ(terminal.exit_status(), 0);
}

TEST_F(Top, GivesTheTerminalBackWhileItIsSuspended) {
    const std::string job = R"(was=$(stty -g); "$@"; [ $was = $(stty -g) ] && echo as it was; read line; fg)";
    const TempFolder folder;
    const Words noting_its_pid{"sh", "-c", R"(echo $$ >"$0"; exec "$@")", folder / "pid"};
    for (const bool is_by_key : {true, false}) {
        const Terminal terminal{Words{"sh", "-mc", job, "sh"} + noting_its_pid + top()};
        terminal.wait_for_text("Latecomer.early");
        if (is_by_key) {
            terminal.press({"C-z"});
        } else {
            kill(std::stoi(read_file(folder / "pid")), SIGTSTP);
        }
        terminal.wait_for_text("as it was");
        EXPECT_THAT(terminal.screen(), Not(HasSubstr("q quit")));
        terminal.press({"Enter"});
        terminal.wait_for_text("q quit");
        terminal.press({"q"});
        EXPECT_EQ(terminal.exit_status(), 0);
    }
}

TEST_F(Top, PrintsSnapshotsOffATerminalAndOnADumbOne) {
    Background piped{top({"--threads"})};
    piped.wait_for_output("Latecomer.early");
    piped.child().signal(SIGINT);
    EXPECT_EQ(piped.child().wait(), 0);
    EXPECT_THAT(piped.output(), ContainsRegex("samples in the last [0-9.]+ s, [0-9]+ lost"));
    EXPECT_THAT(piped.output(), HasSubstr("w\\x1b[2J"));
    EXPECT_THAT(piped.output(), Not(HasSubstr("\033")));

    for (const std::string setting : {"TERM=dumb", "--unset=TERM"}) {
        const Terminal terminal{Words{"env", setting} + top({"--limit=1"})};
        wait_until(terminal, ContainsRegex("Latecomer.early\n\nJVM [0-9]+ \\(Latecomer\\): cpu"));
        terminal.press({"C-c"});
        EXPECT_EQ(terminal.exit_status(), 0);
    }
}

TEST(TopFlags, AreCheckedBeforeTheJvmIsLookedFor) {
    const std::pair<Words, std::string> cases[] = {{{"--sort=size"}, "--sort cannot take 'size'"},
                                                   {{"--filter=("}, "--filter"},
                                                   {{"--refresh=0"}, "--refresh cannot take '0'"},
                                                   {{"--window=soon"}, "--window cannot take 'soon'"},
                                                   {{"--limit=-1"}, "--limit cannot take -1"},
                                                   {{"-e", "alloc", "--live"}, "top cannot take --live"}};
    for (const auto& [flags, cause] : cases) {
        const Finished finished = run_perf_java(Words{"top", "NoSuchMainClass"} + flags);
        EXPECT_EQ(finished.status, 2);
        EXPECT_THAT(finished.err, HasSubstr(cause));
    }
}

}  // namespace
}  // namespace perf_java::test
