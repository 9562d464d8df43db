// What a chunk's events become.
#include <random>

#include "formats/jfr/varint_runs.h"
#include "tests/jfr/built_chunk.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

using namespace std::string_literals;

TEST(JfrReading, FindsFieldsByTheirNamesAndPassesOverWhatItDoesNotKnow) {
    BuiltChunk chunk;
    chunk.type("app.Pair", "left:java.lang.String right:[long");
    chunk.event_type("app.Order", "pair:app.Pair");
    chunk.event_type("jdk.ExecutionSample",
                     "extra:[app.Pair stackTrace:*jdk.types.StackTrace sampledThread:*java.lang.Thread");
    chunk.type("jdk.types.StackFrame",
               "type:*jdk.types.FrameType note:java.lang.String lineNumber:int "
               "method:*jdk.types.Method");
    const std::string pair = utf8_string("x") + varints({2, 300, UINT64_MAX});
    chunk.constant("app.Pair", pair);
    chunk.event("app.Order", pair);
    chunk.event("app.NotDescribed", "\xff\xff");
    const uint64_t stack =
        chunk.constant("jdk.types.StackTrace",
                       varints({0, 2, chunk.kind("Inlined"), 0, 12, chunk.method("app/Cart", "total"),
                                chunk.kind("Interpreted"), 1, 5, chunk.method("app/Shop", "main")}));
    chunk.event("jdk.ExecutionSample", varint(2) + pair + pair + varints({stack, chunk.thread("till", 9)}));

    EXPECT_EQ(folded_report(chunk.bytes(), {"--threads", "--annotate"}),
              "till;app.Shop.main_[0];app.Cart.total_[i] 1\n");
    EXPECT_THAT(output_of({"report", "--view=lines"}, chunk.bytes()), HasSubstr("12"));
}

TEST(JfrReading, TakesEveryEncodingOfAString) {
    BuiltChunk chunk;
    const std::pair<std::string, std::string> names[] = {
        {"\5\3f\xfcr", "für"},
        {'\4' + varints({3, 0x4e2d, 0xd83d, 0xde00}), "中😀"},
        // The JVM writes its own form of UTF-8.
        {utf8_string("\xed\xa0\xbd\xed\xb8\x80"), "😀"},
        {'\2' + varint(chunk.constant("java.lang.String", utf8_string("pooled"))), "pooled"},
        {utf8_string("a\x1b[2J"), "a\\x1b[2J"}};
    for (const auto& [stored, text] : names) {
        BuiltChunk one = chunk;
        const uint64_t thread = one.constant("java.lang.Thread", varint(4) + stored + varints({1, 0}));
        one.event("jdk.ExecutionSample", varints({thread, one.stack({"main"}), 0}));
        EXPECT_EQ(folded_report(one.bytes(), {"--threads"}), text + ";app.Shop.main 1\n");
    }
}

TEST(JfrReading, ShowsWhatIsCutOrMissing) {
    BuiltChunk chunk;
    chunk.samples(3, chunk.stack({"pay"}, true));
    chunk.samples(2, 0);
    chunk.samples(1, chunk.constant("jdk.types.StackTrace", varints({0, 1, 999, 0, 0, 0})));
    EXPECT_EQ(folded_report(chunk.bytes()), "[no stack] 2\n[truncated];app.Shop.pay 3\n[unknown] 1\n");
    EXPECT_THAT(output_of({"report", "--json"}, chunk.bytes()),
                testing::ContainsRegex("\"cut_stacks\": ?3[^0-9]"));
}

TEST(JfrReading, KeepsTheKeysOfEachChunkToItself) {
    const std::string file = chunk_of_samples("pay", 700) + chunk_of_samples("ship", 2, 1'700'000'010);
    const std::string both = "app.Shop.main;app.Shop.pay 700\napp.Shop.main;app.Shop.ship 2\n";
    EXPECT_EQ(folded_report(file), both);
    EXPECT_EQ(folded_report(gzipped(file)), both);
    EXPECT_EQ(folded_report(output_of({"report", "--format=pprof"}, file)), both);
    EXPECT_EQ(folded_report(file, {"--from=10.9", "--to=11.1"}), "app.Shop.main;app.Shop.ship 2\n");
    EXPECT_THAT(output_of({"report"}, file), HasSubstr("20.0 s from 2023-11-14"));
}

TEST(JfrReading, ReadsAFolderOfChunksAsOneRecording) {
    const InputFiles folder;
    ASSERT_EQ(mkdir((folder / "2023_11_14_22_13_20_77").c_str(), 0700), 0);
    folder.add("2023_11_14_22_13_20_77/2023_11_14_22_13_20.jfr", chunk_of_samples("pay", 4));
    folder.add("2023_11_14_22_13_20_77/2023_11_14_22_13_30.jfr", chunk_of_samples("pay", 1, 1'700'000'010));
    for (const std::string& path : {folder.path(), folder / "2023_11_14_22_13_20_77/"}) {
        EXPECT_EQ(folded_report("", {path}), "app.Shop.main;app.Shop.pay 5\n");
    }
}

BuiltChunk chunk_of_async_profiler(const std::string& event, const std::string& interval) {
    BuiltChunk chunk;
    chunk.setting("jdk.ActiveRecording", "version", "4.0");
    chunk.setting("jdk.ActiveRecording", "event", event);
    chunk.setting("jdk.ExecutionSample", "interval", interval);
    return chunk;
}

TEST(JfrReading, KnowsTheFramesOfAsyncProfiler) {
    BuiltChunk chunk = chunk_of_async_profiler("cpu", "0");
    const uint64_t native = chunk.kind("Native");
    chunk.samples(2, chunk.constant("jdk.types.StackTrace",
                                    varints({0, 2, chunk.method("", "schedule", "(Lk;)L;"), 0, 0, native,
                                             chunk.method("libjvm.so", "G1::work", "()L;"), 0, 0, native})));
    EXPECT_EQ(folded_report(chunk.bytes(), {"--annotate", "--metric=cpu"}),
              "G1::work;schedule_[k] 20000000\n");
}

TEST(JfrReading, PutsTheSamplesOfAsyncProfilerOnTheTrackOfTheirEvent) {
    BuiltChunk faults = chunk_of_async_profiler("page-faults", "100");
    faults.samples(2, faults.stack({"touch"}));
    EXPECT_EQ(folded_report(faults.bytes(), {"-e", "page-faults"}), "app.Shop.touch 200\n");

    BuiltChunk wall = chunk_of_async_profiler("wall", "0");
    wall.samples(2, wall.stack({"nap"}), wall.state("STATE_SLEEPING"));
    EXPECT_EQ(folded_report(wall.bytes(), {"-e", "wall"}), "app.Shop.nap 100000000\n");

    BuiltChunk both = chunk_of_async_profiler("cpu", "1000");
    both.setting("jdk.ExecutionSample", "wall", "7000");
    both.event_type("profiler.WallClockSample", "stackTrace:*jdk.types.StackTrace samples:int");
    both.samples(3, both.stack({"spin"}), both.state("STATE_DEFAULT"));
    both.samples(2, both.stack({"nap"}), both.state("STATE_SLEEPING"));
    both.event("profiler.WallClockSample", varints({both.stack({"nap"}), 8}));
    EXPECT_EQ(folded_report(both.bytes(), {"-e", "cpu"}), "app.Shop.spin 3\n");
    EXPECT_EQ(folded_report(both.bytes(), {"-e", "wall"}), "app.Shop.nap 70000\n");
}

/// As the JVM itself writes one.
BuiltChunk chunk_with_waits() {
    BuiltChunk chunk;
    chunk.event_type("jdk.SafepointBegin", "");
    chunk.event_type("jdk.ThreadPark",
                     "duration:long stackTrace:*jdk.types.StackTrace parkedClass:*java.lang.Class");
    for (const char* name : {"ReentrantLock$NonfairSync", "CountDownLatch$Sync", "SynchronousQueue"}) {
        chunk.event("jdk.ThreadPark", varints({60'000'000, chunk.stack({"park"}), chunk.class_named(name)}));
    }
    return chunk;
}

TEST(JfrReading, TellsParksOnLocksFromOtherParks) {
    const std::string file = chunk_with_waits().bytes();
    EXPECT_EQ(folded_report(file, {"-e", "lock"}), "app.Shop.park;ReentrantLock 30000000\n");
    EXPECT_EQ(folded_report(file, {"-e", "wait"}), "app.Shop.park 60000000\n");
    EXPECT_THAT(output_of({"report", "--view=waits"}, file),
                AllOf(HasSubstr("blocked"), HasSubstr("waiting")));
}

TEST(JfrReading, SaysWhatTheJvmLeftOutAndGivesItsSamplesNoTime) {
    BuiltChunk chunk = chunk_with_waits();
    chunk.setting("jdk.ThreadPark", "threshold", "20 ms");
    chunk.setting("jdk.ExecutionSample", "period", "20 ms");
    chunk.samples(1, chunk.stack({"main"}));
    const Finished all = run_perf_java({"report"}, chunk.bytes());
    EXPECT_THAT(all.out, HasSubstr("== cpu at 50 Hz: 1 sample"));
    EXPECT_EQ(
        all.err,
        "warning: JFR left out the time outside Java code (cpu) and waits under 20.0 ms (lock, wait).\n");
    EXPECT_NE(run_perf_java({"report", "-e", "cpu", "--metric=cpu"}, chunk.bytes()).status, 0);
    // What is not shown is not read, and is still named.
    const Finished first = run_perf_java({"report", "--format=folded"}, chunk.bytes());
    EXPECT_EQ(first.out, "app.Shop.main 1\n");
    EXPECT_THAT(first.err, AllOf(HasSubstr("dropped lock, wait"), Not(HasSubstr("20.0 ms"))));
    EXPECT_EQ(run_perf_java({"report", "--format=folded", "--include=Reentrant"}, chunk.bytes()).out,
              "app.Shop.park;ReentrantLock 30000000\n");
}

TEST(JfrReading, CountsAnAllocationOnceThoughItHasTwoEvents) {
    BuiltChunk chunk;
    const std::string fields = "stackTrace:*jdk.types.StackTrace objectClass:*java.lang.Class ";
    chunk.event_type("jdk.ObjectAllocationSample", fields + "weight:long");
    chunk.event_type("jdk.ObjectAllocationInNewTLAB", fields + "allocationSize:long tlabSize:long");
    chunk.event_type("jdk.ObjectAllocationOutsideTLAB", fields + "allocationSize:long");
    const std::string place = varints({chunk.stack({"fill"}), chunk.class_named("[B")});
    chunk.event("jdk.ObjectAllocationSample", place + varint(5'000));
    chunk.event("jdk.ObjectAllocationOutsideTLAB", place + varint(300));
    EXPECT_EQ(folded_report(chunk.bytes()), "app.Shop.fill;byte[] 5000\n");
    chunk.event("jdk.ObjectAllocationInNewTLAB", place + varints({16, 4'096}));
    EXPECT_EQ(folded_report(chunk.bytes()), "app.Shop.fill;byte[] 4396\n");
    EXPECT_EQ(folded_report(chunk.bytes(), {"--metric=alloc_objects"}), "app.Shop.fill;byte[] 257\n");
}

TEST(JfrReading, TakesCpuTimeSamplesForCpuUnlessThereAreOthers) {
    BuiltChunk chunk;
    chunk.event_type("jdk.CPUTimeSample", "stackTrace:*jdk.types.StackTrace samplingPeriod:long");
    for (const uint64_t ticks : {2'000, 2'000, 2'000, 8'000}) {
        chunk.event("jdk.CPUTimeSample", varints({chunk.stack({"spin"}), ticks}));
    }
    EXPECT_EQ(folded_report(chunk.bytes(), {"-e", "cpu", "--metric=cpu"}), "app.Shop.spin 7000\n");
    chunk.samples(1, chunk.stack({"main"}));
    EXPECT_EQ(folded_report(chunk.bytes(), {"-e", "cpu"}), "app.Shop.main 1\n");
    EXPECT_EQ(folded_report(chunk.bytes(), {"-e", "cputime"}), "app.Shop.spin 4\n");
}

TEST(JfrReading, NamesFramesForTheScriptsToo) {
    const InputFiles files;
    const std::string path = files.add("x.jfr", chunk_of_samples("pay", 3));
    EXPECT_THAT(output_of({"stackcollapse", path}), HasSubstr("app.Shop.main;app.Shop.pay 3"));
    EXPECT_THAT(output_of({"flamegraph", path}), HasSubstr("app.Shop.pay"));
    EXPECT_EQ(output_of({"difffolded", path, path}), "app.Shop.main;app.Shop.pay 3 3\n");
}

std::string chunk_of_the_jvm(int samples, uint64_t start_second) {
    BuiltChunk chunk;
    chunk.event_type("jdk.SafepointBegin", "");
    chunk.samples(samples, chunk.stack({"main"}));
    return chunk.bytes(start_second);
}

TEST(JfrReading, CountsOnceWhatTwoDumpsShare) {
    const InputFiles files;
    const std::string early = files.add("a.jfr", chunk_of_the_jvm(2, 1'000));
    const std::string late = files.add("b.jfr", chunk_of_the_jvm(2, 1'000) + chunk_of_the_jvm(3, 1'010));
    for (const Words& inputs : {Words{early, late}, Words{late, early}, Words{files.path()}}) {
        const Finished run = run_perf_java(Words{"report", "--format=folded"} + inputs);
        EXPECT_EQ(run.out, "app.Shop.main 5\n");
        EXPECT_THAT(run.err, HasSubstr("They count once"));
    }
    EXPECT_THAT(misuse_of({"report", files.path(), "-o", files / "c.jfr"}), HasSubstr("among the inputs"));
}

TEST(JfrReading, JoinsTheTracksOfDifferentWritersAndPassesOverABadFile) {
    const InputFiles files;
    files.add("a.jfr", chunk_of_the_jvm(2, 1'000));
    files.add("b.jfr", run_perf_java({"report", "--format=jfr"}, chunk_of_the_jvm(3, 2'000)).out);
    files.add("c.jfr.gz", gzipped(chunk_of_the_jvm(4, 3'000)).replace(10, 1, "\7"));
    const Finished run = run_perf_java({"report", "--format=folded", files.path()});
    EXPECT_EQ(run.out, "app.Shop.main 5\n");
    EXPECT_THAT(run.err, HasSubstr("c.jfr.gz is damaged"));
}

TEST(JfrReading, SpreadsABatchOfWallSamplesOverItsSpanAndGuessesNoInterval) {
    const auto with_batch = [](BuiltChunk chunk) {
        chunk.event_type("profiler.WallClockSample",
                         "stackTrace:*jdk.types.StackTrace samples:int timeSpan:long");
        chunk.event("profiler.WallClockSample", varints({chunk.stack({"nap"}), 40, 15'800'000'000}));
        return chunk.bytes();
    };
    const std::string file = with_batch(chunk_of_async_profiler("wall", "100000000"));
    EXPECT_EQ(folded_report(file, {"--from=7"}), "app.Shop.nap 1000000000\n");
    EXPECT_EQ(folded_report(file, {"--from=7", "--metric=samples"}), "app.Shop.nap 10\n");
    EXPECT_EQ(folded_report(with_batch({})), "app.Shop.nap 40\n");
}

TEST(JfrReading, ShowsAPoolOfVirtualThreadsAsOneAndStillFindsEach) {
    BuiltChunk chunk;
    const uint64_t stack = chunk.stack({"serve"});
    for (uint64_t id = 1; id <= 100; ++id) {
        const uint64_t thread = chunk.constant(
            "java.lang.Thread", varint(0) + utf8_string("v1-" + std::to_string(id)) + varints({id, 1}));
        chunk.event("jdk.ExecutionSample", varints({thread, stack, 0}));
    }
    EXPECT_EQ(folded_report(chunk.bytes(), {"--threads"}), "v1-*;app.Shop.serve 100\n");
    EXPECT_EQ(folded_report(chunk.bytes(), {"--threads", "--thread=#99"}), "v1-99;app.Shop.serve 1\n");
}

/// As Oracle's JDK 8 writes one, with two samples and a sleep of 3 ms.
std::string chunk_of_version_0_9(uint64_t start_ticks) {
    const auto u4 = [](uint64_t number) { return big_endian(number, 4); };
    const auto u8 = [](uint64_t number) { return big_endian(number, 8); };
    const auto text = [](const std::string& name) { return big_endian(name.size(), 2) + name; };
    const auto field = [&](const std::string& name, char storage, uint64_t content = 0, uint64_t inner = 0) {
        return text(name) + text("") + text("") + '\0' + storage + u4(content) + u4(inner) + u4(0);
    };
    const auto event = [&](uint64_t id, const std::string& path, const std::string& flags,
                           uint64_t structure) {
        return u4(id) + text("") + text("") + text(path) + flags + u4(structure) + u4(0);
    };
    const auto kind = [&](uint64_t id, const std::string& name, char key, uint64_t structure) {
        return u4(id) + text(name) + text("") + key + u4(structure);
    };
    const auto record = [&](uint64_t type, const std::string& fields) {
        return u4(fields.size() + 8) + u4(type) + fields;
    };
    const std::string structures = u4(6) + u4(1) + field("name", 11) + u4(2) + field("class", 8, 10) +
                                   field("name", 12) + u4(2) + field("method", 8, 32) + field("line", 5) +
                                   u4(1) + field("frames", 15, 0, 2) + u4(2) + field("sampledThread", 6, 7) +
                                   field("stackTrace", 8, 9) + u4(0);
    const std::string producer = u4(1) + text("") + text("") + text("") + u4(0) + structures + u4(2) +
                                 event(60, "vm/prof/execution_sample", "\0\0\0\1"s, 4) +
                                 event(5, "java/thread_sleep", "\1\1\1\0"s, 5) + u4(4) +
                                 kind(7, "Thread", 6, 0) + kind(10, "Class", 8, 0) +
                                 kind(32, "Method", 8, 1) + kind(9, "StackTrace", 8, 3);
    const std::string sample = record(60, u8(500) + u4(41) + u8(1));
    const std::string body =
        sample + sample + record(5, u8(4'000) + u8(1'000) + u4(41) + u8(1)) +
        record(1, u8(0) + u8(0) + u4(7) + u4(1) + u4(41) + text("main") + u4(10) + u4(1) + u8(2) +
                      text("app/Shop") + u4(32) + u4(1) + u8(3) + u8(2) + u4(2) + "\0g\0o"s + u4(9) + u4(1) +
                      u8(1) + u4(1) + u8(3) + u4(12));
    return "FLR\0\0\0\0\11"s + u8(16 + body.size()) + body +
           record(0, u4(1) + producer + u8(1'500'000'000'000) + u8(1'500'000'001'000) + u8(start_ticks) +
                         u8(1'000'000));
}

TEST(JfrReading, ReadsTheFormatOfOraclesJdk8) {
    const std::string file = chunk_of_version_0_9(0) + chunk_of_version_0_9(1);
    for (const std::string& input : {file, gzipped(file)}) {
        EXPECT_EQ(run_perf_java({"report", "--format=folded", "--threads", "--thread=41"}, input).out,
                  "main;app.Shop.go 4\n");
        EXPECT_EQ(folded_report(input, {"-e", "wait"}), "app.Shop.go 6000000\n");
    }
}

TEST(JfrReading, RefusesToRecordWhatOnlyAFileHas) {
    EXPECT_THAT(misuse_of({"record", "-e", "cpu,socket", "--", "true"}), HasSubstr("only in JFR files"));
}

TEST(JfrVarints, EndWhereTheyDoOneByOne) {
    std::mt19937_64 random{19};
    for (int round = 0; round < 2'000; ++round) {
        std::string bytes;
        std::vector<size_t> ends(1 + random() % 100);
        for (size_t& end : ends) {
            end = (bytes += varint(random() >> (round % 2 == 0 ? 36 + random() % 28 : random() % 64))).size();
        }
        bytes.append(jfr::varint_block_size, round % 3 == 0 ? '\0' : '\xff');
        jfr::VarintRun run{bytes.data()};
        for (const size_t end : ends) {
            ASSERT_EQ(run.next() - bytes.data(), end);
        }
        jfr::Cursor cursor{bytes};
        jfr::skip_varints(cursor, ends.size());
        ASSERT_EQ(cursor.position() - bytes.data(), ends.back());
    }
}

}  // namespace
}  // namespace perf_java::test
