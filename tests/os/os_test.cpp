#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "os/child.h"
#include "os/error.h"
#include "os/flags.h"
#include "os/mappings.h"
#include "os/output_file.h"
#include "os/text.h"
#include "tests/support/places.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;

TEST(Printable, KeepsTextAndEscapesTheRest) {
    EXPECT_EQ(printable("größe 日本 😀"), "größe 日本 😀");
    EXPECT_EQ(printable("a\033[2J\n\x7f"), "a\\x1b[2J\\x0a\\x7f");
    EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
    EXPECT_EQ(printable("\xff\xc0\x80\xe6\x97"), "\\xff\\xc0\\x80\\xe6\\x97");
    EXPECT_EQ(printable("\xed\xa0\x80\xef\xbf\xbf"), "\\xed\\xa0\\x80\\xef\\xbf\\xbf");
}

TEST(ProseList, HasOneAnd) {
    EXPECT_EQ(prose_list({"a"}), "a");
    EXPECT_EQ(prose_list({"a", "b"}), "a and b");
    EXPECT_EQ(prose_list({"a", "b", "c"}), "a, b and c");
}

TEST(ShellWord, ComesBackFromAShellUnchanged) {
    const std::string word = "it's $HOME `x` *";
    EXPECT_EQ(run_program({"sh", "-c", "printf %s " + shell_word(word)}).out, word);
}

TEST(OutputFile, LeavesTheOldFileUntilItIsCommitted) {
    const TempFolder folder;
    write_file(folder / "out", "old");
    OutputFile{folder / "out"}.write(std::string(1 << 20, 'x'));

    EXPECT_EQ(read_file(folder / "out"), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder.path()}, {}), 1);
}

TEST(OutputFile, ReplacesALinkAndSparesItsTarget) {
    const TempFolder folder;
    write_file(folder / "precious", "kept");
    std::filesystem::create_symlink(folder / "precious", folder / "out");
    write_file(folder / "out", "new");

    EXPECT_EQ(read_file(folder / "precious"), "kept");
    EXPECT_EQ(read_file(folder / "out"), "new");
}

TEST(OutputFile, RefusesABadPathBeforeAnyWork) {
    const TempFolder folder;
    EXPECT_THROW(OutputFile{folder / "absent/out"}, Error);
    EXPECT_THROW(OutputFile{folder.path()}, Error);
    EXPECT_THROW(OutputFile{""}, Error);
}

TEST(Child, GivesOutputAndStatus) {
    const Finished finished =
        run_program({"sh", "-c", "cat; echo $WORD >&2; exit 3"}, "in", {.environment = {"WORD=err"}});
    EXPECT_EQ(finished.out, "in");
    EXPECT_EQ(finished.err, "err\n");
    EXPECT_EQ(finished.status, 3);
    EXPECT_THROW(run_program({"no-such-program"}), Error);
}

TEST(Mappings, KeepsSpacesInAPathAndSeesDeletion) {
    const auto mappings =
        parse_mappings("1000-3000 r-xp 00002000 fe:00 42      /my jdk/libjvm.so (deleted)\n");
    ASSERT_EQ(mappings.size(), 1);
    EXPECT_EQ(mappings[0].path, "/my jdk/libjvm.so");
    EXPECT_EQ(mappings[0].file_offset, 0x2000);
    EXPECT_TRUE(mappings[0].deleted && mappings[0].executable);
}

TEST(Flags, TakePrefixesRepeatsAndOtherArguments) {
    std::string colors;
    std::optional<int> width;
    Flags flags{"test"};
    flags.add("colors", "NAME", colors, "").add("width,w", "N", width, "");

    EXPECT_THAT(
        *flags.parse(std::vector<std::string>{"--color=hot", "a", "-w", "7", "--colors", "java", "-"}),
        ElementsAre("a", "-"));
    EXPECT_EQ(colors, "java");
    EXPECT_EQ(width, 7);
    EXPECT_THROW(flags.parse(std::vector<std::string>{"--width=wide"}), UsageError);
}

}  // namespace
}  // namespace perf_java::test
