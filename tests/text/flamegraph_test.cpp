#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

using namespace std::string_literals;

constexpr const char* small_graph = "main;b;leaf 1000\nmain;a;leaf 2000\nmain 990\nmain;tiny 10\n";

std::string drawn(const Words& flags, std::string_view folded = small_graph) {
    return output_of(Words{"flamegraph"} + flags, folded);
}

/// The XPath of the first frame whose tooltip starts with `name`.
std::string frame_path(const std::string& name) {
    return "//*[@id='frames']/*[starts-with(*[1], '" + name + " (')]";
}

std::string tooltip_of(const std::string& svg, const std::string& name) {
    return xpath_of(svg, "string(" + frame_path(name) + "/*[1])");
}

std::string rect_of(const std::string& svg, const std::string& name, const std::string& attribute) {
    return xpath_of(svg, "string(" + frame_path(name) + "/*[2]/@" + attribute + ")");
}

std::string text_of(const std::string& svg, const std::string& id) {
    return xpath_of(svg, "string(//*[@id='" + id + "'])");
}

TEST(Flamegraph, LaysFramesOutByNameAndWeight) {
    const std::string svg = drawn({"--width=1020"});
    EXPECT_EQ(tooltip_of(svg, "all"), "all (4,000 samples, 100%)");
    EXPECT_EQ(tooltip_of(svg, "a"), "a (2,000 samples, 50.00%)");
    EXPECT_EQ(rect_of(svg, "a", "x"), "257.5");
    EXPECT_EQ(rect_of(svg, "a", "width"), "500.0");
    EXPECT_EQ(rect_of(svg, "b", "x"), "757.5");
    EXPECT_EQ(std::stod(rect_of(svg, "main", "y")) - std::stod(rect_of(svg, "a", "y")), 16);
    EXPECT_EQ(svg, drawn({"--width=1020", "--hash"}));
}

TEST(Flamegraph, TakesTheScriptsTexts) {
    const std::string svg =
        drawn({"--title", "-server", "--subt=Second", "--notes", "a <note>", "-countname", "ms",
               "--nametype=Method:", "--fonttype=Mono", "--fontsize=10", "--factor=0.5"});
    EXPECT_EQ(text_of(svg, "title"), "-server");
    EXPECT_EQ(text_of(svg, "subtitle"), "Second");
    EXPECT_EQ(
        xpath_of(svg, "concat(/*/*[1], '|', /*/@font-family, '|', /*/@font-size, '|', //@data-name-type)"),
        "a <note>|Mono, sans-serif|10|Method:");
    EXPECT_EQ(tooltip_of(svg, "a"), "a (1,000 ms, 50.00%)");
    EXPECT_EQ(text_of(drawn({"--title", ""}), "title"), "Flame Graph");
}

TEST(Flamegraph, TakesTheScriptsGeometry) {
    const std::string icicle = drawn({"--inverted", "--height=30"});
    EXPECT_EQ(text_of(icicle, "title"), "Icicle Graph");
    EXPECT_EQ(std::stod(rect_of(icicle, "a", "y")) - std::stod(rect_of(icicle, "main", "y")), 30);
    EXPECT_THAT(drawn({"--minwidth=2.9"}), HasSubstr("tiny"));
    EXPECT_THAT(drawn({"--minwidth=3"}), Not(HasSubstr("tiny")));
    EXPECT_THAT(drawn({"--minwidth=26%"}), AllOf(HasSubstr(">a ("), Not(HasSubstr(">b ("))));
    EXPECT_EQ(tooltip_of(drawn({"--total=8000"}), "a"), "a (2,000 samples, 25.00%)");
    EXPECT_THAT(run_perf_java({"flamegraph", "--total=10"}, small_graph).err,
                HasSubstr("--total is less than"));
    EXPECT_EQ(tooltip_of(drawn({"--reverse"}), "leaf"), "leaf (3,000 samples, 75.00%)");
}

TEST(Flamegraph, CutsALabelToItsFrameAndDropsThePackageFirst) {
    const auto label = [](const char* font_width) {
        return xpath_of(
            drawn({"--width=123", "--fontsize=10", "--fontwidth", font_width}, "com.shop.Cärt.total 1\n"),
            "string(//*[@id='frames']/*[2]/*[3])");
    };
    EXPECT_EQ(label("0.5"), "com.shop.Cärt.total");
    EXPECT_EQ(label("1"), "Cärt.total");
    EXPECT_EQ(label("2"), "..tal");
}

TEST(Flamegraph, AFlameChartKeepsTheOrderOfTheLines) {
    const std::string svg = drawn({"--flamechart", "--width=420"}, "m;z 1\nm;z 1\nm;a 1\nm;z 1\n");
    EXPECT_EQ(text_of(svg, "title"), "Flame Chart");
    EXPECT_EQ(xpath_of(svg, frame_path("z") + "/*[2]/@x"), " x=\"10.0\"\n x=\"310.0\"");
    EXPECT_EQ(rect_of(svg, "a", "x"), "210.0");
}

TEST(Flamegraph, ColoursByKindAndHidesTheSuffixes) {
    const std::string svg = drawn({"--color=java"}, "f 1\nf_[j];f_[i];f_[k];A::f 1\n");
    EXPECT_THAT(svg, Not(HasSubstr("_[")));
    EXPECT_EQ(text_of(svg, "legend"), "JavainlinedC++native or otherkernel");
    std::set<std::string> colours;
    for (const char* palette :
         {"hot", "mem", "io", "red", "green", "blue", "aqua", "yellow", "purple", "orange"}) {
        EXPECT_TRUE(colours.insert(rect_of(drawn({"--colors", palette}), "a", "fill")).second) << palette;
    }
    const auto colour = [](const char* palette, const char* name) {
        return rect_of(drawn({"--colors", palette}, "a;Perl_run;/app/x.js;--;waker 1\n"), name, "fill");
    };
    EXPECT_EQ(colour("chain", "a"), colour("blue", "a"));
    EXPECT_EQ(colour("chain", "waker"), colour("aqua", "waker"));
    EXPECT_EQ(colour("wakeup", "a"), colour("aqua", "a"));
    EXPECT_EQ(colour("js", "/app/x.js"), colour("green", "/app/x.js"));
    EXPECT_EQ(colour("perl", "Perl_run"), colour("green", "Perl_run"));
    EXPECT_THAT(drawn({"--bgcolors=#102030"}), HasSubstr("stop-color=\"#102030\""));
}

TEST(Flamegraph, KeepsRandomColoursInPaletteMap) {
    const InputFiles files;
    files.add("palette.map", "a->rgb(1,2,3)\r\nold->operator->rgb(4,5,6)\n");
    const auto draw = [&] {
        return run_perf_java({"flamegraph", "--cp", "--random"}, small_graph, {.folder = files.path()});
    };
    const std::string first = draw().out;
    EXPECT_EQ(rect_of(first, "a", "fill"), "rgb(1,2,3)");
    EXPECT_EQ(rect_of(draw().out, "leaf", "fill"), rect_of(first, "leaf", "fill"));
    EXPECT_THAT(read_file(files / "palette.map"), HasSubstr("old->operator->rgb(4,5,6)\n"));
    files.add("palette.map", "a->\"><script>\n");
    EXPECT_THAT(draw().err, HasSubstr("Cannot read line 1 of palette.map"));
}

TEST(Flamegraph, AddsAttributesByName) {
    const InputFiles files;
    const std::string svg =
        drawn({"--nameattr",
               files.add("names", "a\thref=a.html?x=1&y=2\tclass=big\nb\ttitle=Mine <3\tg_extra=k='v'\n")});
    EXPECT_EQ(
        xpath_of(svg, "concat(name(//*[@class='big']), ' ', //*[@class='big']/@*[local-name()='href'])"),
        "a a.html?x=1&y=2");
    EXPECT_EQ(xpath_of(svg, "string(//*[@k='v']/*[1])"), "Mine <3");
    EXPECT_THAT(refusal_of({"flamegraph", "--nameattr", files.add("bad", "a\tid=1\nno tab\n")}, small_graph),
                HasSubstr("Cannot read line 2 of"));
}

TEST(Flamegraph, ReadsAndWritesAnotherEncoding) {
    EXPECT_EQ(tooltip_of(drawn({"--encoding=ISO-8859-1"},
                               "gr\xf6\xdf"
                               "e 1\n"),
                         "größe"),
              "größe (1 sample, 100.00%)");
    EXPECT_EQ(tooltip_of(drawn({"--encoding=Shift_JIS"}, "\x95\x5c\x8e\xa6 1\nmain 1\n"), "表示"),
              "表示 (1 sample, 50.00%)");
}

TEST(Flamegraph, TwoCountsMakeADifferentialGraph) {
    const std::string input = "m;grew 10 60\nm;shrank 70 20\nm;same 20 20\n";
    const std::string svg = drawn({}, input);
    EXPECT_EQ(tooltip_of(svg, "grew"), "grew (60 samples, 60.00%; +50.00%)");
    EXPECT_EQ(rect_of(svg, "grew", "fill"), "rgb(255,110,110)");
    EXPECT_EQ(rect_of(svg, "shrank", "fill"), "rgb(110,110,255)");
    EXPECT_EQ(rect_of(drawn({"--negate"}, input), "grew", "fill"), "rgb(110,110,255)");
    EXPECT_THAT(run_perf_java({"report"}, input).err, HasSubstr("has two numbers"));
}

TEST(Flamegraph, ALeafThatEndsInANumberMakesNoDiff) {
    EXPECT_EQ(tooltip_of(drawn({}, "m;worker 7 30\nm;idle 70\n"), "worker 7"),
              "worker 7 (30 samples, 30.00%)");
    const std::string in_doubt = "m;worker 7 30\nm;worker 8 70\n";
    const Finished finished = run_perf_java({"flamegraph"}, in_doubt);
    EXPECT_EQ(tooltip_of(finished.out, "worker 7"), "worker 7 (30 samples, 30.00%)");
    EXPECT_THAT(finished.err, HasSubstr("--diff yes or --diff no"));
    EXPECT_EQ(drawn({"--diff=no"}, in_doubt), finished.out);
    EXPECT_EQ(tooltip_of(drawn({"--diff=yes"}, in_doubt), "worker"),
              "worker (100 samples, 100.00%; +85.00%)");
}

TEST(Flamegraph, RefusesABadValueByItsFlag) {
    for (const char* flag : {"--width=5", "--width=wide", "--height=0", "--fontsize=-1", "--fontwidth=0",
                             "--factor=0", "--total=nan", "--minwidth=thin", "--colors=pink",
                             "--bgcolors=#12", "--diff=maybe", "--encoding=UTF-16"}) {
        EXPECT_THAT(misuse_of({"flamegraph", flag}), HasSubstr(std::string{split(flag, "=")[0]}));
    }
}

const std::string hostile_name =
    "</title><script>alert(1)</script>]]>&'\"\x1b[2J\x01\xff\xc2\x9b\xef\xbf\xbf"s;
const std::string hostile_as_shown =
    R"(</title><script>alert(1)</script>]]>&'"\x1b[2J\x01\xff\xc2\x9b\xef\xbf\xbf)";

TEST(HostileNames, StayTextInAnSvg) {
    const std::string script = "count(//*[local-name()='script'])";
    Words flags;
    for (const char* flag : {"--title", "--subtitle", "--notes", "--countname", "--nametype", "--fonttype"}) {
        flags = flags + Words{flag, hostile_name};
    }
    const std::string svg = drawn(flags, "a;" + hostile_name + "\0 1\n"s);
    EXPECT_EQ(xpath_of(svg, script), "1");
    EXPECT_EQ(text_of(svg, "title"), hostile_as_shown);
    EXPECT_THAT(xpath_of(svg, "string(//*[@id='frames']/*[3]/*[1])"),
                StartsWith(hostile_as_shown + "\\x00 (1 "));

    const std::string report = output_of({"report", "--threads", "--format=svg"},
                                         replaced(shop_text(), "main 40/41", hostile_name + " 40/41"));
    EXPECT_EQ(xpath_of(report, script), "1");
    EXPECT_THAT(xpath_of(report, "string(//*[@id='frames'])"), HasSubstr(hostile_as_shown + " (6 samples"));
}

TEST(HostileNames, SendNoControlByteToATerminal) {
    const std::string text = replaced(replaced(shop_text(), "main", hostile_name), "cpu-clock", "e\x1b]0");
    const InputFiles files;
    const std::string path = files.add("\x1b[2J", text + "\x1b[31m\n");
    std::vector<Words> commands{{"stackcollapse"},
                                {"diff", files.add("other", replaced(text, "[2J", "[1J"))}};
    for (const char* view : {"summary", "hot", "tree", "callers", "threads", "lines"}) {
        commands.push_back({"report", "--threads", "--title", hostile_name, "--view", view});
    }
    for (const Words& command : commands) {
        const Finished finished = run_perf_java(command + Words{path});
        EXPECT_EQ(finished.status, 0) << finished.err;
        EXPECT_THAT(finished.out, HasSubstr("\\x1b[2J"));
        EXPECT_TRUE(std::ranges::all_of(finished.out + finished.err, [](char c) {
            return c == '\n' || (c >= ' ' && c <= '~');
        })) << join(command, " ");
    }
}

}  // namespace
}  // namespace perf_java::test
