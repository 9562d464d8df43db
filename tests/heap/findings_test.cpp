#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "heap/output/views.h"
#include "tests/heap/written_heap.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

std::string lines_of(const std::vector<heap::Step>& path) {
    return heap::path_text(path, "");
}

TEST(HeapSuspects, NameTheLastFieldOfTheProgramBeforeTheCrowd) {
    WrittenHeap heap;
    const Id order_class = heap.add_class("Order", {"note"});
    std::vector<Id> orders(1000);
    std::ranges::generate(orders,
                          [&] { return heap.add(order_class, {heap.add_bytes(std::string(992, 'x'))}); });
    const Id list =
        heap.add(heap.add_class("java/util/ArrayList", {"elementData"}), {heap.add_array(orders)});
    heap.set_static(heap.add_class("Shop"), "INSTANCE",
                    heap.add(heap.add_class("Cache", {"orders"}), {list}));
    const heap::HeapReport report = Analysed{heap.file()}.report();

    ASSERT_EQ(report.suspects.size(), 1);
    const heap::Suspect& suspect = report.suspects[0];
    EXPECT_EQ(suspect.retained_bytes, 16 + 4016 + 1000 * 1024);
    EXPECT_EQ(suspect.sentence,
              "Cache.orders, under Shop.INSTANCE, holds 1004 KiB (100% of the live heap) in 1,000 Order. The "
              "bytes are in byte[] (98%).");
    EXPECT_EQ(lines_of(suspect.path),
              "class Shop\n> static Shop.INSTANCE: Cache\n> orders: java.util.ArrayList\n> elementData: "
              "java.lang.Object[]\n> []: Order\n");
    const heap::Holder* holder = &report.holders;
    for (const uint32_t index : suspect.place) {
        holder = &holder->children.at(index);
    }
    EXPECT_EQ(holder->field, "orders");
}

TEST(HeapSuspects, AddUpManySmallFieldsAndLeaveGarbageOut) {
    WrittenHeap heap;
    const Id tables = heap.add_class("Tables");
    for (int index = 0; index < 40; ++index) {
        heap.set_static(tables, "T" + std::to_string(index), add_blobs(heap, 2));
    }
    add_blobs(heap, 500);
    heap.add_root(heap.add_reference("Weak", add_blobs(heap, 500)));

    EXPECT_THAT(Analysed{heap.file()}.report().suspects,
                ElementsAre(Field(&heap::Suspect::holder, "the class Tables")));
}

TEST(HeapSuspects, TellWhenNoOneHolderRetainsTheCrowd) {
    WrittenHeap heap;
    std::vector<Id> blobs(100);
    std::ranges::generate(blobs, [&] { return heap.add_bytes(std::string(1008, 'x')); });
    heap.set_static(heap.add_class("First"), "ALL", heap.add_array(blobs));
    heap.set_static(heap.add_class("Second"), "ALL", heap.add_array(blobs));

    EXPECT_THAT(Analysed{heap.file()}.report().suspects.at(0).sentence,
                HasSubstr("is in 100 byte[], held from several places, such as First.ALL."));
}

TEST(HeapSuspects, KeepSharedObjectsOfOneClassApart) {
    WrittenHeap heap;
    const Id pool_class = heap.add_class("java/util/Pool", {"queue"});
    for (const std::string owner : {"Audit", "Mail", "Web"}) {
        const Id pool = heap.add(pool_class, {add_blobs(heap, owner == "Mail" ? 500 : 1)});
        heap.set_static(heap.add_class(owner), "POOL", pool);
        heap.add_thread(owner, {pool});
    }

    EXPECT_THAT(Analysed{heap.file()}.report().suspects,
                ElementsAre(Field(&heap::Suspect::holder, "Mail.POOL")));
}

TEST(HeapTrees, GiveAPathToWhatHangsFromTheRoot) {
    WrittenHeap heap;
    const Id blobs = add_blobs(heap, 100);
    heap.set_static(heap.add_class("Shop"), "ALL", blobs);
    heap.add_thread("main", {blobs});
    const heap::Holder shared = Analysed{heap.file()}.report().holders.children.at(0);

    EXPECT_EQ(shared.field, "Shop.ALL and others");
    EXPECT_EQ(lines_of(shared.path), "class Shop\n> static Shop.ALL: java.lang.Object[]\n");
}

TEST(HeapSuspects, AddUpThreadsThatLeak) {
    const std::map<std::string, std::string (*)(int)> names{
        {"pool-*-thread-*", [](int index) { return fmt::format("pool-{}-thread-1", index); }},
        {"job *-*",
         [](int index) { return fmt::format("job {:08x}-{:04x}", 0x9e3779b9U * index, 0xfac0 + index); }},
        {"*", [](int index) { return std::string(1 + index % 20, 'x') + std::string(1 + index / 20, 'y'); }}};
    for (const auto& [pool, name_of] : names) {
        WrittenHeap heap;
        for (int index = 0; index < 300; ++index) {
            heap.add_thread(name_of(index), {add_blobs(heap, 2)});
        }
        EXPECT_THAT(Analysed{heap.file()}.report().suspects.at(0).sentence,
                    HasSubstr("under the thread " + pool + ", holds 607 KiB"));
    }
}

TEST(HeapSuspects, BlameNoRootForWhatAwaitsFinalizationAndNoArrayForItsMixedElements) {
    WrittenHeap heap;
    heap.add_root(heap.add_reference("Final", add_blobs(heap, 100)));
    std::vector<Id> mixed;
    mixed.reserve(50);
    for (int index = 0; index < 50; ++index) {
        mixed.push_back(
            heap.add(heap.add_class("Kind" + std::to_string(index), {"data"}), {add_blobs(heap, 1)}));
    }
    heap.set_static(heap.add_class("Shop"), "ALL", heap.add_array(mixed));
    const heap::HeapReport report = Analysed{heap.file()}.report();

    EXPECT_EQ(report.suspects.at(0).holder, "the queue of finalizers and cleaners");
    EXPECT_THAT(report.suspects.at(1).sentence,
                testing::ContainsRegex("^Shop.ALL holds .* in objects of many classes"));
}

TEST(HeapTrees, StayBoundedOnManyShapesAndStillFindALargeHolderAndARareObject) {
    WrittenHeap heap;
    std::mt19937 random{1};
    std::vector<Id> kinds(40);
    std::ranges::generate(
        kinds, [&] { return heap.add_class("Syntax" + std::to_string(random()), {"left", "right"}); });
    const auto grow = [&](const auto& self, int depth, Id leaf) -> Id {
        return depth == 0 ? leaf
                          : heap.add(kinds[random() % kinds.size()],
                                     {self(self, depth - 1, 0), self(self, depth - 1, leaf)});
    };
    std::vector<Id> trees(60);
    std::ranges::generate(trees, [&] { return grow(grow, 11, 0); });
    trees.push_back(grow(grow, 11, heap.add(heap.add_class("Rare"))));
    heap.set_static(heap.add_class("Parser"), "TREES", heap.add_array(trees));
    heap.set_static(heap.add_class("Shop"), "INSTANCE",
                    heap.add(heap.add_class("Registry", {"sessions"}), {add_blobs(heap, 500)}));
    const auto dump = open_bytes(heap.file({.records_in_segment = 10'000}));
    heap::LabelTable labels;
    heap::Analysis analysis{*dump, labels, {{0, 40 << 20, "the box"}}};
    const heap::HeapReport report = analysis.report({.class_name = "Rare"});

    EXPECT_LT(analysis.holders().nodes().size(), dump->objects() / 3);
    EXPECT_EQ(report.holders.retained_bytes, report.dump.bytes);
    EXPECT_THAT(report.suspects, ElementsAre(Field(&heap::Suspect::holder, "Parser.TREES"),
                                             Field(&heap::Suspect::holder, "Registry.sessions")));
    EXPECT_THAT(report.paths.at(0).paths.at(0).steps,
                testing::AllOf(testing::SizeIs(testing::Ge(12)),
                               testing::Each(Field(&heap::Step::field, testing::Ne("...")))));
}

TEST(HeapSuspects, NameTheThreadsAndTheFrameOfALocal) {
    WrittenHeap heap;
    heap.add_thread("worker-1", {add_blobs(heap, 50)});
    heap.add_thread("worker-2", {add_blobs(heap, 100)});
    const heap::HeapReport report = Analysed{heap.file()}.report();

    EXPECT_THAT(report.suspects.at(0).sentence,
                HasSubstr("A local variable of Work.run, under the thread worker-*, holds 151 KiB"));
    EXPECT_EQ(report.threads.at(0).name, "worker-2");
    EXPECT_EQ(report.threads[0].frames.at(0).name, "Work.run(Work.java:7)");
    EXPECT_EQ(report.threads[0].frames[0].locals.at(0).retained_bytes, 416 + 100 * 1024);
}

TEST(HeapPaths, PreferALastingHolderToALocalAndAStrongOneToAWeakOne) {
    WrittenHeap heap;
    const Id order = heap.add(heap.add_class("Order"));
    const Id shop = heap.add_class("Shop");
    heap.set_static(shop, "RECENT", heap.add_reference("Weak", order));
    heap.set_static(shop, "ALL", heap.add(heap.add_class("Box", {"inside"}), {heap.add_array({order})}));
    heap.add_thread("main", {order});

    EXPECT_EQ(lines_of(Analysed{heap.file()}.report("Order").paths.at(0).paths.at(0).steps),
              "class Shop\n> static Shop.ALL: Box\n> inside: java.lang.Object[]\n> []: Order\n");
}

TEST(HeapPaths, AreMergedForAClassAndCountWhatIsLeftOut) {
    WrittenHeap heap;
    const Id shop = heap.add_class("Shop");
    heap.set_static(shop, "FEW", add_blobs(heap, 3));
    heap.set_static(shop, "MANY", add_blobs(heap, 30));
    heap.set_static(shop, "SOFT", heap.add_reference("Soft", add_blobs(heap, 20)));
    const heap::ClassPaths paths =
        Analysed{heap.file()}.analysis.report({.rows = 2, .class_name = "byte[]"}).paths.at(0);

    ASSERT_EQ(paths.paths.size(), 2);
    EXPECT_EQ(paths.paths[0].objects, 30);
    EXPECT_EQ(paths.paths[0].shallow_bytes, 30 * 1024);
    EXPECT_EQ(lines_of(paths.paths[1].steps),
              "class Shop\n> static Shop.SOFT: java.lang.ref.SoftReference\n> referent: "
              "java.lang.Object[]\n> []: byte[]\n");
    EXPECT_EQ(paths.omitted.count, 3);
}

TEST(HeapPaths, FoldAListWhoseNodesAlternate) {
    WrittenHeap heap;
    const Id cell = heap.add_class("Cell", {"link"});
    const Id link = heap.add_class("Link", {"cell"});
    Id head = 0;
    for (int index = 0; index < 500; ++index) {
        head = heap.add(cell, {heap.add(link, {head})});
    }
    heap.set_static(heap.add_class("Chain"), "HEAD", head);
    const heap::Path path = Analysed{heap.file()}.report("Cell").paths.at(0).paths.at(0);

    EXPECT_EQ(path.objects, 499);
    EXPECT_EQ(lines_of(path.steps),
              "class Chain\n> static Chain.HEAD: Cell\n> link: Link\n> cell: Cell (and more in a chain)\n");
}

TEST(HeapPaths, LeaveStepsOutPastADepth) {
    WrittenHeap heap;
    Id head = add_blobs(heap, 100);
    for (int index = 0; index < 300; ++index) {
        head = heap.add(heap.add_class("Step" + std::to_string(index), {"next"}), {head});
    }
    heap.add_root(head);
    const heap::HeapReport report = Analysed{heap.file()}.report("byte[]");

    EXPECT_EQ(report.paths.at(0).paths.at(0).steps.size(), 65);
    EXPECT_EQ(report.paths[0].paths[0].steps.back().field, "...");
    EXPECT_EQ(report.holders.retained_bytes, report.dump.bytes);
}

template <typename Row>
void expect_to_add_up(const Row& row) {
    uint64_t bytes = row.shallow_bytes + row.omitted.bytes;
    for (const Row& child : row.children) {
        bytes += child.retained_bytes;
        expect_to_add_up(child);
    }
    EXPECT_EQ(bytes, row.retained_bytes) << row.name;
}

TEST(HeapTrees, AddUpHoweverFewRowsTheyHave) {
    WrittenHeap heap;
    const Id shop = heap.add_class("Shop");
    for (int index = 1; index < 30; ++index) {
        heap.set_static(shop, "F" + std::to_string(index), heap.add_array({0, add_blobs(heap, index)}));
    }
    add_blobs(heap, 5);
    Analysed analysed{heap.file()};
    for (const size_t nodes : {1, 5, 50, 5000}) {
        const heap::HeapReport report = analysed.analysis.report({.rows = nodes, .nodes = nodes});
        expect_to_add_up(report.holders);
        expect_to_add_up(report.dominators);
        EXPECT_EQ(report.dominators.retained_bytes, report.dump.bytes);
    }
    const heap::Dominator largest = analysed.report().dominators.children.at(0).children.at(0);
    EXPECT_EQ(largest.field, "static Shop.F29");
    EXPECT_EQ(largest.children.at(0).field, "[1]");
}

TEST(HeapAnalysis, SaysWhatItNeedsBeforeItTakesMoreThanThereIs) {
    const auto dump = open_bytes(WrittenHeap{}.file());
    heap::LabelTable labels;

    EXPECT_THAT(([&] { heap::Analysis{*dump, labels, {{1 << 20, 2 << 20, "the box"}}}; }),
                testing::ThrowsMessage<heap::TooLarge>(
                    testing::ContainsRegex("need [0-9.]+ MiB of memory, and the box leaves 1.00 MiB")));
}

}  // namespace
}  // namespace perf_java::test
