#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

class Diff : public testing::Test {
protected:
    InputFiles files;
    std::string before = files.add("before", "main;parse;scan 60\nmain;old 20\nmain;same 19\nmain;rare 1\n");
    std::string after = files.add("after", "main;parse;scan 15\nmain;fresh 25\nmain;same 10\n");

    std::string text_diff(const Words& flags) const {
        return replaced(output_of(Words{"diff", "--all", before, after} + flags), files / "", "");
    }
};

TEST_F(Diff, ComparesSharesBySelfAndByTotal) {
    EXPECT_EQ(text_diff({}), R"(Before  before (100 samples)
After   after (50 samples)
Total   half the samples, from 100 to 50 samples (-50%, noise 36%)
Amounts are as recorded, so the inputs should cover the same work or the same time.
To be seen, the total must grow by 49%, and a method with a tenth of it by 228%.

Shares are of each profile's own total, and changes are in percentage points.
The amount is a method's own growth, in brackets if that is within the noise.

By self
change  noise  before  after   amount  method
 +50.0   28.9    0.0%  50.0%      new  fresh
 -30.0   26.4   60.0%  30.0%     -75%  scan
 -20.0   20.0   20.0%   0.0%    -100%  old
  -1.0    5.9    1.0%   0.0%  (-100%)  rare
  +1.0   22.8   19.0%  20.0%   (-47%)  same

By total
change  noise  before   after   amount  method
 +50.0   31.2    0.0%   50.0%      new  fresh
 -30.0   28.7   60.0%   30.0%     -75%  parse
 -30.0   28.7   60.0%   30.0%     -75%  scan
 -20.0   21.5   20.0%    0.0%    -100%  old
  -1.0    6.2    1.0%    0.0%  (-100%)  rare
  +1.0   24.6   19.0%   20.0%   (-47%)  same
   0.0    0.7  100.0%  100.0%     -50%  main

New
change  noise  before  after  amount  method
 +50.0   31.2    0.0%  50.0%     new  fresh

Vanished
change  noise  before  after   amount  method
 -20.0   21.5   20.0%   0.0%    -100%  old
  -1.0    6.2    1.0%   0.0%  (-100%)  rare
)");
}

TEST_F(Diff, KeepsTheDecimalOfAChangeThatRoundsUp) {
    before = files.add("before", "a 990\nb 10\n");
    after = files.add("after", "a 98003\nb 1997\n");
    EXPECT_THAT(text_diff({}), HasSubstr("  +1.0    1.9    1.0%"));
}

TEST_F(Diff, ComparesAmountsWhenAsked) {
    EXPECT_THAT(text_diff({"--no-normalize", "--limit=1"}),
                AllOf(HasSubstr("   -45   26.4      60     15  scan\n(4 more;"),
                      HasSubstr("   -50   39.3     100     50  main\n")));
}

TEST_F(Diff, FindsNoChangeBetweenTwoRunsOfOneProgram) {
    before = files.add("before", shop_text());
    after = files.add("after",
                      repeated(replaced(shop_text(), "$14.0x0000000800c03000", "$9.0x0000000800c01234"), 3));
    EXPECT_THAT(text_diff({}),
                testing::EndsWith("By self: none\n\nBy total: none\n\nNew: none\n\nVanished: none\n"));
    EXPECT_THAT(text_diff({"--raw-names"}), HasSubstr("Lambda$9/0x0000000800c01234.run"));
}

TEST_F(Diff, DrawsWhatVanishedBesideWhatGrew) {
    EXPECT_THAT(xpath_of(text_diff({"--format=svg"}), "string(//*[@id='frames'])"),
                AllOf(HasSubstr("old (before 10 samples, 20.00%; after 0 samples, 0.00%; -20.00%)"),
                      HasSubstr("rare (before 0.5 samples, 1.00%; after 0 samples, 0.00%; -1.00%)"),
                      HasSubstr("fresh (before 0 samples, 0.00%; after 25 samples, 50.00%; +50.00%)"),
                      HasSubstr("parse (before 30 samples, 60.00%; after 15 samples, 30.00%; -30.00%)")));
}

TEST_F(Diff, FiltersBothSidesBeforeItScales) {
    EXPECT_EQ(text_diff({"--format=folded", "--include=scan|old"}),
              "main;old 3.75 0\nmain;parse;scan 11.25 15\n");
}

TEST_F(Diff, WeighsDifferentRatesByTime) {
    const std::string header =
        "# event : name = cpu-clock, { sample_period, sample_freq } = RATE, freq = 1\n";
    before = files.add("before", replaced(header, "RATE", "99") + shop_text());
    after = files.add("after", replaced(header, "RATE", "999") + shop_text());
    EXPECT_THAT(text_diff({"--no-normalize"}),
                AllOf(HasSubstr("different rates"), HasSubstr("from 100 ms to 100 ms")));
    EXPECT_THAT(text_diff({"--no-normalize", "--metric=cpu"}), HasSubstr("By self: none"));
}

TEST_F(Diff, NamesWhatIsWrong) {
    EXPECT_THAT(misuse_of({"diff", before}), HasSubstr("diff needs two files"));
    EXPECT_THAT(misuse_of({"diff", before, after, "--format=pprof"}), HasSubstr("cannot hold a comparison"));
    EXPECT_THAT(refusal_of({"diff", before, after, "--include=old"}),
                HasSubstr("/after: --include 'old' leaves no"));
    EXPECT_THAT(misuse_of({"difffolded", before}), HasSubstr("difffolded needs two files"));
}

TEST_F(Diff, DifffoldedJoinsAsTheScriptDoes) {
    EXPECT_EQ(output_of({"difffolded", before, after}),
              "main;fresh 0 25\nmain;old 20 0\nmain;parse;scan 60 15\nmain;rare 1 0\nmain;same 19 10\n");
    EXPECT_EQ(output_of({"difffolded", "-n", before, after}),
              "main;fresh 0 25\nmain;old 10 0\nmain;parse;scan 30 15\nmain;rare 0 0\nmain;same 9 10\n");
    EXPECT_EQ(output_of({"difffolded", "-ns", files.add("a", "f_[j];0x1f 1\nf_[j];0xAB 2\n"), "-"},
                        "f_[j];0x2 6\n"),
              "f_[j];0x... 6 6\n");
}

}  // namespace
}  // namespace perf_java::test
