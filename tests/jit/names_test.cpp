#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "jit/map_lines.h"
#include "os/text.h"
#include "profile/spelling.h"
#include "tests/jit/sample_code.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;

TEST(CleanName, GivesValidUtf8OnOneLine) {
    EXPECT_EQ(clean_name("a b<init>\\"), "a b<init>\\");
    EXPECT_EQ(clean_name("gr\xc3\xbc\xc3\x9f \xe6\x97\xa5"), "grüß 日");
    EXPECT_EQ(clean_name("\xed\xa0\xbd\xed\xb8\x80"), "😀");
    EXPECT_EQ(clean_name("a\nb\r\x7f"), R"(a\x0ab\x0d\x7f)");
    EXPECT_EQ(clean_name("a\xc0\x80z"), R"(a\x00z)");
    EXPECT_EQ(clean_name("\xed\xa0\xbd!"), R"(\xed\xa0\xbd!)");
    EXPECT_EQ(clean_name("\xed\xb8\x80\xed\xa0\xbd"), R"(\xed\xb8\x80\xed\xa0\xbd)");
    EXPECT_EQ(clean_name("\xe6\x97"), R"(\xe6\x97)");
}

RC_GTEST_PROP(CleanName, LeavesNothingToCleanInAnyBytes, ()) {
    const auto pieces = *rc::gen::container<std::vector<std::string>>(
        rc::gen::oneOf(rc::gen::arbitrary<std::string>(),
                       rc::gen::element<std::string>("\xed\xa0\xbd", "\xed\xb8\x80", "\xc0\x80", "\xf0\x9f",
                                                     "\xef\xbf\xbf")));
    const std::string clean = clean_name(join(pieces, ""));
    RC_ASSERT(printable(clean) == clean);
    RC_ASSERT(clean_name(clean) == clean);
}

TEST(ReadableName, SpellsClassesAsJavaDoes) {
    EXPECT_EQ(readable_name(*method_of_f("root")), "com.ex.F.root");
    EXPECT_EQ(readable_class_name("[[I"), "int[][]");
    EXPECT_EQ(readable_class_name("[Ljava/util/Map$Entry;"), "java.util.Map$Entry[]");
    EXPECT_EQ(readable_class_name("LI;"), "I");
    EXPECT_EQ(readable_class_name("LF$1;"), "F$1");
    EXPECT_EQ(readable_class_name("[["), "[][]");
}

TEST(ReadableName, DropsWhatChangesWithEachRunUnlessRaw) {
    for (const char* lambda : {"Lex/F$$Lambda$7/1831932724;", "Lex/F$$Lambda$7/0x0000000840060840;",
                               "Lex/F$$Lambda$7.0x00007f3c00001200;", "Lex/F$$Lambda.0x000076b400040210;"}) {
        EXPECT_EQ(readable_class_name(lambda), "ex.F$$Lambda") << lambda;
    }
    EXPECT_EQ(readable_class_name("Lex/F$$Lambda$7/183;", true), "ex.F$$Lambda$7.183");
}

TEST(MapName, IsSpelledAsEachOptionSays) {
    const std::pair<const char*, const char*> names[] = {
        {"", "Lcom/ex/F;::root"},
        {"msig", "Lcom/ex/F;::root(J)J"},
        {"dottedclass", "Lcom.ex.F;::root"},
        {"cleanclass", "com/ex/F::root"},
        {"dottedclass,cleanclass", "com.ex.F::root"},
        {"sourcepos", "Lcom/ex/F;::root(F.java:8)"},
        {"annotate_java_frames", "Lcom/ex/F;::root_[j]"},
        {"msig,dottedclass,cleanclass,sourcepos,annotate_java_frames", "com.ex.F::root(J)J(F.java:8)_[j]"},
        {"unfold", "Lcom/ex/F;::leaf in Lcom/ex/F;::root"},
        {"unfoldsimple", "Lcom/ex/F;::leaf"},
        {"unfoldsimple,unfold", "Lcom/ex/F;::leaf"},
        {"unfoldall,unfold,unfoldsimple", "Lcom/ex/F;::root->Lcom/ex/F;::mid->Lcom/ex/F;::leaf"},
        {"unfoldall,annotate_java_frames", "Lcom/ex/F;::root_[j]->Lcom/ex/F;::mid_[i]->Lcom/ex/F;::leaf_[i]"},
        {"unfoldall,use_semicolon_unfold_delimiter", "Lcom/ex/F;::root;Lcom/ex/F;::mid;Lcom/ex/F;::leaf"}};
    for (const auto& [options, name] : names) {
        EXPECT_EQ(map_name_at(inlining_code(), 0x1010, parse_map_options(options)), name) << options;
    }
}

TEST(MapName, HasNoPositionThatIsUnknownAndIsNeverTooShortForPerf) {
    EXPECT_EQ(map_name_at(plain_code(0, 1, "run"), 0, parse_map_options("sourcepos")), "Lcom/ex/F;::run");
    EXPECT_EQ(map_name_at({0, 1, "ic"}, 0, {}), "ic_stub");
    EXPECT_EQ(map_name_at({0, 1, "Interpreter"}, 0, parse_map_options("annotate_java_frames")),
              "Interpreter");
}

TEST(AgentOptions, AreWholeWordsBetweenCommasOrSpaces) {
    const AgentOptions options = parse_agent_options(" msig, ,unfoldall\tfollow,nomsig unfoldal,\r\n");
    EXPECT_EQ(options.map, (MapOptions{.unfold = Unfold::all, .signatures = true}));
    EXPECT_TRUE(options.follow);
    EXPECT_THAT(options.unknown, ElementsAre("nomsig", "unfoldal"));
}

TEST(AgentOptions, TakeAPathUpToTheNextComma) {
    const AgentOptions options = parse_agent_options("jitdump dir=/a b=c ,journal_kb=4,connect=/tmp/s");
    EXPECT_EQ(options.folder, "/a b=c");
    EXPECT_EQ(options.socket, "/tmp/s");
    EXPECT_EQ(options.journal_bytes, 4096);
    EXPECT_TRUE(options.jitdump && options.follow);
    EXPECT_THAT(options.unknown, ElementsAre());
}

TEST(AgentOptions, KeepTheirDefaultAfterABadValue) {
    for (const char* word : {"dir=", "dir=here", "dir", "journal_kb=", "journal_kb=0", "journal_kb=-1",
                             "journal_kb=4k", "journal_kb=99999999999", "msig=1"}) {
        const AgentOptions options = parse_agent_options(word);
        EXPECT_THAT(options.unknown, ElementsAre(word));
        EXPECT_EQ(options.folder, "/tmp");
        EXPECT_EQ(options.journal_bytes, AgentOptions{}.journal_bytes);
    }
}

TEST(AgentOptions, ThatTheMessageListsAreAllKnown) {
    EXPECT_THAT(parse_agent_options(known_options).unknown, ElementsAre("journal_kb=N"));
}

}  // namespace
}  // namespace perf_java::test
