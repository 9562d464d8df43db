#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "os/text.h"
#include "tests/support/every_jdk.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test::inspections {
namespace {

using nlohmann::json;

/// From "INSPECTION: FIELD: WHAT" to the objects and the bytes to gain.
using Gains = std::map<std::string, std::pair<uint64_t, uint64_t>>;

/// A dump of the workload Wasteful.
class WastefulDump {
public:
    explicit WastefulDump(const Jdk& jdk, Words flags = {}) {
        if (jdk.version > 8) {
            flags.emplace_back("--add-opens=java.base/java.util.concurrent=ALL-UNNAMED");
        }
        // The young generation is large enough that no collection clears a weak reference.
        const Finished run = run_program(
            java_command(jdk, flags + Words{"-XX:+UseSerialGC", "-Xmx128m", "-Xmn96m", "Wasteful", path}));
        EXPECT_EQ(run.status, 0) << run.err;
    }

    std::string output(const Words& flags) const {
        const Finished run = run_perf_java(Words{"heap", path} + flags);
        EXPECT_EQ(run.status, 0) << run.err;
        return run.out;
    }
    json inspections(const std::string& limit) const {
        return json::parse(output({"--view", "inspections", "--format", "json", "--limit", limit}));
    }
    json report() const { return json::parse(output({"--format", "json", "--limit", "2000"})); }

    const TempFolder folder;
    const std::string path = folder / "wasteful.hprof";
};

/// The rows whose only holder is a field of the workload.
Gains gains_in(const json& inspections) {
    Gains gains;
    for (const json& inspection : inspections) {
        for (const json& row : inspection["rows"]) {
            if (const std::string where = row["where"];
                where.starts_with("Wasteful") && !where.ends_with(" and others")) {
                const std::string key =
                    fmt::format("{}: {}: {}", inspection["name"].get<std::string>(),
                                where.substr(where.find('.') + 1), row["what"].get<std::string>());
                EXPECT_TRUE(gains.emplace(key, std::pair{row["objects"], row["bytes"]}).second) << key;
            }
        }
    }
    return gains;
}

/// What Wasteful wastes, in the sizes of the JVM that ran it.
class KnownWaste {
public:
    KnownWaste(const json& report, int jdk_version)
        : report_{report},
          header_{report["dump"]["header_bytes"]},
          reference_{report["dump"]["reference_bytes"]},
          jdk_version_{jdk_version} {
        add_strings();
        add_arrays();
        add_boxes();
        add_empty_collections();
        add_sparse_collections();
        add_inner_classes();
    }

    Gains gains;

private:
    uint64_t array(uint64_t bytes) const { return (header_ + 4 + bytes + 7) / 8 * 8; }
    uint64_t references(uint64_t count) const { return array(count * reference_); }
    uint64_t instance(const std::string& name) const {
        for (const json& row : report_["classes"]) {
            if (row["name"] == name) {
                return row["shallow_bytes"].get<uint64_t>() / row["instances"].get<uint64_t>();
            }
        }
        throw std::runtime_error{"The report lacks " + name};
    }
    void add(const std::string& key, uint64_t objects, uint64_t bytes_of_each) {
        gains[key] = {objects, objects * bytes_of_each};
    }

    void add_strings() {
        const uint64_t string = instance("java.lang.String");
        const uint64_t latin1 = array(jdk_version_ == 8 ? 48 : 24);
        add("Duplicate strings: copiedStrings: java.lang.String of 24 characters", 99, string + latin1);
        add("Duplicate strings: softStrings: java.lang.String of 24 characters", 99, string + latin1);
        add("Duplicate strings: wideStrings: java.lang.String of 20 characters", 99, string + array(40));
        add("Duplicate strings: stringsOnOneArray: java.lang.String of 64 characters", 99, string);
    }

    void add_arrays() {
        add("Duplicate arrays: copiedArrays: long[] of 4 elements", 99, array(32));
        add("Duplicate arrays: copiedLongArrays: byte[] of 200,000 elements", 1, array(200'000));
        add("Empty arrays: emptyArrays: int[]", 100, array(0));
        add("Sparse arrays: zeroArrays: long[]", 100, 800);
        add("Sparse arrays: zeroTails: int[]", 100, 400 - 16);
        add("Sparse arrays: nullArrays: java.lang.Object[]", 100, 98 * reference_);
        // Only the running worker's outer: the others are gained whole.
        add("Sparse arrays: zeros: byte[]", 1, 1000);
    }

    void add_boxes() {
        add("Boxed numbers: integers: java.lang.Integer", 100, 16);
        add("Boxed numbers: longs: java.lang.Long", 100, (header_ == 8 ? 16 : 24) - (8 - reference_));
        if (reference_ == 8) {
            // Its hundred references would not grow.
            add("Boxed numbers: fineSharedLong: java.lang.Long", 1, 24);
        }
    }

    void add_empty_collections() {
        add("Empty collections: unusedLists: java.util.ArrayList", 100, instance("java.util.ArrayList"));
        add("Empty collections: unusedMaps: java.util.HashMap", 100, instance("java.util.HashMap"));
        add("Empty collections: clearedHeaders: Wasteful$Headers", 100, references(16));
        const auto cleared = [&](const std::string& name, uint64_t inside) {
            add("Empty collections: cleared: java.util." + name, 1, instance("java.util." + name) + inside);
        };
        for (const char* name :
             {"ArrayList", "Vector", "PriorityQueue", "ArrayDeque", "HashMap", "LinkedHashMap",
              "concurrent.ConcurrentHashMap", "Hashtable", "WeakHashMap"}) {
            cleared(name, references(128));
        }
        cleared("IdentityHashMap", references(512));
        cleared("LinkedList", 0);
        cleared("TreeMap", 0);
        cleared("TreeSet", instance("java.util.TreeMap"));
        cleared("HashSet", instance("java.util.HashMap") + references(128));
        cleared("LinkedHashSet", instance("java.util.LinkedHashMap") + references(128));
    }

    // Each has 7 elements.
    void add_sparse_collections() {
        const auto shrunk = [&](const std::string& name, uint64_t length, uint64_t needed) {
            add("Sparse collections: shrunk: java.util." + name, 1, references(length) - references(needed));
        };
        for (const char* name : {"ArrayList", "Vector", "PriorityQueue"}) {
            shrunk(name, 128, 7);
        }
        for (const char* name : {"HashMap", "LinkedHashMap", "HashSet", "LinkedHashSet",
                                 "concurrent.ConcurrentHashMap", "WeakHashMap"}) {
            shrunk(name, 128, 16);
        }
        shrunk("ArrayDeque", 128, 8);
        shrunk("Hashtable", 128, 10);
        shrunk("IdentityHashMap", 512, 32);
        add("Sparse collections: contendedMap: java.util.concurrent.ConcurrentHashMap", 1,
            (128 - 16) * reference_);
        add("Sparse collections: roomyBuilders: java.lang.StringBuilder", 100, 400 - 16);
    }

    void add_inner_classes() {
        const uint64_t outer = instance("Wasteful$Outer") + array(1000);
        add("Inner classes: inners: Wasteful$Outer$Inner", 100, outer);
        add("Inner classes: innerPairs: Wasteful$Outer$Inner", 100,
            (outer + instance("Wasteful$Outer$Inner")) / 2);
    }

    const json& report_;
    uint64_t header_;
    uint64_t reference_;
    int jdk_version_;
};

void expect_known_waste(const json& report, int jdk_version) {
    EXPECT_THAT(gains_in(report["inspections"]), testing::ContainerEq(KnownWaste{report, jdk_version}.gains));
    // All of these are in the JDK's caches, though it may have loaded none of the classes that own them.
    for (const char* box : {"Byte", "Short", "Character"}) {
        EXPECT_FALSE(contains(report["inspections"].dump(), fmt::format("\"java.lang.{}\"", box))) << box;
    }
}

JDK_SUITE(HeapWaste, 8, 11, 17, 21, 27);

TEST_P(HeapWaste, IsFoundToTheByteAndNothingThatOnlyLooksLikeIt) {
    expect_known_waste(WastefulDump{jdk()}.report(), GetParam());
}

TEST(HeapInspections, CountWideReferences) {
    const json report = WastefulDump{default_jdk(), {"-XX:-UseCompressedOops"}}.report();

    EXPECT_EQ(report["dump"]["reference_bytes"], 8);
    expect_known_waste(report, default_jdk().version);
}

/// A page has its data as base64 of gzip, which starts with these letters.
std::string readable(const std::string& output) {
    if (!output.starts_with("<!")) {
        return output;
    }
    const size_t start = output.find("H4sI");
    std::string data = output.substr(start, output.find_first_of("<\"\n", start) - start);
    data.append((4 - data.size() % 4) % 4, '=');
    return output + run_program({"sh", "-c", "base64 -d | gunzip"}, data).out;
}

TEST(HeapInspections, ShowContentsOnlyWhenAsked) {
    const WastefulDump dump{default_jdk()};

    for (const char* format : {"text", "json", "html"}) {
        const Words flags{"--view", "inspections", "--format", format};
        const std::string plain = readable(dump.output(flags));
        const std::string with_contents = readable(dump.output(flags + Words{"--contents"}));
        for (const char* secret : {"a-password-is-hunter2-24", "987654321, 2, 3, 4"}) {
            EXPECT_FALSE(contains(plain, secret)) << format;
            EXPECT_TRUE(contains(with_contents, secret)) << format;
        }
    }
}

TEST(HeapInspections, AccountForTheRowsThatTheyOmit) {
    const WastefulDump dump{default_jdk()};
    const json inspections = dump.inspections("1");
    const json whole = dump.inspections("0");

    ASSERT_EQ(inspections.size(), 8);
    for (size_t index = 0; index < inspections.size(); ++index) {
        const json& inspection = inspections[index];
        uint64_t others = 0;
        for (size_t place = 1; place < whole[index]["rows"].size(); ++place) {
            others += whole[index]["rows"][place]["bytes"].get<uint64_t>();
        }
        EXPECT_EQ(inspection["rows"], json::array({whole[index]["rows"][0]}));
        EXPECT_EQ(inspection["omitted"],
                  (json{{"count", whole[index]["rows"].size() - 1}, {"bytes", others}}));
        EXPECT_EQ(inspection["bytes"], inspection["rows"][0]["bytes"].get<uint64_t>() + others);
    }
}

TEST(HeapInspections, FindNothingInACutDumpThatTheWholeOneLacks) {
    const WastefulDump dump{default_jdk()};
    Gains whole = gains_in(dump.inspections("0"));
    const uint64_t size = std::filesystem::file_size(dump.path);

    size_t rows = 0;
    for (const uint64_t percent : {99, 96, 93, 90, 80}) {
        std::filesystem::resize_file(dump.path, size * percent / 100);
        const Finished run = run_perf_java({"heap", dump.path, "--view", "inspections", "--format", "json"});
        EXPECT_THAT(run.err, testing::HasSubstr("Inner classes are not inspected"));
        for (const auto& [key, gain] : gains_in(json::parse(run.out))) {
            ++rows;
            // These are waste too, which the whole dump counts with the inner classes.
            if (key != "Sparse arrays: zeros: byte[]") {
                EXPECT_LE(gain.second, whole[key].second) << key << " at " << percent << '%';
            }
        }
    }
    EXPECT_GT(rows, 0);
}

}  // namespace
}  // namespace perf_java::test::inspections
