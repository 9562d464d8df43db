#include <gmock/gmock.h>

#include <random>

#include "formats/gzip_writer.h"
#include "heap/output/json.h"
#include "os/child.h"
#include "os/regular_file.h"
#include "tests/heap/written_heap.h"

namespace perf_java::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

/// `Shop.ORDERS` holds the orders, and each of those a note.
WrittenHeap shop_heap(size_t orders, size_t note_size = 10) {
    WrittenHeap heap;
    const Id order_class = heap.add_class("Order", {"note"});
    const Id array = heap.add_array(std::vector<Id>(orders));
    for (size_t index = 0; index < orders; ++index) {
        heap.set(
            array, index,
            heap.add(order_class, {heap.add_bytes(std::to_string(index) + std::string(note_size, 'x'))}));
    }
    heap.set_static(heap.add_class("Shop"), "ORDERS", array);
    heap.add_thread("main", {heap.add_bytes("local")});
    return heap;
}

std::string whole_report(std::string_view bytes) {
    return heap::report_json(Analysed{bytes}.report());
}

std::string gzipped(std::string_view bytes, size_t member_size = SIZE_MAX) {
    std::string packed;
    for (; !bytes.empty(); bytes.remove_prefix(std::min(member_size, bytes.size()))) {
        GzipWriter member{1};
        member.write(bytes.substr(0, member_size));
        packed += member.finish();
    }
    return packed;
}

std::string refusal_of(std::string_view bytes) {
    const std::optional<Error> error = failure_of([&] { Analysed{bytes}; });
    return error ? std::string{error->what()} + '\n' + error->fix() : "no error";
}

size_t first_segment(const std::string& file) {
    return file.find(std::string{"\x1c\0\0\0\0", 5}, file.find("Work.java"));
}

TEST(HeapReader, GivesOneReportForEveryWayToWriteADump) {
    const WrittenHeap heap = shop_heap(300);
    const std::string expected = whole_report(heap.file());
    EXPECT_THAT(expected, HasSubstr(R"("name":"Order","instances":300,)"));
    EXPECT_EQ(whole_report(heap.file({.id_size = 4})), expected);
    EXPECT_EQ(whole_report(heap.file({.records_in_segment = 0})), expected);
    EXPECT_EQ(whole_report(heap.file({.records_in_segment = 1})), expected);
    EXPECT_EQ(whole_report(heap.file({.shuffle_seed = 1})), expected);
    EXPECT_EQ(whole_report(gzipped(heap.file())), expected);
    EXPECT_EQ(whole_report(gzipped(heap.file(), 1000)), expected);
}

TEST(HeapReader, ReadsALargeDumpInPartsAsItDoesInOne) {
    WrittenHeap heap = shop_heap(3000, 4000);
    heap.add_root(heap.add_bytes(std::string(5 << 20, 'y')));
    heap.add_thread("after a long array", {});
    const std::string segmented = heap.file();
    const std::string expected = whole_report(segmented);
    EXPECT_THAT(expected, HasSubstr("after a long array"));
    EXPECT_EQ(whole_report(heap.file({.records_in_segment = 0, .shuffle_seed = 1})), expected);
    EXPECT_EQ(whole_report(gzipped(segmented)), expected);
    EXPECT_EQ(whole_report(gzipped(segmented, 1 << 20)), expected);
}

TEST(HeapReader, FindsObjectsThatLieTerabytesApart) {
    WrittenHeap heap;
    std::vector<Id> arrays;
    for (int index = 0; index < 50; ++index) {
        heap.skip(uint64_t{1} << 40);
        arrays.push_back(heap.add_bytes("12345678"));
    }
    const Id holder = heap.add_array(arrays);
    heap.add_root(holder);
    const Analysed analysed{heap.file()};

    EXPECT_EQ(analysed.retained(holder), 216 + 50 * 24);
    for (const Id id : arrays) {
        EXPECT_EQ(analysed.analysis.tree().graph().ids().id_of(analysed.object(id)), id);
    }
    EXPECT_EQ(analysed.object(holder + 4), heap::no_object);
}

TEST(HeapReader, GivesAllThatComesBeforeACutAtAnyByte) {
    for (const size_t records_in_segment : {0, 7}) {
        const std::string file = shop_heap(3).file({.id_size = 4, .records_in_segment = records_in_segment});
        uint64_t objects = 0;
        for (size_t size = 0; size < file.size(); ++size) {
            const std::string_view part = std::string_view{file}.substr(0, size);
            if (const std::optional<Error> error = failure_of([&] { open_bytes(part); })) {
                ASSERT_EQ(objects, 0) << size;
                ASSERT_THAT(error->what() + error->fix(), testing::ContainsRegex("is cut|is empty")) << size;
                continue;
            }
            const heap::HeapReport report = Analysed{part}.report();
            ASSERT_THAT(report.dump.warnings, Contains(HasSubstr("lower bounds"))) << size;
            ASSERT_THAT(report.dump.objects - objects, testing::AnyOf(0, 1)) << size;
            ASSERT_EQ(report.holders.retained_bytes, report.dump.bytes) << size;
            objects = report.dump.objects;
        }
        EXPECT_EQ(objects, open_bytes(file)->objects());
        EXPECT_FALSE(open_bytes(file)->census().is_cut);
    }
}

TEST(HeapReader, NamesTheHolderInACutDumpThatHasNoRoots) {
    const std::string file = shop_heap(3000).file();
    for (const std::string& whole : {file, gzipped(file), gzipped(file, 10'000)}) {
        const heap::HeapReport report = Analysed{whole.substr(0, whole.size() * 3 / 4)}.report();
        EXPECT_TRUE(report.dump.is_cut);
        EXPECT_THAT(report.dump.objects, AllOf(testing::Gt(3000), testing::Lt(5500)));
        EXPECT_EQ(report.suspects.at(0).holder, "Shop.ORDERS");
    }
}

TEST(HeapReader, ReadsASegmentWhoseLengthWasNeverWritten) {
    const std::string whole = shop_heap(10).file({.records_in_segment = 1000});
    std::string killed = whole.substr(0, whole.size() - 9);
    killed.replace(first_segment(killed) + 5, 4, 4, '\0');

    EXPECT_EQ(open_bytes(killed)->objects(), open_bytes(whole)->objects());
    EXPECT_TRUE(open_bytes(killed)->census().is_cut);
}

TEST(HeapReader, TakesTheLastOfSeveralHeaps) {
    const std::string last = shop_heap(20).file({.records_in_segment = 0});
    const heap::HeapReport report =
        Analysed{shop_heap(10).file({.records_in_segment = 0}) + last.substr(31)}.report("Order");

    EXPECT_EQ(report.classes.at(0).instances, 20);
    EXPECT_THAT(report.dump.warnings, Contains("The file has 2 heaps, and this is the last."));
}

TEST(HeapReader, SaysWhatAForeignFileIs) {
    using namespace std::string_literals;
    EXPECT_THAT(refusal_of("a;b 12\n"), HasSubstr("test.hprof is no heap dump"));
    EXPECT_THAT(refusal_of(gzipped("a;b 12\n")), HasSubstr("test.hprof is no heap dump"));
    EXPECT_THAT(refusal_of("JAVA PROFILE 1.0.3\0 and so on"s), HasSubstr("hprof-conv"));
    EXPECT_THAT(refusal_of("JAVA PROFILE 1.0.1, created Mon Jan 1"), HasSubstr("format=b"));
    EXPECT_THAT(refusal_of("\0\x12portable heap dump"s), HasSubstr("OpenJ9"));
    EXPECT_THAT(refusal_of("\177ELF"), HasSubstr("core dump"));
    EXPECT_THAT(refusal_of("PK\3\4"), HasSubstr("unzip"));
    EXPECT_THAT(refusal_of(gzipped(gzipped(shop_heap(1).file()))), HasSubstr("gzipped twice"));
}

TEST(HeapReader, SaysWhereADumpIsDamaged) {
    const std::string file = shop_heap(300).file();
    const size_t segment = first_segment(file);
    const auto changed = [&](size_t offset, const std::string& bytes) {
        return std::string{file}.replace(offset, bytes.size(), bytes);
    };

    EXPECT_THAT(refusal_of(changed(22, "\5")), HasSubstr("its ids have 5 bytes"));
    EXPECT_THAT(refusal_of(changed(segment, "\x77")), HasSubstr("no record has the tag 0x77"));
    EXPECT_THAT(refusal_of(changed(segment + 9, "\x77")),
                AllOf(HasSubstr("no record in a heap has the tag 0x77"),
                      HasSubstr("head -c " + std::to_string(segment + 9))));
    EXPECT_THAT(refusal_of(changed(31 + 5, "\x7f")), HasSubstr("at byte 31: a record has a length"));
    EXPECT_THAT(refusal_of(std::string{file}.erase(segment + 3000, 3)), HasSubstr("is damaged at byte"));
    std::string packed = gzipped(file);
    packed[packed.size() - 6] ^= 1;
    EXPECT_THAT(refusal_of(packed), HasSubstr("The gzip data of test.hprof is damaged"));
}

TEST(HeapReader, RefusesOrReadsADumpWithAnyBytesChanged) {
    const std::string file = shop_heap(20).file({.id_size = 4, .records_in_segment = 20});
    std::mt19937 random{1};
    size_t refused = 0;
    for (int round = 0; round < 500; ++round) {
        std::string changed = file;
        for (int count = 0; count < 3; ++count) {
            changed[random() % changed.size()] = static_cast<char>(random());
        }
        refused += failure_of([&] {
            const heap::HeapReport report = Analysed{changed}.report();
            EXPECT_EQ(report.holders.retained_bytes, report.dump.bytes) << "round " << round;
        })
                       ? 1
                       : 0;
    }
    EXPECT_THAT(refused, AllOf(testing::Gt(100), testing::Lt(450)));
}

TEST(HeapReader, NoticesAFileThatShrinksBetweenReadings) {
    const Fd file = memory_file(shop_heap(300).file());
    const heap::Dump dump{open_file(path_of_fd(file.get())), "test.hprof"};
    ASSERT_EQ(ftruncate(file.get(), 5000), 0);

    EXPECT_STREQ(failure_of([&] { heap::Graph{dump}; }).value().what(),
                 "test.hprof changed while it was read");
}

}  // namespace
}  // namespace perf_java::test
