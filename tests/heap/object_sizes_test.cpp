// What the distances between objects may change. The end-to-end test compares real JVMs' sizes.

#include <gtest/gtest.h>

#include "tests/heap/written_heap.h"

namespace perf_java::test {
namespace {

/// Has an instance of each of 30 classes, with no gaps but those asked for.
WrittenHeap heap_of_many_classes(uint64_t gap_bytes = 0) {
    WrittenHeap heap;
    for (size_t index = 0; index < 30; ++index) {
        const Id type = heap.add_class("Plain" + std::to_string(index), std::vector<std::string>(index, "f"));
        heap.add(type);
        heap.skip(gap_bytes);
        heap.add_bytes("next");
    }
    return heap;
}

void add_with_gaps(WrittenHeap& heap, Id type, int instances, uint64_t gap_bytes) {
    for (int index = 0; index < instances; ++index) {
        heap.add(type);
        heap.skip(gap_bytes);
    }
    heap.add_bytes("next");
}

uint32_t instance_size_in(const std::string& file, Id type) {
    const auto dump = open_bytes(file);
    return dump->classes()[dump->classes().by_id(type)].instance_size;
}

std::string without_unsafe(std::string file) {
    return file.replace(file.find("Unsafe"), 6, "Absent");
}

TEST(ObjectSizes, FindAHiddenFieldOfALaterJdkAndPassItOnToSubclasses) {
    WrittenHeap heap = heap_of_many_classes();
    const Id type = heap.add_class("java/lang/Novel", {"a"});
    const Id subclass = heap.add_class("Mine", {"b", "c"}, type);
    add_with_gaps(heap, type, 5, 8);
    add_with_gaps(heap, subclass, 1, 800);

    EXPECT_EQ(instance_size_in(heap.file(), type), 24);
    EXPECT_EQ(instance_size_in(heap.file(), subclass), 32);
}

TEST(ObjectSizes, NeverTakeAGapForAFieldOfAnApplicationsClass) {
    WrittenHeap heap = heap_of_many_classes();
    const Id type = heap.add_class("Mine", {"a"});
    add_with_gaps(heap, type, 100, 8);

    EXPECT_EQ(instance_size_in(heap.file(), type), 16);
}

TEST(ObjectSizes, DoNotTrustAGapAfterFewInstances) {
    WrittenHeap heap = heap_of_many_classes();
    const Id type = heap.add_class("java/lang/Novel", {"a"});
    add_with_gaps(heap, type, 3, 8);

    EXPECT_EQ(instance_size_in(heap.file(), type), 16);
}

TEST(ObjectSizes, DoNotTrustAGapInAHeapThatIsFullOfThem) {
    WrittenHeap heap = heap_of_many_classes(64);
    const Id type = heap.add_class("java/lang/Novel", {"a"});
    add_with_gaps(heap, type, 100, 8);

    EXPECT_EQ(instance_size_in(heap.file(), type), 16);
}

TEST(ObjectSizes, DoNotTakeTheObjectOfAClassForAGap) {
    WrittenHeap heap = heap_of_many_classes();
    const Id type = heap.add_class("java/lang/Novel", {"a"});
    for (int index = 0; index < 5; ++index) {
        heap.add(type);
        heap.add_class("Between" + std::to_string(index));
    }
    heap.add_bytes("next");

    EXPECT_EQ(instance_size_in(heap.file(), type), 16);
}

TEST(ObjectSizes, DropAPaddingThatHasNoRoom) {
    for (const auto& [gap_bytes, size] : {std::pair{800, 272}, std::pair{0, 16}}) {
        WrittenHeap heap;
        // This field came with JDK 15.
        heap.add_class("java/lang/Class", {"classData"});
        const Id type = heap.add_class("java/util/concurrent/atomic/Striped64$Cell", {"value"});
        add_with_gaps(heap, type, 1, gap_bytes);

        EXPECT_EQ(instance_size_in(heap.file(), type), size);
    }
}

TEST(ObjectSizes, TakeTheLayoutFromDistancesOnlyIfTheyAgree) {
    const auto packed = open_bytes(without_unsafe(heap_of_many_classes().file()));
    EXPECT_TRUE(packed->layout().is_known);
    EXPECT_EQ(packed->layout().header_size, 12);
    EXPECT_EQ(packed->layout().reference_size, 4);

    EXPECT_FALSE(open_bytes(without_unsafe(heap_of_many_classes(64).file()))->layout().is_known);
}

TEST(ObjectSizes, FindWideReferencesByDistances) {
    WrittenHeap heap;
    for (size_t fields = 0; fields < 30; ++fields) {
        const Id type =
            heap.add_class("Wide" + std::to_string(fields), std::vector<std::string>(fields, "f"));
        add_with_gaps(heap, type, 1, 16 + 8 * fields - heap::rounded_up(12 + 4 * fields, 8));
    }
    const auto dump = open_bytes(without_unsafe(heap.file()));

    EXPECT_EQ(dump->layout().reference_size, 8);
    EXPECT_EQ(dump->classes()[dump->classes().by_name("Wide3")].instance_size, 40);
}

TEST(ObjectSizes, AreFoundForInstancesWhoseClassIsMissing) {
    WrittenHeap heap;
    const Id type = heap.add_class("Lost", {"a", "b", "c", "d", "e"});
    add_with_gaps(heap, type, 2, 0);
    for (const uint32_t id_size : {4, 8}) {
        std::string file = heap.file({.id_size = id_size});
        const std::string id = std::string(id_size - 3, '\0') + static_cast<char>(type >> 16) +
                               static_cast<char>(type >> 8) + static_cast<char>(type);
        // A class record with a null id is dropped.
        file.replace(file.rfind('\x20' + id) + 1, id_size, id_size, '\0');

        EXPECT_EQ(open_bytes(file)->classes().unreadable_objects(), 2);
        EXPECT_EQ(instance_size_in(file, type), 32);
    }
}

}  // namespace
}  // namespace perf_java::test
