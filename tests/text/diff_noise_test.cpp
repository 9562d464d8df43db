#include <nlohmann/json.hpp>

#include "formats/format.h"
#include "profile/events.h"
#include "tests/text/commands.h"
#include "tests/tracks/written_stacks.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;

class DiffNoise : public testing::Test {
protected:
    using Json = nlohmann::json;
    /// Stacks, each with a number of samples in a row.
    using Streaks = std::vector<std::pair<std::string, int>>;

    std::string folded(const std::string& text) { return files.add(std::to_string(++count), text); }

    std::string two_methods(int parse, int render) {
        return folded("main;parse " + std::to_string(parse) + "\nmain;render " + std::to_string(render) +
                      "\n");
    }

    /// `values` are those of each sample.
    std::string recording(const ProfileInfo& info, const Streaks& streaks,
                          const std::vector<uint64_t>& values, Detail detail = Detail::times) {
        Profile profile{metrics_of_event(info.event), detail};
        profile.info = info;
        std::chrono::nanoseconds time{};
        for (const auto& [stack, samples] : streaks) {
            for (int sample = 0; sample < samples; ++sample) {
                profile.add({stack_of(profile, stack), 0, time += 100us}, values);
            }
        }
        const std::string path = files / (std::to_string(++count) + ".pb.gz");
        write_profile(profile, output_for(path));
        return path;
    }

    std::string cpu(Extent extent, std::chrono::seconds duration, const Streaks& streaks, int rate = 100) {
        return recording(
            {.event = "cpu-clock", .frequency_hz = 1.0 * rate, .duration = duration, .extent = extent},
            streaks, {1, uint64_t{1'000'000'000} / rate});
    }

    static Finished gate(const Words& words, const std::string& limit = "10") {
        return run_perf_java(Words{"diff", "--fail-above", limit} + words);
    }

    static Json findings(const Words& words) {
        return Json::parse(run_perf_java(Words{"diff", "--json"} + words).out);
    }

    InputFiles files;
    int count = 0;
};

TEST_F(DiffNoise, SaysThatNothingChangedAndWhatWouldHaveShown) {
    const Words runs{two_methods(27, 32), two_methods(36, 26)};
    EXPECT_THAT(output_of(Words{"diff"} + runs),
                AllOf(HasSubstr("Total   within the noise, from 59 to 62 samples (+5.1%, noise 56%)\n"),
                      HasSubstr("There is no change beyond noise.\nTo be seen, the total must grow by 62%"),
                      Not(HasSubstr("parse"))));
    EXPECT_THAT(output_of(Words{"diff", "--all"} + runs),
                testing::ContainsRegex("\\+12.3 .* \\(\\+33%\\)  parse"));
}

TEST_F(DiffNoise, ListsAndColoursOnlyWhatIsBeyondTheNoise) {
    const Words runs{folded("main;hot 500\nmain;same 4490\nmain;rare 10\nmain;gone 3\n"),
                     folded("main;hot 900\nmain;same 4480\nmain;rare 20\n")};
    EXPECT_THAT(output_of(Words{"diff", "--no-normalize"} + runs), HasSubstr(R"(
By self
change  noise  before  after  method
  +400  150.9     500    900  hot

)"));
    const auto fill = [&](const std::string& name, const Words& flags) {
        return xpath_of(output_of(Words{"diff", "--format=svg"} + runs + flags),
                        "string(//*[starts-with(*[1], '" + name + " (')]/*[2]/@fill)");
    };
    EXPECT_THAT(fill("hot", {}), StartsWith("rgb(255,"));
    for (const char* name : {"rare", "gone"}) {
        EXPECT_EQ(fill(name, {}), "rgb(250,250,250)");
        EXPECT_THAT(fill(name, {"--all"}), AllOf(StartsWith("rgb("), Not("rgb(250,250,250)")));
    }
}

TEST_F(DiffNoise, ShowsAUniformDoubling) {
    const Finished finished = gate({cpu(Extent::run, 1s, {{"main;parse", 30}, {"main;render", 30}}),
                                    cpu(Extent::run, 2s, {{"main;parse", 60}, {"main;render", 60}})});
    EXPECT_EQ(finished.status, 3);
    EXPECT_THAT(finished.out, AllOf(HasSubstr("Total   twice the time, from 60 to 120 samples"),
                                    HasSubstr("Whole runs are compared"), Not(HasSubstr("no change"))));
    EXPECT_THAT(finished.err, StartsWith("The gate failed: the total (+100%)"));
}

TEST_F(DiffNoise, ComparesRecordingsOfChosenLengthsByTheSecond) {
    const Words runs{cpu(Extent::window, 10s, {{"main;work", 500}}),
                     cpu(Extent::window, 30s, {{"main;work", 1500}})};
    const Finished equal = gate(runs, "50");
    EXPECT_EQ(equal.status, 0);
    EXPECT_THAT(equal.out,
                AllOf(HasSubstr("from 1,500 to 1,500 samples"), HasSubstr("amounts are for 30.0 s")));
    EXPECT_EQ(gate(runs + Words{"--per=run"}).status, 3);
    EXPECT_EQ(gate({runs[0], cpu(Extent::window, 5s, {{"main;work", 500}})}).status, 3);
}

TEST_F(DiffNoise, DoesNotGuessWhatTheInputsCover) {
    const Words unknown{cpu(Extent::unknown, 10s, {{"work", 500}}),
                        cpu(Extent::unknown, 30s, {{"work", 1500}})};
    EXPECT_THAT(gate(unknown).out, AllOf(HasSubstr("3.0 times the time"), HasSubstr("give --per second")));
    EXPECT_EQ(gate(unknown + Words{"--per=second"}).status, 0);
    EXPECT_THAT(refusal_of({"diff", "--per=second", unknown[0], two_methods(1, 1)}),
                HasSubstr("does not say how long"));

    const Words whole{cpu(Extent::run, 10s, {{"work", 500}}), cpu(Extent::run, 20s, {{"work", 500}})};
    const Finished mixed = gate({whole[0], cpu(Extent::window, 10s, {{"work", 500}})});
    EXPECT_EQ(mixed.status, 1);
    EXPECT_THAT(mixed.err, HasSubstr("some inputs cover a whole run, and some a chosen time"));
    EXPECT_EQ(findings(whole + Words{"--to=5"}).at("per"), "second");
}

TEST_F(DiffNoise, JudgesInputsOfUnknownExtentOnlyIfBothReadingsAgree) {
    const std::string before = cpu(Extent::unknown, 10s, {{"parse", 500}, {"render", 500}});
    const auto against = [&](std::chrono::seconds duration, int parse, int render) {
        return gate({before, cpu(Extent::unknown, duration, {{"parse", parse}, {"render", render}})});
    };
    const Finished longer = against(30s, 1500, 1500);
    EXPECT_EQ(longer.status, 1);
    EXPECT_THAT(longer.err,
                AllOf(HasSubstr("the recordings last 10.0 s and 30.0 s"), HasSubstr("--per run")));
    EXPECT_EQ(against(3s, 450, 450).status, 1) << "Three times as much in each second";
    EXPECT_EQ(against(3s, 150, 150).status, 0);
    EXPECT_EQ(against(10s, 1500, 1500).status, 3);
    EXPECT_THAT(against(30s, 1500, 9000).err, HasSubstr("and 1 method grew"));
}

TEST_F(DiffNoise, GivesTheVerdictOnceWhereTheTextAndTheMessagesMeet) {
    const std::string all = run_program({"sh", "-c", R"("$@" 2>&1)", "sh", built("perf-java"), "diff",
                                         "--fail-above=10", two_methods(500, 500), two_methods(1500, 1500)})
                                .out;
    EXPECT_THAT(all, HasSubstr("The gate failed"));
    EXPECT_EQ(all.find("The gate failed"), all.rfind("The gate failed"));
}

TEST_F(DiffNoise, DoesNotJudgeWholeRunsThatLostTheirStart) {
    const Words whole{cpu(Extent::run, 1s, {{"work", 5000}}), cpu(Extent::run, 1s, {{"work", 5000}})};
    const Words cut = whole + Words{"--from=100ms"};
    const Finished finished = gate(cut);
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("cannot judge: --from cuts whole runs by the clock"));
    EXPECT_THAT(finished.out, AllOf(HasSubstr("do not compare"), Not(HasSubstr("Whole runs are compared"))));
    EXPECT_EQ(findings(cut).at("per"), "cut");
    EXPECT_EQ(findings(cut + Words{"--to=100"}).at("per"), "cut");
    EXPECT_EQ(findings(cut + Words{"--to=400ms"}).at("per"), "second");
    EXPECT_EQ(findings(whole + Words{"--from=0"}).at("per"), "run");
    EXPECT_EQ(gate(cut + Words{"--per=second"}).status, 0);
    EXPECT_THAT(gate(cut + Words{"--per=run"}).out,
                AllOf(HasSubstr("What --from leaves"), HasSubstr("The gate passed")));

    output_of({"report", whole[0], "--from=100ms", "-o", files / "rest.pb.gz"});
    EXPECT_EQ(findings({files / "rest.pb.gz", whole[1]}).at("per"), "unknown");
}

TEST_F(DiffNoise, WarnsThatABusyProgramCannotGrowPerSecond) {
    const auto busy = [&](Extent extent) {
        return Words{cpu(extent, 10s, {{"work", 1000}}), cpu(extent, 10s, {{"work", 1000}})};
    };
    for (const char* limit : {"10", "50"}) {
        const Finished finished = gate(busy(Extent::window), limit);
        EXPECT_EQ(finished.status, 0);
        EXPECT_THAT(finished.err, HasSubstr("always busy passes however slow it gets"));
    }
    EXPECT_EQ(gate(busy(Extent::run), "50").err, "");
}

TEST_F(DiffNoise, TakesAnEventThatNeverHappenedAsZero) {
    const auto contended = [&](int waits) {
        std::vector<Profile> tracks;
        tracks.emplace_back(metrics_of_event("cpu"), Detail::times);
        tracks.push_back(tracks[0].emptied(metrics_of_event("lock"), Detail::times));
        tracks[0].info = {.event = "cpu-clock", .duration = 1s, .extent = Extent::run};
        tracks[1].info = {.event = "lock", .duration = 1s, .extent = Extent::run};
        tracks[0].add({stack_of(tracks[0], "main;work"), 0, 1ms}, std::vector<uint64_t>{1, 1000});
        for (int wait = 1; wait <= waits; ++wait) {
            tracks[1].add({stack_of(tracks[1], "main;enter"), 0, wait * 1ms},
                          std::vector<uint64_t>{500'000, 1});
        }
        const std::string path = files / (std::to_string(++count) + ".pb.gz");
        write_tracks(tracks, output_for(path));
        return path;
    };
    const std::string none = contended(0), few = contended(2), many = contended(100);
    const Words flags{"-e", "lock",           "-o", "-",
                      "-o", files / "a.svg",  "-o", files / "a.html",
                      "-o", files / "a.json", "-o", files / "a.folded"};
    for (const std::string& before : {none, few, many}) {
        const Finished finished = gate(Words{before, none} + flags);
        EXPECT_EQ(finished.status, 0);
        EXPECT_EQ(finished.err, "");
    }
    const Finished worse = gate(Words{none, many} + flags);
    EXPECT_EQ(worse.status, 3);
    EXPECT_THAT(worse.out, HasSubstr("time where there had been none"));
    EXPECT_EQ(gate(Words{none, many, "--include=enter", "--to=0.5", "--metric=contentions"} + flags).status,
              3);
    const Finished doubtful = gate(Words{none, few} + flags);
    EXPECT_EQ(doubtful.status, 0);
    EXPECT_THAT(doubtful.err, HasSubstr("too few to tell from chance"));

    EXPECT_THAT(refusal_of({"diff", none, many, "-e", "alloc"}),
                HasSubstr("no samples of the event 'alloc'"));
    const std::string locks_alone =
        recording({.event = "lock", .duration = 1s, .extent = Extent::run}, {}, {});
    EXPECT_EQ(gate({locks_alone, locks_alone}).status, 0);
    EXPECT_THAT(refusal_of({"diff", none, cpu(Extent::run, 1s, {})}), HasSubstr("no samples"));
}

TEST_F(DiffNoise, ListsAndColoursWhatTheGateFailsOn) {
    for (const auto& [runs, grown] :
         {std::pair{Words{two_methods(4500, 500), two_methods(5000, 680)}, "render"},
          std::pair{Words{two_methods(100, 100), two_methods(160, 100)}, "parse"}}) {
        EXPECT_EQ(gate(runs).status, 3);
        EXPECT_THAT(output_of(Words{"diff"} + runs),
                    AllOf(Not(HasSubstr("no change")), HasSubstr(std::string{"%  "} + grown)));
        EXPECT_EQ(findings(runs).at("changed"), true);
        const std::string svg = output_of(Words{"diff", "--format=svg"} + runs);
        const std::string frame = std::string{"//*[starts-with(*[1], '"} + grown + " (')]";
        EXPECT_THAT(xpath_of(svg, "string(" + frame + "/*[1])"),
                    AllOf(HasSubstr("; amount +"), Not(HasSubstr("noise"))));
        EXPECT_THAT(xpath_of(svg, "string(" + frame + "/*[2]/@fill)"), StartsWith("rgb(255,"));
    }
}

TEST_F(DiffNoise, ComparesDifferentRatesAsTime) {
    const std::string slow = cpu(Extent::run, 5s, {{"work", 500}});
    const Finished equal = gate({slow, cpu(Extent::run, 5s, {{"work", 5000}}, 1000)});
    EXPECT_EQ(equal.status, 0);
    EXPECT_THAT(equal.out, AllOf(HasSubstr("from 5.00 s to 5.00 s"), HasSubstr("different rates")));
    EXPECT_EQ(gate({slow, cpu(Extent::run, 10s, {{"work", 500}}, 50)}).status, 3);
}

TEST_F(DiffNoise, GoesByTheNumberOfWeighedSamplesAndNotByTheirSum) {
    const auto allocated = [&](int samples, uint64_t bytes, Detail detail = Detail::times) {
        return recording({.event = "alloc"}, {{"main;byte[]", samples}}, {bytes, bytes / 16}, detail);
    };
    EXPECT_EQ(gate({allocated(1000, 1 << 19), allocated(1500, 1 << 19)}).status, 3);
    EXPECT_EQ(gate({allocated(100, 10 << 19), allocated(130, 10 << 19)}).status, 0);

    const Words sums{allocated(1000, 1 << 19, Detail::totals), allocated(1500, 1 << 19, Detail::totals)};
    const Finished unknown = gate(sums);
    EXPECT_EQ(unknown.status, 1);
    EXPECT_THAT(unknown.err, HasSubstr("does not say how many samples"));
    EXPECT_EQ(
        gate({"--before", sums[0], allocated(1010, 1 << 19, Detail::totals), "--after", sums[1]}).status, 3);
}

TEST_F(DiffNoise, KnowsATimerThatFellInStepWithALoop) {
    const auto in_turns = [&](int parse, int render, int turns) {
        Streaks streaks;
        while (turns-- > 0) {
            streaks.insert(streaks.end(), {{"main;parse", parse}, {"main;render", render}});
        }
        return cpu(Extent::run, 1s, streaks);
    };
    EXPECT_EQ(gate({in_turns(7, 105, 1), in_turns(2, 2, 28)}).status, 0);
    EXPECT_EQ(gate({in_turns(1, 15, 7), in_turns(2, 2, 28)}).status, 3);
    // Phases are streaks too.
    EXPECT_EQ(gate({in_turns(500, 4500, 1), in_turns(750, 4250, 1)}).status, 3);
}

TEST_F(DiffNoise, AllowsTheJitMoreDriftThanTheProgram) {
    const auto run = [&](const std::string& method, int samples) {
        return folded("Shop.main 2000\n" + method + " " + std::to_string(samples) + "\n");
    };
    EXPECT_EQ(gate({run("C2Compiler::compile_method", 2500), run("C2Compiler::compile_method", 4200)}).status,
              0);
    EXPECT_EQ(gate({run("Shop.compile", 2500), run("Shop.compile", 4200)}).status, 3);
    EXPECT_EQ(gate({run("GCTaskThread::run", 100), run("GCTaskThread::run", 1000)}).status, 3);
}

TEST_F(DiffNoise, TheGateIgnoresAShareThatRoseBecauseOtherCodeGotFaster) {
    const Finished finished = gate({two_methods(5000, 5000), two_methods(5000, 1000)}, "25");
    EXPECT_EQ(finished.status, 0);
    EXPECT_EQ(finished.err, "");
    EXPECT_THAT(finished.out, testing::ContainsRegex("\\+33.3 .* \\(0%\\)  parse"));
}

TEST_F(DiffNoise, TheLimitIsOfAMethodsOwnAmount) {
    const Words runs{two_methods(1000, 9000), two_methods(1500, 8500)};
    for (const char* limit : {"0", "2.5", "10%", "49.9"}) {
        EXPECT_EQ(gate(runs, limit).status, 3) << limit;
    }
    EXPECT_EQ(gate(runs, "50").status, 0);
    EXPECT_EQ(gate(runs + Words{"-o", files / "a.svg", "-o", files / "a.json"}).status, 3);
    EXPECT_THAT(read_file(files / "a.svg"), HasSubstr("</svg>"));
    EXPECT_EQ(Json::parse(read_file(files / "a.json")).at("gate").at("result"), "failed");
}

TEST_F(DiffNoise, TheGateSaysWhenItSeesTooLittle) {
    const Finished rough = gate({two_methods(50, 50), two_methods(60, 60), "-o", files / "a.svg"});
    EXPECT_EQ(rough.status, 0);
    EXPECT_THAT(rough.err, HasSubstr("its limit of 10% is within the noise"));
    const Finished blind = gate({two_methods(3, 3), two_methods(6, 6), "--json"});
    EXPECT_EQ(blind.status, 1);
    EXPECT_THAT(blind.err, HasSubstr("too few samples"));
    EXPECT_EQ(Json::parse(blind.out).at("gate").at("result"), "undecided");
    EXPECT_EQ(gate({folded("a 0\nb 1\n"), two_methods(0, 1)}).status, 1);
}

TEST_F(DiffNoise, TheSpreadOfSeveralRunsCounts) {
    const auto runs = [&](std::initializer_list<int> parses) {
        Words paths;
        for (const int parse : parses) {
            paths.push_back(two_methods(parse, 50'000));
        }
        return paths;
    };
    const Words steady = runs({9900, 10'000, 10'100});
    const Words slower = runs({12'900, 13'000, 13'100});
    EXPECT_EQ(gate(Words{"--before"} + steady + Words{"--after"} + slower).status, 3);
    EXPECT_EQ(gate(Words{"--before"} + steady + Words{"--after"} + runs({8000, 13'000, 18'000})).status, 0);

    const std::string expected = output_of(Words{"diff", "--before"} + steady + Words{"--after"} + slower);
    EXPECT_THAT(expected, HasSubstr(" and 2 more runs (60,000 samples on average)"));
    EXPECT_EQ(output_of(Words{"diff"} + steady + Words{"--after"} + slower), expected);
    EXPECT_EQ(output_of({"diff", "--after=" + slower[0], "--before", steady[0], "--bef", steady[1], "--limit",
                         "9", steady[2], "--after", slower[1], "--", slower[2]}),
              expected);
}

TEST_F(DiffNoise, ARegressionCannotHideInItsOwnSpread) {
    const auto status = [&](std::initializer_list<int> before, std::initializer_list<int> after) {
        Words words;
        for (const auto& [flag, parses] : {std::pair{"--before", before}, std::pair{"--after", after}}) {
            words.emplace_back(flag);
            for (const int parse : parses) {
                words.push_back(two_methods(parse, 4500));
            }
        }
        return gate(words).status;
    };
    EXPECT_EQ(status({500, 490, 510, 505, 495}, {1500, 1490, 1510, 1505, 4500}), 3);
    EXPECT_EQ(status({500, 490, 510, 505, 495}, {1000, 980, 1020, 1010, 2000}), 3);
    EXPECT_EQ(status({500, 490, 510}, {1500, 2000, 2500}), 3);
    EXPECT_EQ(status({500, 490}, {2000, 3000}), 3);
    EXPECT_EQ(status({500}, {2000, 30'000}), 3);
    // One bad run is no regression.
    EXPECT_EQ(status({500, 490, 510, 505, 495}, {500, 490, 510, 505, 4500}), 0);
    EXPECT_EQ(status({500, 1500, 900}, {1600, 700, 2000}), 0);
}

TEST_F(DiffNoise, DriftCanBeChosen) {
    const Words runs{two_methods(50'000, 50'000), two_methods(55'000, 55'000)};
    EXPECT_EQ(gate(runs, "5").status, 0);
    EXPECT_EQ(gate(runs + Words{"--drift=2%"}, "5").status, 3);
}

TEST_F(DiffNoise, JsonHasTheFindings) {
    const Words runs{folded("main;a\"b 1000\nmain;same 9000\n"),
                     folded("main;a\"b 2000\nmain;same 9000\nnew 900\n")};
    const Json json = findings(runs + Words{"--fail-above=20"});
    EXPECT_EQ(json.at("before").at("files"), Json{runs[0]});
    EXPECT_EQ(json.at("unit"), "samples");
    EXPECT_EQ(json.at("changed"), true);
    EXPECT_EQ(json.at("total").at("change"), 1900);
    const Json& regressions = json.at("gate").at("regressions");
    ASSERT_EQ(regressions.size(), 2);
    EXPECT_EQ(regressions[0].at("method"), "a\"b");
    EXPECT_EQ(regressions[0].at("amount").at("growth_percent"), 100);
    EXPECT_TRUE(regressions[1].at("amount").at("growth_percent").is_null());
    const Json& same = json.at("methods").at(0);
    EXPECT_EQ(same.at("name"), "same");
    EXPECT_EQ(same.at("self").at("share").at("before"), 90);
    EXPECT_EQ(same.at("self").at("share").at("beyond_noise"), true);
    EXPECT_EQ(same.at("self").at("amount").at("beyond_noise"), false);

    EXPECT_EQ(findings({runs[0], runs[0]}).at("methods").size(), 0);
    EXPECT_EQ(findings({runs[0], runs[0], "--all"}).at("methods").size(), 3);
    EXPECT_TRUE(findings(runs + Words{"-o", files / "a.svg"}).at("gate").is_null());
    EXPECT_THAT(read_file(files / "a.svg"), HasSubstr("</svg>"));
}

TEST_F(DiffNoise, RefusesNonsense) {
    const Words runs{two_methods(1, 1), two_methods(1, 1)};
    for (const char* limit : {"", "%", "ten", "-1", "10%%", "nan", "inf", "1e3", "10 ", "0x10", "1,5"}) {
        EXPECT_THAT(misuse_of(Words{"diff", "--fail-above", limit} + runs), HasSubstr("fail-above")) << limit;
    }
    EXPECT_THAT(misuse_of(Words{"diff", "--per=hour"} + runs), HasSubstr("--per cannot take"));
    EXPECT_THAT(misuse_of(Words{"diff", "--json", "--format=svg"} + runs), HasSubstr("different formats"));
    EXPECT_THAT(misuse_of(Words{"diff", runs[0]} + runs), HasSubstr("--before"));
    EXPECT_THAT(misuse_of(Words{"diff", "--before"} + runs), HasSubstr("--after"));
    EXPECT_THAT(misuse_of({"diff", runs[0], runs[0], "--after", runs[1]}), HasSubstr("twice on one side"));
}

}  // namespace
}  // namespace perf_java::test
