// Where the sum of a file's events is not what the program did.
#include "tests/jfr/built_chunk.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

/// As the JVM writes one. A sample's stack is one method.
struct AllocatingChunk : BuiltChunk {
    AllocatingChunk() {
        event_type("jdk.SafepointBegin", "");
        type("jdk.types.ThreadGroup", "name:java.lang.String");
        type("java.lang.Thread", "javaName:java.lang.String group:*jdk.types.ThreadGroup virtual:boolean");
        event_type("jdk.ObjectAllocationSample",
                   "eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace weight:long");
        event_type("jdk.ThreadAllocationStatistics", "allocated:long thread:*java.lang.Thread");
        event_type("jdk.ThreadStart", "thread:*java.lang.Thread parentThread:*java.lang.Thread");
    }

    uint64_t thread_in(const std::string& group, bool is_virtual = false) {
        return constant("java.lang.Thread",
                        utf8_string("t") + varints({constant("jdk.types.ThreadGroup", utf8_string(group)),
                                                    is_virtual ? 1U : 0U}));
    }
    void count(uint64_t second, uint64_t thread, uint64_t bytes) {
        event_at(second, "jdk.ThreadAllocationStatistics", varints({bytes, thread}));
    }
    void sample(uint64_t second, uint64_t thread, const std::string& method, uint64_t bytes) {
        event_at(second, "jdk.ObjectAllocationSample", varints({thread, stack({method}), bytes}));
    }

    uint64_t old = thread_in("main");
    uint64_t young = thread_in("main");
};

TEST(JfrAllocations, LeaveOutWhatAThreadAllocatedBeforeTheRecording) {
    AllocatingChunk chunk;
    chunk.count(1, chunk.old, 90'000);
    chunk.sample(2, chunk.old, "first", 90'300);
    chunk.sample(3, chunk.old, "later", 500);
    chunk.sample(4, chunk.young, "young", 7'000);
    const std::string right = "app.Shop.first 300\napp.Shop.later 500\napp.Shop.young 7000\n";
    EXPECT_EQ(folded_report(chunk.bytes()), right) << "The JVM was killed";
    chunk.count(9, chunk.old, 95'000);
    chunk.count(9, chunk.young, 7'100);
    EXPECT_EQ(folded_report(chunk.bytes()), right);
    EXPECT_EQ(folded_report(output_of({"report", "--format=jfr"}, chunk.bytes())), right);
}

TEST(JfrAllocations, GoByTheGrowthOfTheThreadsOwnCount) {
    const auto first_weight = [](uint64_t second, uint64_t weight) {
        AllocatingChunk chunk;
        chunk.count(1, chunk.old, 90'000);
        chunk.sample(second, chunk.old, "first", weight);
        chunk.sample(3, chunk.old, "later", 500);
        chunk.count(9, chunk.old, 90'900);
        return folded_report(chunk.bytes(), {"--include=first"});
    };
    EXPECT_EQ(first_weight(2, 350), "app.Shop.first 350\n") << "JDK 26 has it right";
    EXPECT_EQ(first_weight(2, 40'000), "app.Shop.first 400\n") << "Since an earlier recording";
    EXPECT_EQ(first_weight(0, 89'990), "app.Shop.first 400\n") << "Just before the first count";
}

TEST(JfrAllocations, FindAFirstSampleInALaterChunkAndOnlyThere) {
    AllocatingChunk early;
    early.count(0, early.old, 90'000);
    early.count(0, early.young, 10);
    early.sample(2, early.young, "early", 110);
    early.count(9, early.young, 5'000);
    AllocatingChunk late;
    late.count(0, late.old, 90'100);
    late.count(0, late.young, 5'000);
    late.sample(1, late.old, "idle", 90'300);
    late.sample(1, late.young, "late", 4'900);
    late.count(9, late.old, 90'300);
    late.count(9, late.young, 5'010);
    EXPECT_EQ(folded_report(early.bytes(1'000) + late.bytes(1'010)),
              "app.Shop.early 110\napp.Shop.idle 300\napp.Shop.late 4900\n");
}

TEST(JfrAllocations, WithoutCountsCutAnOlderThreadsFirstSampleToItsOthers) {
    AllocatingChunk chunk;
    chunk.event("jdk.ThreadStart", varints({chunk.old, 0}));
    chunk.event("jdk.ThreadStart", varints({chunk.young, chunk.old}));
    chunk.sample(2, chunk.old, "first", 90'300);
    chunk.sample(3, chunk.old, "later", 500);
    chunk.sample(4, chunk.young, "young", 7'000);
    EXPECT_EQ(folded_report(chunk.bytes()), "app.Shop.first 500\napp.Shop.later 500\napp.Shop.young 7000\n");
}

TEST(JfrAllocations, OfVirtualThreadsLeaveOutWhatTheirCarriersHadAllocated) {
    const auto report = [](uint64_t first_weight) {
        AllocatingChunk chunk;
        const uint64_t carrier = chunk.thread_in("CarrierThreads");
        chunk.count(1, carrier, 600);
        chunk.sample(2, chunk.thread_in("VirtualThreads", true), "first", first_weight);
        chunk.sample(3, chunk.thread_in("VirtualThreads", true), "later", 500);
        chunk.count(9, carrier, 1'400);
        return folded_report(chunk.bytes());
    };
    EXPECT_EQ(report(900), "app.Shop.first 300\napp.Shop.later 500\n");
    EXPECT_EQ(report(300), "app.Shop.first 300\napp.Shop.later 500\n");
}

TEST(JfrExceptions, CountAnErrorOnce) {
    BuiltChunk chunk;
    chunk.event_type("jdk.SafepointBegin", "");
    const auto thrown = [&](const std::string& type, const std::string& constructor) {
        chunk.event_type(type, "stackTrace:*jdk.types.StackTrace");
        chunk.event(type, varint(chunk.constant("jdk.types.StackTrace",
                                                varints({0, 1, chunk.method(constructor, "<init>"), 0, 0,
                                                         chunk.kind("Interpreted")}))));
    };
    thrown("jdk.JavaErrorThrow", "java/lang/Error");
    EXPECT_EQ(folded_report(chunk.bytes()), "java.lang.Error.<init> 1\n");
    thrown("jdk.JavaExceptionThrow", "java/lang/Throwable");
    thrown("jdk.JavaExceptionThrow", "java/lang/Error");
    EXPECT_EQ(folded_report(chunk.bytes()), "java.lang.Throwable.<init> 1\n");
}

struct MallocChunk : BuiltChunk {
    MallocChunk() {
        event_type("profiler.Malloc", "stackTrace:*jdk.types.StackTrace address:long size:long");
        event_type("profiler.Free", "address:long");
    }
    void allocate(uint64_t second, const std::string& method, uint64_t address, uint64_t bytes) {
        event_at(second, "profiler.Malloc", varints({stack({method}), address, bytes}));
    }
};

TEST(JfrNativeMemory, IsInUseUntilItIsFreed) {
    MallocChunk early;
    early.allocate(1, "freed", 16, 100);
    early.allocate(3, "reuses", 16, 20);
    early.allocate(4, "freed", 32, 3);
    EXPECT_THAT(refusal_of({"report", "--metric=native_inuse_space"}, early.bytes()), HasSubstr("no metric"));
    // Another thread's buffer comes later in the file.
    early.event_at(2, "profiler.Free", varint(16));
    MallocChunk late;
    late.event("profiler.Free", varint(32));
    const std::string file = early.bytes(1'000) + late.bytes(1'010);
    for (const std::string& input : {file, output_of({"report", "--format=jfr"}, file)}) {
        EXPECT_EQ(folded_report(input), "app.Shop.freed 103\napp.Shop.reuses 20\n");
        EXPECT_EQ(folded_report(input, {"--metric=native_inuse_space"}), "app.Shop.reuses 20\n");
    }
}

TEST(JfrRates, WeighSamplesByTimeIfTheyChange) {
    const auto chunk_at = [](const std::string& period, const std::string& method, int samples,
                             uint64_t start) {
        BuiltChunk chunk;
        chunk.event_type("jdk.SafepointBegin", "");
        chunk.setting("jdk.ExecutionSample", "period", period);
        chunk.samples(samples, chunk.stack({method}));
        return chunk.bytes(start);
    };
    const InputFiles files;
    const std::string slow = chunk_at("20 ms", "pay", 5, 1'000);
    const std::string fast = chunk_at("1 ms", "ship", 200, 1'010);
    const std::string both = files.add("both.jfr", slow + fast);
    const Words parts{files.add("slow.jfr", slow), files.add("fast.jfr", fast)};
    for (const Words& inputs : {Words{both}, parts}) {
        const Finished run = run_perf_java(Words{"report", "--format=folded"} + inputs);
        EXPECT_EQ(run.out, "app.Shop.pay 100000000\napp.Shop.ship 200000000\n");
        EXPECT_THAT(run.err, Not(HasSubstr("rate")));
    }
    EXPECT_THAT(run_perf_java({"diff", parts[0], both}).out, HasSubstr("from 100 ms to 300 ms"));
}

}  // namespace
}  // namespace perf_java::test
