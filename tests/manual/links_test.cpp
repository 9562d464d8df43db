#include <gmock/gmock.h>
#include <re2/re2.h>

#include <filesystem>
#include <set>

#include "os/fd.h"
#include "os/text.h"
#include "tests/support/places.h"

namespace perf_java::test {
namespace {

std::string without_code_blocks(const std::filesystem::path& page) {
    std::string text = read_file(page);
    RE2::GlobalReplace(&text, "(?ms)^ *```.*?^ *```", "");
    return text;
}

/// As GitHub makes them from the headings.
std::set<std::string> anchors_of(const std::filesystem::path& page) {
    std::set<std::string> anchors;
    const std::string text = without_code_blocks(page);
    re2::StringPiece rest{text};
    for (std::string heading; RE2::FindAndConsume(&rest, "(?m)^#+ (.*)$", &heading);) {
        RE2::GlobalReplace(&heading, R"(\]\([^)]*\)|[^\w -])", "");
        std::ranges::transform(heading, heading.begin(),
                               [](char letter) { return letter == ' ' ? '-' : char(std::tolower(letter)); });
        std::string anchor = heading;
        for (int repeat = 1; !anchors.insert(anchor).second; ++repeat) {
            anchor = heading + "-" + std::to_string(repeat);
        }
    }
    return anchors;
}

TEST(Manual, EveryRelativeLinkLeadsToAFileAndAHeading) {
    std::vector<std::filesystem::path> pages{in_checkout("README.md"), in_checkout("CHANGELOG.md")};
    for (const auto& file : std::filesystem::recursive_directory_iterator{in_checkout("docs")}) {
        if (file.path().extension() == ".md") {
            pages.push_back(file.path());
        }
    }
    int links = 0;
    for (const std::filesystem::path& page : pages) {
        std::string text = without_code_blocks(page);
        RE2::GlobalReplace(&text, "`[^`\n]*`", "");
        re2::StringPiece rest{text};
        for (std::string path, anchor;
             RE2::FindAndConsume(&rest, R"(\]\(([^):#]*)#?([^):]*)\))", &path, &anchor); ++links) {
            const std::filesystem::path target = path.empty() ? page : page.parent_path() / path;
            EXPECT_TRUE(exists(target) && (anchor.empty() || anchors_of(target).contains(anchor)))
                << page.string() << " links to " << path << "#" << anchor;
        }
    }
    EXPECT_GT(links, 100);
}

}  // namespace
}  // namespace perf_java::test
