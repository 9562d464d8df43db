#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "os/output_file.h"
#include "tests/heap/written_heap.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

const Words all_views{"summary",      "classes", "dominators", "paths",
                      "reachability", "loaders", "threads",    "inspections"};

class HeapCommand : public testing::Test {
protected:
    std::string write_dump(const std::string& name, size_t orders,
                           const std::string& class_name = "shop/Order$Line") {
        WrittenHeap heap;
        const Id order_class = heap.add_class(class_name, {"card"});
        std::vector<Id> all(orders);
        std::ranges::generate(
            all, [&] { return heap.add(order_class, {heap.add_string("hunter2" + std::string(993, '.'))}); });
        heap.set_static(heap.add_class("Shop"), "ORDERS", heap.add_array(all));
        heap.add_thread(class_name, {all[0]});
        write_file(folder / name, heap.file());
        return folder / name;
    }

    static std::string output_of(const Words& arguments) {
        const Finished run = run_perf_java(arguments);
        EXPECT_EQ(run.status, 0) << run.err;
        EXPECT_EQ(run.err, "");
        return run.out;
    }

    TempFolder folder;
    const std::string dump = write_dump("a.hprof", 50);
};

TEST_F(HeapCommand, WritesTheClassesAsAnArrayOfJson) {
    output_of({"heap", dump, "--view", "classes", "-o", folder / "x.json"});
    const json classes = json::parse(read_file(folder / "x.json"));

    EXPECT_THAT(classes, testing::Contains(json{{"name", "shop.Order$Line"},
                                                {"instances", 50},
                                                {"shallow_bytes", 50 * 16},
                                                {"retained_bytes", 50 * (16 + 16 + 1016)},
                                                {"loader", "boot"}}));
    const json shallow = json::parse(output_of({"heap", dump, "--shallow", "--format", "json"}));
    EXPECT_EQ(shallow.size(), classes.size());
    EXPECT_TRUE(shallow.at(0).at("retained_bytes").is_null());
}

TEST_F(HeapCommand, ShowsNoContentsUnlessAsked) {
    for (const std::string& view : all_views) {
        for (const std::string format : {"text", "json", "svg"}) {
            EXPECT_THAT(output_of({"heap", dump, "--view", view, "--format", format, "--limit", "0"}),
                        Not(HasSubstr("hunter2")))
                << view;
        }
    }
    EXPECT_THAT(output_of({"heap", dump, "--view", "dominators", "--contents"}), HasSubstr(" \"hunter2..."));
    output_of({"heap", dump, "--contents", "-o", folder / "x.html"});
    EXPECT_EQ(run_program({"stat", "-c%a", folder / "x.html"}).out, "600\n");
}

TEST_F(HeapCommand, TakesJsonAsReportDoes) {
    const std::string expected = output_of({"heap", dump, "--format=json"});
    EXPECT_EQ(output_of({"heap", dump, "--json"}), expected);
    EXPECT_EQ(output_of({"heap", dump, "--json", "-o", folder / "x.txt"}), expected);
    EXPECT_THAT(read_file(folder / "x.txt"), Not(testing::StartsWith("{")));
    EXPECT_EQ(output_of({"heap", dump, "--json", "-o", folder / "x"}), "");
    EXPECT_EQ(read_file(folder / "x"), expected);
    EXPECT_EQ(run_perf_java({"heap", dump, "--json", "--format=svg"}).status, 2);
}

TEST_F(HeapCommand, KeepsNamesAsText) {
    const std::string odd = write_dump("odd.hprof", 50, "<b>\"\x1b[2J\n\xff&{}");
    for (const std::string& view : all_views) {
        const std::string text = output_of({"heap", odd, "--view", view});
        EXPECT_EQ(text.find_first_of("\x1b\xff"), std::string::npos) << view;
        EXPECT_TRUE(json::accept(output_of({"heap", odd, "--view", view, "--format", "json"}))) << view;
    }
    EXPECT_THAT(output_of({"heap", odd}), HasSubstr(R"(in 49 <b>"\x1b[2J\x0a\xff&{}.)"));
    const std::string svg = output_of({"heap", odd, "--format", "svg"});
    EXPECT_THAT(svg, HasSubstr("static Shop.ORDERS"));
    EXPECT_EQ(run_program({"xmllint", "--nonet", "--noout", "-"}, svg).status, 0);
}

TEST_F(HeapCommand, KeepsThePageUnderTenMegabytes) {
    std::mt19937 random{1};
    WrittenHeap heap;
    for (int index = 0; index < 5000; ++index) {
        // No packing shortens these.
        std::string name(index == 0 ? 60'000 : 990, ' ');
        std::ranges::generate(name, [&] { return static_cast<char>('A' + random() % 58); });
        heap.add_root(heap.add(heap.add_class("a/" + name)));
    }
    write_file(dump, heap.file());
    output_of({"heap", dump, "-o", folder / "x.html"});

    EXPECT_THAT(std::filesystem::file_size(folder / "x.html"),
                testing::AllOf(testing::Gt(4'000'000), testing::Lt(10'000'000)));
}

TEST_F(HeapCommand, TakesAClassAsUsersTypeIt) {
    const std::string paths = output_of({"heap", dump, "--class", "shop.Order$Line"});
    EXPECT_THAT(paths, HasSubstr("50 shop.Order$Line with 800 B:\n    class Shop\n    > static Shop.ORDERS"));
    for (const std::string name : {"Order.Line", "Line", "shop/Order$Line", " Order$Line "}) {
        EXPECT_EQ(output_of({"heap", dump, "--class", name}), paths) << name;
    }
    EXPECT_EQ(output_of({"heap", dump, "--class", "[B"}), output_of({"heap", dump, "--class", "byte[]"}));

    const Finished run = run_perf_java({"heap", dump, "--class", "order"});
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.err, "error: The dump has no object of a class 'order'\n  fix: It has shop.Order$Line.\n");
}

TEST_F(HeapCommand, RefusesWrongUsageBeforeAnyWork) {
    for (const Words& flags : std::vector<Words>{{"--view", "hot"},
                                                 {"-o", folder / "x.folded"},
                                                 {"--limit", "-1"},
                                                 {"--shallow", "--view", "paths"},
                                                 {"--format", "json", "-o", dump},
                                                 {dump}}) {
        EXPECT_EQ(run_perf_java(Words{"heap", dump} + flags).status, 2) << flags.back();
    }
    EXPECT_THAT(run_perf_java({"heap", folder.path()}).err, HasSubstr("is a folder"));
    ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
    EXPECT_THAT(run_perf_java({"heap", folder / "pipe"}).err, HasSubstr("Save it to a file first"));
    EXPECT_THAT(run_perf_java({"report", dump}).err, HasSubstr("perf-java heap"));
}

TEST_F(HeapCommand, ComparesDumpsInEachFormat) {
    const std::string later = write_dump("b.hprof", 150);

    EXPECT_THAT(output_of({"diff", dump, later}),
                testing::ContainsRegex(R"(\+103 KiB .* Shop.ORDERS +\+100 shop.Order\$Line)"));
    output_of(
        {"diff", dump, later, "-o", folder / "d.json", "-o", folder / "d.svg", "-o", folder / "d.html"});
    EXPECT_EQ(json::parse(read_file(folder / "d.json")).at("holders").at(0).at("holder"), "Shop.ORDERS");
    EXPECT_THAT(read_file(folder / "d.svg"), HasSubstr("static Shop.ORDERS"));
    EXPECT_THAT(read_file(folder / "d.html"), HasSubstr("</html>"));

    write_file(folder / "p.folded", "a;b 1\n");
    EXPECT_THAT(run_perf_java({"diff", dump, folder / "p.folded"}).err,
                HasSubstr("p.folded is no heap dump"));
    EXPECT_EQ(run_perf_java({"diff", dump, later, "--include", "Shop"}).status, 2);
    EXPECT_THAT(run_perf_java({"diff", dump, later, "--fail-above", "10"}).err,
                HasSubstr("--fail-above is for profiles"));
    EXPECT_EQ(run_perf_java({"diff", dump, folder / "p.folded", "--after", later}).status, 2);
    EXPECT_EQ(output_of({"diff", dump, later, "--json"}), read_file(folder / "d.json"));
}

TEST_F(HeapCommand, ComparesListsOfClassesAsUsersSaveThem) {
    const std::string later = write_dump("b.hprof", 150);
    const std::string list = output_of({"heap", dump, "--shallow", "--format", "json"});
    write_file(folder / "a.json", list);
    const std::string expected = output_of({"diff", folder / "a.json", later});
    EXPECT_THAT(expected, testing::ContainsRegex(R"(\+100  shop.Order\$Line)"));

    write_file(folder / "a.json", "\xef\xbb\xbf" + json::parse(list).dump(2) + "\r\n");
    EXPECT_EQ(output_of({"diff", folder / "a.json", later}), expected);
    write_file(folder / "a.json", output_of({"heap", dump, "--format", "json"}));
    EXPECT_EQ(output_of({"diff", folder / "a.json", later}), expected);
    write_file(folder / "a.json", output_of({"heap", dump, "--shallow", "--format", "json", "--limit", "1"}));
    const Finished shortened = run_perf_java({"diff", folder / "a.json", later});
    EXPECT_THAT(shortened.err, HasSubstr("The list looks shortened"));
    EXPECT_THAT(shortened.out, Not(HasSubstr("shop.Order")));
    write_file(folder / "a.json", list.substr(0, list.size() - 10));
    EXPECT_THAT(run_perf_java({"diff", folder / "a.json", later}).err,
                HasSubstr("a.json is no list of classes: parse error"));
}

TEST_F(HeapCommand, KeepsReadingAStoredListOfClasses) {
    EXPECT_THAT(output_of({"diff", in_checkout("tests/heap/samples/classes.json"), dump}),
                testing::ContainsRegex(R"(\+480 B +320 B +800 B +\+30  shop.Order\$Line)"));
}

}  // namespace
}  // namespace perf_java::test
