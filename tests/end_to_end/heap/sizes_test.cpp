// Compares every class of a dump with GC.class_histogram of the same quiet JVM. With PERF_JAVA_FULL_STRESS
// set, it runs each collector with each layout on each JDK.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "attach/load/attach.h"
#include "heap/dump/dump.h"
#include "os/text.h"
#include "tests/support/every_jdk.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

struct Amount {
    uint64_t objects = 0;
    uint64_t bytes = 0;

    bool operator==(const Amount&) const = default;
    void operator+=(const Amount& other) { *this = {objects + other.objects, bytes + other.bytes}; }
};

std::ostream& operator<<(std::ostream& out, const Amount& amount) {
    return out << amount.objects << " objects in " << amount.bytes << " bytes";
}

using Amounts = std::map<std::string, Amount>;

std::string jcmd(const Workload& jvm, const std::string& command) {
    return run_jcmd(find_jvm(jvm.pid_text()), command, Deadline{std::chrono::seconds{90}});
}

Amounts histogram_of(const Workload& jvm, const std::string& options = "") {
    const std::string text = jcmd(jvm, "GC.class_histogram " + options);
    // Before JDK 15, a dump lacks the number at the end of a lambda's name.
    const bool drops_numbers = find_jvm(jvm.pid_text()).version < 15;
    Amounts amounts;
    for (const std::string_view line : split(text, "\n")) {
        if (const auto words = split(line, " "); words.size() >= 4 && words[0].ends_with(':')) {
            const std::string name = heap::class_name_of(words[3]);
            amounts[drops_numbers ? name.substr(0, name.find('/')) : name] +=
                {parse_integer<uint64_t>(words[1]).value(), parse_integer<uint64_t>(words[2]).value()};
        }
    }
    return amounts;
}

Amounts classes_in(const std::string& path) {
    const heap::Dump dump{heap::open_dump(path), path};
    EXPECT_TRUE(dump.layout().is_known);
    EXPECT_EQ(dump.classes().unreadable_objects(), 0);
    Amounts amounts;
    for (heap::ClassIndex index = 0; index < dump.classes().size(); ++index) {
        if (const heap::HeapClass& type = dump.classes()[index]; type.objects > 0) {
            amounts[type.name] += {type.objects, type.bytes};
        }
    }
    return amounts;
}

struct Setting {
    int version = 0;
    /// Each is a flag of the JVM without its "-XX:".
    Words flags;
    /// For the live dump.
    std::string dump_options;
    bool shares_classes = false;

    bool has(const std::string& flag) const { return std::ranges::count(flags, flag) > 0; }
};

Words arguments_for(const Setting& setting) {
    Words arguments{"-Xmx64m", "-Xint", "-XX:+UnlockExperimentalVMOptions",
                    setting.shares_classes ? "-Xshare:auto" : "-Xshare:off"};
    for (const std::string& flag : setting.flags) {
        arguments.push_back("-XX:" + flag);
    }
    return arguments;
}

std::vector<Setting> covering_settings() {
    const std::string wide = "-UseCompressedOops";
    const std::string wide_classes = "-UseCompressedClassPointers";
    const std::string compact = "+UseCompactObjectHeaders";
    const std::string roomy = "-UseCompactObjectHeaders";
    const std::string by_16 = "ObjectAlignmentInBytes=16";
    return {
        {8, {"+UseParallelGC"}},
        {8, {"+UseConcMarkSweepGC", wide}},
        {8, {"+UseG1GC", wide_classes, by_16}},
        {11, {"+UseG1GC"}, "-gz=1"},
        {11, {"+UseEpsilonGC", wide}},
        {17, {"+UseG1GC"}, "", true},
        {17, {"+UseShenandoahGC"}},
        {17, {"+UseZGC", wide_classes}},
        {21, {"+UseShenandoahGC"}, "-gz=1"},
        {21, {"+UseZGC", "+ZGenerational"}},
        {21, {"+UseSerialGC", wide_classes, by_16}},
        {25, {"+UseG1GC"}, "-parallel=2 -gz=1", true},
        {25, {"+UseShenandoahGC", compact}},
        {25, {"+UseZGC", wide_classes}},
        {26, {"+UseShenandoahGC"}},
        {26, {"+UseParallelGC", compact, wide}, "-parallel=2"},
        {27, {"+UseShenandoahGC", roomy}},
        {27, {"+UseZGC"}, "-parallel=2"},
        {28, {"+UseG1GC"}},
        {28, {"+UseShenandoahGC", by_16}},
        {28, {"+UseSerialGC", roomy, wide}},
    };
}

std::vector<Setting> all_settings() {
    std::vector<Setting> settings;
    for (const int version : jdk_versions) {
        const Words collectors =
            Words{"+UseSerialGC", "+UseParallelGC", "+UseG1GC"} +
            (version >= 11 ? Words{"+UseEpsilonGC"} : Words{}) +
            (version >= 17 ? Words{"+UseZGC", "+UseShenandoahGC"} : Words{"+UseConcMarkSweepGC"});
        std::vector<Words> layouts{{}, {"-UseCompressedOops"}, {"ObjectAlignmentInBytes=16"}};
        if (version <= 26) {
            layouts.push_back({"-UseCompressedClassPointers"});
            layouts.push_back({"-UseCompressedClassPointers", "-UseCompressedOops"});
        }
        if (version >= 25) {
            const std::string other_header =
                version >= 27 ? "-UseCompactObjectHeaders" : "+UseCompactObjectHeaders";
            layouts.push_back({other_header});
            layouts.push_back({other_header, "-UseCompressedOops"});
        }
        const Words options = Words{""} + (version >= 11 ? Words{"-gz=1"} : Words{}) +
                              (version >= 25 ? Words{"-parallel=2", "-parallel=2 -gz=1"} : Words{});
        for (const std::string& collector : collectors) {
            for (const Words& layout : layouts) {
                settings.push_back(
                    {version, Words{collector} + layout, options[settings.size() % options.size()]});
            }
        }
    }
    return settings;
}

std::string name_of(const testing::TestParamInfo<Setting>& info) {
    std::string name = std::to_string(info.param.version);
    for (const std::string& flag : info.param.flags) {
        name += (flag.starts_with('-') ? "_No" : "_") + flag;
    }
    std::erase_if(name, [](char letter) { return letter == '+' || letter == '-' || letter == '='; });
    return name;
}

enum class Garbage : uint8_t { collected, kept };

/// Changes `histogram` where a dump differs from it by design.
void allow_for_what_no_dump_has(Amounts& histogram, const Amounts& dump, const Setting& setting,
                                Garbage garbage) {
    // From JDK 21 on, the histogram names the arrays that fill dead space. A dump writes them as int[], but a
    // live dump of JDK 28 leaves them out.
    const bool has_fillers = setting.version < 28 || garbage == Garbage::kept;
    if (const auto fillers = histogram.extract("jdk.internal.vm.FillerElement[]"); fillers && has_fillers) {
        histogram["int[]"] += fillers.mapped();
    }
    if (!has_fillers) {
        histogram.erase("jdk.internal.vm.FillerObject");
    }
    // JDK 8 hides the object that marks deleted JNI handles.
    if (setting.version == 8) {
        Amount& objects = histogram.at("java.lang.Object");
        objects = {objects.objects - 1, objects.bytes - objects.bytes / objects.objects};
    }
    // A dump has the Class objects of loaded classes only. The class archive brings others, and from JDK 21
    // on a few are garbage.
    if (setting.shares_classes ||
        (setting.version >= 21 && (garbage == Garbage::kept || setting.has("+UseEpsilonGC")))) {
        Amount& classes = histogram.at("java.lang.Class");
        const Amount& loaded = dump.at("java.lang.Class");
        EXPECT_LE(loaded.objects, classes.objects);
        EXPECT_THAT(classes.bytes - loaded.bytes,
                    testing::AllOf(testing::Ge((classes.objects - loaded.objects) * 96),
                                   testing::Le((classes.objects - loaded.objects) * 256)));
        classes = loaded;
    }
}

void expect_dump_to_equal_histogram(const Workload& jvm, const Setting& setting, Garbage garbage) {
    const std::string all = garbage == Garbage::kept ? "-all" : "";
    SCOPED_TRACE("GC.heap_dump " + all);
    const TempFolder folder;
    const std::string path = folder / "heap.hprof";
    // The first collections still clear references, and threads of the JDK then clean up after them.
    Amounts histogram;
    ASSERT_TRUE(eventually([&] {
        histogram = histogram_of(jvm, all);
        std::filesystem::remove(path);
        jcmd(jvm, fmt::format("GC.heap_dump {} \"{}\"", all.empty() ? setting.dump_options : all, path));
        return histogram == histogram_of(jvm, all);
    }));
    Amounts dump = classes_in(path);
    ASSERT_EQ(dump["Shapes$BeforeGap"].objects, 201);
    EXPECT_EQ(dump.contains("jdk.internal.vm.StackChunk"), setting.version >= 21);
    allow_for_what_no_dump_has(histogram, dump, setting, garbage);
    for (const auto& [name, amount] : histogram) {
        EXPECT_EQ(dump[name], amount) << name;
    }
    for (const auto& [name, amount] : dump) {
        EXPECT_TRUE(histogram.contains(name)) << name;
    }
}

class HeapSizes : public testing::TestWithParam<Setting> {};

INSTANTIATE_TEST_SUITE_P(Jdk, HeapSizes,
                         testing::ValuesIn(std::getenv("PERF_JAVA_FULL_STRESS") != nullptr
                                               ? all_settings()
                                               : covering_settings()),
                         name_of);

TEST_P(HeapSizes, EqualTheHistogram) {
    const Setting& setting = GetParam();
    NEED_JDK(setting.version);
    const Workload jvm{*find_jdk(setting.version), arguments_for(setting) + Words{"Shapes"}};

    expect_dump_to_equal_histogram(jvm, setting, Garbage::kept);
    expect_dump_to_equal_histogram(jvm, setting, Garbage::collected);
}

/// For a dump of another moment than the histogram's. The workload's own instances do not change, and those
/// of any class keep their size, but for Class and StackChunk objects, which have no one size.
void expect_equal_instances(const Amounts& dump, const Amounts& histogram) {
    size_t compared = 0;
    for (const auto& [name, amount] : histogram) {
        if (name.ends_with("[]") || name == "java.lang.Class" || name == "jdk.internal.vm.StackChunk") {
            continue;
        }
        const Amount dumped = dump.contains(name) ? dump.at(name) : Amount{};
        EXPECT_EQ(dumped.bytes, dumped.objects * (amount.bytes / amount.objects)) << name;
        EXPECT_TRUE(!name.starts_with("Shapes$") || dumped == amount) << name;
        compared += dumped.objects > 0 ? 1 : 0;
    }
    EXPECT_GT(compared, 100);
}

JDK_SUITE(HeapSizesAfterAnError, 8, 17, 27);

TEST_P(HeapSizesAfterAnError, EqualTheHistogram) {
    const TempFolder folder;
    const Workload jvm{jdk(),
                       {"-Xmx64m", "-Xint", "-XX:+HeapDumpOnOutOfMemoryError",
                        "-XX:HeapDumpPath=" + folder / "heap.hprof", "Shapes", "exhaust"}};
    const Amounts dump = classes_in(folder / "heap.hprof");
    const Amounts histogram = histogram_of(jvm);

    expect_equal_instances(dump, histogram);
    for (const std::string name : {"Shapes$Mixed1[]", "double[]", "long[][]"}) {
        EXPECT_EQ(dump.at(name), histogram.at(name)) << name;
    }
}

TEST(HeapSizesOfTheOldAgent, EqualTheHistogram) {
    NEED_JDK(8);
    for (const std::string mode : {"dump", "all"}) {
        SCOPED_TRACE(mode);
        const TempFolder folder;
        Workload jvm{
            *find_jdk(8),
            {"-Xmx64m", fmt::format("-agentlib:hprof=heap={},format=b,file={}", mode, folder / "heap.hprof"),
             "Shapes"}};
        const Amounts histogram = histogram_of(jvm);
        // The agent writes as the JVM exits.
        jvm.child().signal(SIGTERM);
        jvm.child().wait();
        const Amounts dump = classes_in(folder / "heap.hprof");

        expect_equal_instances(dump, histogram);
        EXPECT_EQ(dump.at("double[]"), histogram.at("double[]"));
        // It cuts an array of references after the last one that is not null.
        EXPECT_EQ(dump.at("Shapes$Mixed1[]"), (Amount{49, 49 * 16}));
        EXPECT_THAT(run_perf_java({"heap", folder / "heap.hprof"}).err,
                    testing::HasSubstr("those arrays look too small"));
    }
}

}  // namespace
}  // namespace perf_java::test
