#include "heap/findings/growth.h"

#include <gmock/gmock.h>

#include "tests/heap/written_heap.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

std::string two_holders(size_t cached, size_t leaked, const std::string& lambda_address) {
    WrittenHeap heap;
    heap.skip(8 * leaked);
    const Id shop = heap.add_class("Shop");
    heap.set_static(shop, "CACHE", add_blobs(heap, cached));
    heap.set_static(shop, "LISTENERS", add_blobs(heap, leaked));
    heap.set_static(
        shop, "TASK",
        heap.add(heap.add_class("Shop$$Lambda+0x" + lambda_address, {"arg$1"}), {add_blobs(heap, 100)}));
    add_blobs(heap, 2 * leaked);
    return heap.file();
}

heap::Growth growth_between(const std::string& before, const std::string& after) {
    heap::LabelTable labels;
    const auto snapshot = [&](const std::string& bytes) {
        const auto dump = open_bytes(bytes);
        const heap::HeapReport report = heap::shallow_report(*dump, {.nodes = SIZE_MAX});
        return heap::Snapshot{report.dump, report.classes, heap::Analysis{*dump, labels, {}}.holders()};
    };
    return heap::compare_heaps(snapshot(before), snapshot(after));
}

TEST(HeapGrowth, BlamesOnlyTheHolderThatGrew) {
    const heap::Growth growth = growth_between(two_holders(500, 2, "7f01"), two_holders(500, 102, "7f02"));

    ASSERT_EQ(growth.holders->size(), 1);
    const heap::HolderChange& change = growth.holders->front();
    EXPECT_EQ(change.holder, "Shop.LISTENERS");
    EXPECT_EQ(heap::bytes_gained(change), 100 * (1024 + 4));
    EXPECT_EQ(change.name, "byte[]");
    EXPECT_EQ(change.objects_after - change.objects_before, 100);
    EXPECT_THAT(growth.classes, ElementsAre(Field(&heap::ClassChange::name, "byte[]"),
                                            Field(&heap::ClassChange::name, "java.lang.Object[]")));
}

TEST(HeapGrowth, ShowsAGrowthThatAShrinkingHides) {
    const heap::Growth growth = growth_between(two_holders(200, 100, "1"), two_holders(100, 200, "1"));

    EXPECT_THAT(*growth.holders, ElementsAre(Field(&heap::HolderChange::holder, "Shop.LISTENERS"),
                                             Field(&heap::HolderChange::holder, "Shop.CACHE")));
    EXPECT_THAT(*growth_between(two_holders(5, 5, "1"), two_holders(5, 5, "2")).holders, IsEmpty());
}

auto holder_is(const std::string& name) {
    return Field(&heap::HolderChange::holder, name);
}

TEST(HeapGrowth, DoesNotBlameACacheThatARequestIsUsing) {
    const auto file = [](size_t leaked, bool is_in_use) {
        WrittenHeap heap;
        const Id table = add_blobs(heap, 500);
        const Id cache = heap.add(heap.add_class("Cache", {"table"}), {table});
        heap.set_static(heap.add_class("Shop"), "CACHE", cache);
        heap.set_static(heap.add_class("Events"), "ALL", add_blobs(heap, leaked));
        heap.add_thread("main", is_in_use ? std::vector{cache, table} : std::vector<Id>{});
        return heap.file();
    };

    EXPECT_THAT(*growth_between(file(10, false), file(14, true)).holders,
                ElementsAre(holder_is("Events.ALL")));
    EXPECT_THAT(*growth_between(file(10, true), file(14, false)).holders,
                ElementsAre(holder_is("Events.ALL")));
}

TEST(HeapGrowth, TellsTwoInstancesOfOneClassApart) {
    const auto file = [](size_t old_count, size_t new_count) {
        WrittenHeap heap;
        const Id box = heap.add_class("Box", {"map"});
        heap.set_static(heap.add_class("App"), "INSTANCE",
                        heap.add(heap.add_class("Service", {"old", "fresh"}),
                                 {heap.add(box, {add_blobs(heap, old_count)}),
                                  heap.add(box, {add_blobs(heap, new_count)})}));
        return heap.file();
    };

    EXPECT_THAT(
        *growth_between(file(200, 100), file(100, 200)).holders,
        ElementsAre(holder_is("Box.map, under Service.fresh"), holder_is("Box.map, under Service.old")));
}

TEST(HeapGrowth, TakesNoLossInACutDumpForAShrinking) {
    const std::string after = two_holders(500, 100, "1");
    const heap::Growth growth = growth_between(two_holders(500, 2, "1"), after.substr(0, after.size() / 3));

    EXPECT_THAT(growth.classes, IsEmpty());
    EXPECT_THAT(*growth.holders,
                testing::Each(testing::ResultOf(heap::bytes_gained<heap::HolderChange>, testing::Gt(0))));
}

}  // namespace
}  // namespace perf_java::test
