#include <gmock/gmock.h>

#include "heap/live/dump_size.h"
#include "heap/live/histogram.h"

namespace perf_java::heap {
namespace {

const std::string printed_histogram = R"( num     #instances         #bytes  class name (module)
-------------------------------------------------------
   1:            10           4000  [B (java.base@21.0.10)
   2:             2            240  [[Ljava.lang.String; (java.base@21.0.10)
   3:             3             48  shop.Cart$adds an item$1
   4:             1             16  shop.Cart$$Lambda$1/0x00007f0001000a00
   5:             1             24  [Lshop.Cart$$Lambda$1/0x00007f0001000a00;
Total            17           4328)";

std::vector<std::string> names_in_histogram(int jdk_version) {
    std::vector<std::string> names;
    std::ranges::transform(parse_class_histogram(printed_histogram, jdk_version).value(),
                           std::back_inserter(names), &ClassRow::name);
    return names;
}

TEST(LiveHistogram, SpellsNamesAsADumpOfThatJdk) {
    EXPECT_THAT(names_in_histogram(21),
                testing::ElementsAre("byte[]", "java.lang.String[][]", "shop.Cart$adds an item$1",
                                     "shop.Cart$$Lambda$1/0x00007f0001000a00",
                                     "shop.Cart$$Lambda$1/0x00007f0001000a00[]"));
    EXPECT_THAT(names_in_histogram(11),
                testing::IsSupersetOf({"shop.Cart$$Lambda$1", "shop.Cart$$Lambda$1[]"}));
}

TEST(LiveHistogram, IsRefusedUnlessItIsWhole) {
    for (size_t size = 0; size < printed_histogram.size(); ++size) {
        EXPECT_FALSE(parse_class_histogram(printed_histogram.substr(0, size), 21)) << size;
    }
    EXPECT_FALSE(parse_class_histogram(
        "WARNING: Ran out of C-heap; undercounted 5 total instances in data below\n" + printed_histogram,
        21));
}

TEST(DumpBound, WidensOnlyCompressedReferences) {
    const auto bound_of = [](const std::string& name, uint64_t node_bytes) {
        const ClassRow node{"java.util.HashMap$Node", 1, node_bytes};
        return dump_bound_from_histogram(std::vector{node, ClassRow{name, 1, 1012}}) -
               dump_bound_from_histogram(std::vector{node});
    };
    EXPECT_EQ(bound_of("int[]", 32), 1018);
    EXPECT_EQ(bound_of("int[][]", 32), 2025);
    EXPECT_EQ(bound_of("int[][]", 40), 1025);
}

}  // namespace
}  // namespace perf_java::heap
