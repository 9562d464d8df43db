// The help, and the bash completion that is made from it.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <re2/re2.h>

#include <filesystem>

#include "os/text.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using testing::Contains;
using testing::UnorderedElementsAreArray;

Words captures_in(const std::string& text, const std::string& pattern) {
    Words found;
    const RE2 expression{"(?m)" + pattern};
    re2::StringPiece rest{text};
    for (std::string capture; RE2::FindAndConsume(&rest, expression, &capture);) {
        found.push_back(capture);
    }
    return found;
}

/// The overview for an empty name.
std::string help_of(const std::string& command) {
    const Finished finished = run_perf_java(command.empty() ? Words{"--help"} : Words{command, "--help"});
    EXPECT_EQ(finished.status, 0) << command << ": " << finished.err;
    return finished.out;
}

Words listed_commands() {
    return captures_in(help_of(""), "^  ([a-z]+)  ");
}

Words long_flags_of(const std::string& command) {
    return captures_in(help_of(command), "^  (?:-.,|   ) (--[a-z-]+)");
}

/// Each command of each pipeline, without its comment.
Words all_examples() {
    Words examples;
    for (const std::string& command : Words{""} + listed_commands()) {
        examples = examples + captures_in(help_of(command), R"((?:^  |\| )(perf-java [^|#\n]+))");
    }
    return examples;
}

Finished shell_with_product(const std::string& script) {
    const TempFolder folder;
    return run_program({"bash", "-c", script}, "",
                       {.environment = {fmt::format("PATH={}:{}", built(""), std::getenv("PATH"))},
                        .folder = folder.path()});
}

TEST(Help, ListsEveryCommandThatIsForUsers) {
    Words defined;
    for (const auto& file : std::filesystem::directory_iterator{in_checkout("cli")}) {
        if (file.path().extension() == ".cpp") {
            defined = defined + captures_in(read_file(file.path()), R"re(^const Command \w+\{"(\w+)")re");
        }
    }
    EXPECT_THAT(defined, Contains("record"));
    EXPECT_THAT(listed_commands(), UnorderedElementsAreArray(defined));
}

TEST(Help, HasExamplesBeforeItsFlagsAndFitsAHundredColumns) {
    for (const std::string& command : Words{""} + listed_commands()) {
        const std::string help = help_of(command);
        EXPECT_THAT(help, testing::StartsWith("Usage: perf-java " + command));
        EXPECT_THAT(help, testing::HasSubstr("\nExamples:\n  perf-java " + command));
        EXPECT_EQ(captures_in(help, R"(^(\w.*):\n  )").at(0), "Examples");
        EXPECT_THAT(captures_in(help, "^(.{101,}|.* )$"), testing::IsEmpty()) << command;
    }
}

TEST(Help, ExamplesUseOnlyCommandsAndFlagsThatAreListed) {
    const Words examples = all_examples();
    ASSERT_GT(examples.size(), listed_commands().size());
    for (const std::string& example : examples) {
        const std::string command{split(example, " ").at(1)};
        const Words known = long_flags_of(command) + captures_in(help_of(command), "^  (-.),");
        EXPECT_THAT(captures_in(example.substr(0, example.find(" -- ")), " (--?[a-zA-Z][a-z-]*)"),
                    testing::Each(testing::AnyOfArray(known)))
            << example;
    }
}

TEST(Help, ExamplesOnAJvmOrAFileAreNoWrongUsage) {
    int tried = 0;
    for (std::string example : all_examples()) {
        // No process can have this pid, and the folder has no files, so each stops once its flags are
        // checked.
        if (RE2::Replace(&example, " 1234", " 4194305") ||
            RE2::PartialMatch(example, " (report|diff|heap) ")) {
            const Finished finished = shell_with_product(example);
            EXPECT_EQ(finished.status, 1) << example << "\n" << finished.err;
            ++tried;
        }
    }
    EXPECT_GT(tried, 20);
}

/// What bash offers for the last word of the line.
Words completions_of(const std::string& line) {
    const Finished finished = shell_with_product(fmt::format(
        R"(. {}; COMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
           _perf_java perf-java "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}")",
        shell_word(in_checkout("packaging/completion.bash")), line));
    return captures_in(finished.out, R"((\S+))");
}

TEST(Completion, OffersTheCommandsAndTheirFlags) {
    EXPECT_THAT(completions_of("perf-java ''"),
                testing::IsSupersetOf(listed_commands() + Words{"--help", "--version"}));
    EXPECT_THAT(completions_of("perf-java record --du"), testing::ElementsAre("--duration"));
    for (const std::string& command : listed_commands()) {
        EXPECT_THAT(completions_of("perf-java " + command + " --"),
                    UnorderedElementsAreArray(long_flags_of(command) + Words{"--help"}));
    }
}

}  // namespace
}  // namespace perf_java::test
