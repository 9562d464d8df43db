#include <gmock/gmock.h>

#include "formats/jfr/write_names.h"
#include "formats/jfr/write_records.h"
#include "os/error.h"
#include "os/fd.h"
#include "tests/jfr/written_tracks.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using namespace jfr::writer;
using namespace std::string_literals;
using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string encoded(uint64_t number) {
    std::string bytes;
    put(bytes, number);
    return bytes;
}

TEST(JfrRecords, ANumberTakesNineBytesAtMost) {
    EXPECT_EQ(encoded(127), "\x7f");
    EXPECT_EQ(encoded(128), "\x80\x01");
    EXPECT_EQ(encoded(UINT64_MAX), std::string(9, '\xff'));
    EXPECT_EQ(encoded(unknown_long), std::string(9, '\x80'));
}

TEST(JfrRecords, ASizeCountsItsOwnBytes) {
    for (const auto& [body, record] : {std::pair{126, 127}, {127, 129}, {16381, 16383}, {16382, 16385}}) {
        const TempFolder folder;
        OutputFile file{folder / "record"};
        Records{&file}.add(std::string(body, 'x'));
        file.commit();
        EXPECT_EQ(read_file(folder / "record"), encoded(record) + std::string(body, 'x'));

        Records measured;
        const uint64_t start = measured.offset();
        measured.add(std::string(body, 'x'), 3);
        EXPECT_EQ(measured.offset() - start, 3 * record);
    }
}

MethodName name_in_jfr(const char* name, FrameKind kind, const char* descriptor = "",
                       const char* module = "") {
    StackTables tables;
    return method_name_of(tables, {.name = tables.intern(name),
                                   .kind = kind,
                                   .module = tables.intern(module),
                                   .descriptor = tables.intern(descriptor)});
}

TEST(JfrNames, AJavaNameIsTakenApartIfThePartsSpellItAgain) {
    using enum FrameKind;
    EXPECT_THAT(name_in_jfr("com.shop.Cart.total", compiled, "(I)J"),
                FieldsAre("com/shop/Cart", "total", "(I)J", true));
    EXPECT_THAT(name_in_jfr("Cart.<init>", inlined), FieldsAre("Cart", "<init>", "()L?;", true));
    EXPECT_THAT(name_in_jfr("com/shop/Cart.total", compiled),
                FieldsAre("", "com/shop/Cart.total", "(Lj;)L;", false));
    EXPECT_THAT(name_in_jfr("Interpreter", interpreted), FieldsAre("", "Interpreter", "(Lo;)L;", false));
    EXPECT_THAT(name_in_jfr("[a.b]", inlined), FieldsAre("", "[a.b]", "(Li;)L;", false));
}

TEST(JfrNames, AMalformedDescriptorIsUnknown) {
    for (const char* descriptor : {"(", "(I)", "(Lx)V", "([)V", "()L;", "(Lk;)L;", "I"}) {
        EXPECT_EQ(name_in_jfr("Cart.total", FrameKind::compiled, descriptor).descriptor, "()L?;")
            << descriptor;
    }
}

TEST(JfrNames, AnyOtherFrameIsAMethodOfItsLibrary) {
    using enum FrameKind;
    EXPECT_THAT(name_in_jfr("memcpy.cold", native, "", "/lib/libc.so.6"),
                FieldsAre("libc.so.6", "memcpy.cold", "()L;", false));
    EXPECT_THAT(name_in_jfr("vfs_write", kernel, "", "[kernel.kallsyms]"),
                FieldsAre("", "vfs_write", "(Lk;)L;", false));
    EXPECT_THAT(name_in_jfr("Cart.total", label), FieldsAre("", "Cart.total", "(Ll;)L;", false));
}

TEST(JfrNames, ClassesHaveTheJvmsNames) {
    EXPECT_EQ(internal_class_name("java.lang.String"), "java/lang/String");
    EXPECT_EQ(internal_class_name("int[][]"), "[[I");
    EXPECT_EQ(internal_class_name("java.util.Map$Entry[]"), "[Ljava/util/Map$Entry;");
    EXPECT_EQ(package_of("com/shop/Cart$$Lambda/0x7f00"), "com/shop");
    EXPECT_EQ(package_of("Cart$$Lambda/0x7f00"), "");
    EXPECT_EQ(package_of("[Lcom/shop/Cart;"), "");
}

TEST(JfrOutput, IsTheSameOnStdoutAsInAFile) {
    const TempFolder folder;
    const Finished run =
        run_perf_java({"report", "-", "--format", "jfr", "-o", "-", "-o", folder / "x"}, "a;b 3\na;c 1\n");
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, testing::StartsWith("FLR\0\0\2"s));
    EXPECT_EQ(run.out, read_file(folder / "x"));
}

TEST(JfrOutput, RefusesTooManySamplesBeforeItsFirstByte) {
    const Finished run = run_perf_java({"report", "-", "--format", "jfr"}, "a;b 1000000000000\n");
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.out, IsEmpty());
    EXPECT_THAT(run.err,
                AllOf(HasSubstr("1,000,000,000,000 samples"), HasSubstr("The limit is 100,000,000")));
}

TEST(JfrOutput, RefusesMetricsThatItCannotHold) {
    const TempFolder folder;
    Profile heavy{{{"delay", "nanoseconds"}}};
    heavy.add({}, uint64_t{1} << 63);
    EXPECT_THAT([&] { written_as_jfr({&heavy, 1}, folder); },
                testing::ThrowsMessage<Error>(HasSubstr("2^63")));
    const Profile wide{std::vector<Metric>(51, {"x", "events"})};
    EXPECT_THAT([&] { written_as_jfr({&wide, 1}, folder); },
                testing::ThrowsMessage<Error>(HasSubstr("over 50 metrics")));
}

TEST(JfrOutput, NamesTheTracksThatHaveNoCounterpartInOneNote) {
    const TempFolder folder;
    testing::internal::CaptureStderr();
    written_as_jfr(tracks_of_every_kind(), folder);
    EXPECT_EQ(
        testing::internal::GetCapturedStderr(),
        "note: No standard JFR event holds offcpu or page-faults, so other tools show only the raw events of "
        "perfjava.OffcpuTrack and perfjava.PageFaultsTrack.\n");
}

TEST(JfrOutput, SaysWhereOtherToolsWillSeeLess) {
    TrackMaker make;
    const StackId main = make.java(empty_stack, "Shop", "main");
    make.begin("lock");
    make.add({make.with_class(main, "LCart;")}, {9'000'000'000'000, 1'000'000'000});
    make.begin("socket");
    make.add({make.java(main, "Socket", "read")}, {5, 1, 5, 1, 0});
    make.add({main}, {5, 0, 0, 0, 0});
    const TempFolder folder;
    testing::internal::CaptureStderr();
    const std::string path = written_as_jfr(make.spelled(), folder);
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                AllOf(HasSubstr("lock has 1,000,000,000 waits, too many"), HasSubstr("samples of socket")));
    EXPECT_LT(read_file(path).size(), 20'000);
}

TEST(JfrOutput, HasNoCommandLine) {
    const TempFolder folder;
    EXPECT_THAT(read_file(written_as_jfr(tracks_of_every_kind(), folder)),
                AllOf(HasSubstr("JDK 21.0.2"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace perf_java::test
