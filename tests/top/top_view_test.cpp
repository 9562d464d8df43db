#include "cli/top/top_view.h"

#include <gmock/gmock.h>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct StackOfThread {
    std::string frames;
    uint64_t weight;
    int32_t tid = 7;
    std::string thread = "main";
};

Profile stretch_of(const std::vector<StackOfThread>& stacks) {
    Profile profile;
    for (const StackOfThread& each : stacks) {
        StackId stack = empty_stack;
        for (const std::string_view name : split(each.frames, ";")) {
            stack = profile.push(stack, profile.intern_frame(name, FrameKind::compiled));
        }
        profile.add({stack, profile.intern(Thread{1, each.tid, profile.intern(each.thread)})}, each.weight);
    }
    return profile;
}

class TopViewTest : public testing::Test {
protected:
    TopViewTest() {
        view.set_title("JVM 1");
        view.add(stretch_of({{"run;parse;read", 40}, {"run;parse;parse", 10}}), 1s);
        view.add(stretch_of({{"work;read", 20, 8, "pool-1"}, {"run;Draw", 30}}), 1s);
    }

    void type(const std::vector<std::string>& keys) {
        for (const std::string& key : keys) {
            view.press(key);
        }
    }

    std::vector<std::string> texts(size_t width = 80, size_t height = 20) {
        std::vector<std::string> shown;
        for (const TopLine& line : view.lines(width, height)) {
            if (!line.text.empty()) {
                shown.push_back((line.style == TopLine::Style::selected ? ">" : "") + line.text);
            }
        }
        return shown;
    }

    std::string screen() { return join(texts(), "\n"); }

    std::string names() const {
        std::string listed;
        const std::string snapshot = view.snapshot(0);
        const std::vector<std::string_view> lines = split(snapshot, "\n");
        for (const std::string_view line : std::span{lines}.subspan(3)) {
            listed += line.substr(line.rfind(' '));
        }
        return listed;
    }

    TopView view{{.window = 3s}};
};

TEST_F(TopViewTest, AddsUpStretchesAndCountsRecursionOnce) {
    EXPECT_THAT(
        texts(),
        ElementsAre("JVM 1", "100 samples in the last 2.0 s, 0 lost, 0 cut, by self",
                    "  self   samples   total  kind      method", "> 60.0%        60   60.0%  compiled  read",
                    " 30.0%        30   30.0%  compiled  Draw", " 10.0%        10   50.0%  compiled  parse",
                    "  0.0%         0   80.0%  compiled  run", "  0.0%         0   20.0%  compiled  work",
                    "Callers of read", " 40.0%        40  parse", " 20.0%        20  work",
                    HasSubstr("q quit")));
}

TEST_F(TopViewTest, ForgetsWhatIsOlderThanTheWindow) {
    view.add(stretch_of({{"late", 5}}), 1s);
    EXPECT_THAT(screen(), HasSubstr("105 samples in the last 3.0 s"));
    view.add(stretch_of({}), 1s);
    EXPECT_THAT(screen(), HasSubstr("55 samples in the last 3.0 s"));
    EXPECT_EQ(names(), " Draw read late run work");
}

TEST_F(TopViewTest, SortsBySelfTotalAndName) {
    type({"s"});
    EXPECT_EQ(names(), " run read parse Draw work");
    type({"s"});
    EXPECT_EQ(names(), " Draw parse read run work");
    type({"s"});
    EXPECT_EQ(names(), " read Draw parse run work");
}

TEST_F(TopViewTest, FiltersAsTheUserTypes) {
    type({"/", "d"});
    EXPECT_EQ(names(), " read Draw");
    type({"Backspace", "D"});
    EXPECT_EQ(names(), " Draw");
    type({"|", "(", "q", "Enter"});
    EXPECT_THAT(screen(), HasSubstr("Filter: D|(q_   (not a whole regular expression)"));
    type({"Backspace", "\xc3", "\xa9", "Backspace", "w", "o", ")", "Enter"});
    EXPECT_EQ(names(), " Draw work");
    EXPECT_THAT(screen(), HasSubstr("matching D|(wo)"));
    type({"Escape", "/", "z", "Enter", "Down"});
    EXPECT_THAT(screen(), HasSubstr("Nothing matches the filter."));
    type({"Escape"});
    EXPECT_EQ(names(), " read Draw parse run work");
    EXPECT_THROW(TopView({.filter = "("}), UsageError);
}

TEST_F(TopViewTest, APauseFreezesTheTableAndLosesNothing) {
    type({"p"});
    for (int second = 0; second < 5; ++second) {
        view.add(stretch_of({{"late", 5}}), 1s);
    }
    type({"s"});
    EXPECT_EQ(names(), " run read parse Draw work");
    EXPECT_THAT(screen(), HasSubstr("PAUSED  100 samples"));
    type({"p"});
    EXPECT_THAT(screen(), HasSubstr("\n15 samples"));
}

TEST_F(TopViewTest, ResetsAndQuits) {
    EXPECT_EQ(view.press("r"), TopView::Request::reset);
    EXPECT_THAT(screen(), HasSubstr("No samples yet."));
    EXPECT_EQ(view.press("q"), TopView::Request::quit);
}

TEST_F(TopViewTest, TheSelectionFollowsItsMethod) {
    type({"End", "Up", "Up"});
    view.add(stretch_of({{"run;parse", 100}}), 1s);
    EXPECT_THAT(screen(), HasSubstr("> 55.0%       110   75.0%  compiled  parse"));
    EXPECT_THAT(screen(), HasSubstr("Callers of parse\n 75.0%       150  run\n  5.0%        10  parse"));
    type({"c"});
    EXPECT_THAT(screen(), Not(HasSubstr("Callers of")));
}

TEST_F(TopViewTest, ShowsThreadsByTheirLatestNames) {
    view.add(stretch_of({{"work;wait", 25, 8, "renamed"}}), 1s);
    type({"t", "Down"});
    EXPECT_THAT(screen(), HasSubstr(" 64.0%        80        7  main                      read\n"
                                    "> 36.0%        45        8  renamed                   wait\n"
                                    "Methods, by self, of renamed\n"
                                    " 20.0%        25  wait\n"
                                    " 16.0%        20  read\n"));
}

TEST_F(TopViewTest, KeepsTheEndOfALongNameAndEscapesControlBytes) {
    view.add(stretch_of({{"com.shop.ééééééééé.Cart.total", 900}, {"\033[2J\xff", 800}}), 1s);
    EXPECT_EQ(texts(52)[3], "> 50.0%       900   50.0%  compiled  ..ééé.Cart.total");
    EXPECT_THAT(screen(), HasSubstr("compiled  \\x1b[2J\\xff"));
}

TEST_F(TopViewTest, FitsEverySizeAndKeepsTheSelectionInSight) {
    view.show_warning("a warning");
    type({"End"});
    for (size_t height = 0; height < 30; ++height) {
        EXPECT_EQ(view.lines(height * 3, height).size(), height);
        EXPECT_EQ(contains(join(texts(80, height), "\n"), ">  0.0%         0   20.0%"), height >= 5)
            << height;
    }
}

}  // namespace
}  // namespace perf_java
