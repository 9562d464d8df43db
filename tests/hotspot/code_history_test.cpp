#include <gtest/gtest.h>

#include "tests/hotspot/fake_jvm.h"

namespace perf_java::hotspot {
namespace {

using namespace std::chrono_literals;

class CodeHistoryTest : public testing::Test {
protected:
    uint64_t compile(const std::string& name) {
        return jvm.compile({jvm.method("A", name), std::string(32, '\x90'), 16, {{8}}});
    }
    /// Returns the new time.
    std::chrono::nanoseconds pass(std::chrono::nanoseconds time) {
        jvm.now += time;
        history.poll();
        return jvm.now;
    }
    std::string name_at(std::chrono::nanoseconds time, uint64_t address) {
        const FoundBlob found = history.blob_at(time, address);
        return found.blob ? found.blob->method->names.name + (found.rival || found.is_in_doubt ? "?" : "")
                          : "";
    }

    std::string method_at(std::chrono::nanoseconds time, uint64_t address) {
        const JavaMethodRef method = history.method_at(time, address).method;
        return method ? method->names.name : "?";
    }
    void unload_a_class() { jvm.set(counts.first, jvm.word(counts.first) + 1); }
    void load_a_class(uint64_t method, const std::string& name) {
        jvm.set(method, jvm.word(jvm.method("A", name)));
        jvm.set(counts.second, jvm.word(counts.second) + 1);
    }

    test::FakeJvm jvm;
    std::pair<uint64_t, uint64_t> counts = jvm.keep_counts();
    uint64_t original = compile("original");
    CodeHistory history = jvm.history();
};

TEST_F(CodeHistoryTest, FindsOldAndNewCodeToTheByte) {
    const uint64_t later = compile("later");
    const auto time = pass(100ms);
    EXPECT_EQ(name_at(time, original), "original");
    EXPECT_EQ(name_at(time, later + 31), "later");
    EXPECT_EQ(name_at(time, later + 32), "");
    EXPECT_EQ(name_at(time, later - 1), "");
}

TEST_F(CodeHistoryTest, LooksAgainForASampleThatIsNewerThanTheLastPoll) {
    const uint64_t code = compile("fresh");
    jvm.now += 2ms;
    EXPECT_EQ(name_at(jvm.now - 1ms, code), "fresh");
}

TEST_F(CodeHistoryTest, NamesAReusedAddressByTheSamplesTimeAndDoubtsInBetween) {
    const uint64_t code = compile("first");
    pass(100ms);
    const auto before = pass(100ms);
    jvm.free(code);
    ASSERT_EQ(compile("second"), code);
    const auto after = pass(100ms);

    EXPECT_EQ(name_at(before - 50ms, code), "first");
    EXPECT_EQ(name_at(before + 50ms, code), "second?");
    EXPECT_EQ(name_at(after, code), "second");
}

TEST_F(CodeHistoryTest, PresumesThatCodeStaysOnlyWhileNothingIsFreed) {
    const uint64_t other = compile("other");
    const auto calm = pass(100ms);
    const FoundBlob found = history.blob_at(calm, original);
    EXPECT_TRUE(found.is_presumed && found.span.contains(calm + 1s));
    const uint64_t count = history.freed_count(calm);
    jvm.free(other);
    const auto after = pass(100ms);
    EXPECT_NE(history.freed_count(after), count);
    EXPECT_FALSE(history.blob_at(after, original).span.contains(after + 1ms));
}

TEST(CodeHistory, KeepsOldCodeThatDiesWhileItsSamplesAreLate) {
    test::FakeJvm jvm;
    const auto compile = [&](const std::string& name) {
        return jvm.compile({jvm.method("A", name), std::string(32, '\x90'), 16, {{8}}});
    };
    jvm.keep_counts();
    const uint64_t old = compile("old");
    CodeHistory history = jvm.history();
    const auto sample = jvm.now + 50ms;
    jvm.now += 400ms;
    compile("better");
    jvm.close_to_calls(old);
    history.poll();
    jvm.free(old);
    jvm.now += 400ms;
    history.poll();
    const FoundBlob found = history.blob_at(sample, old);
    ASSERT_TRUE(found.blob);
    EXPECT_EQ(found.blob->method->names.name, "old");
}

TEST(CodeHistory, GivesOnlyPromptSamplesToCodeThatHasSilentlyReplacedUncopiedCode) {
    test::FakeJvm jvm;
    const auto compile = [&](const std::string& name) {
        return jvm.compile({jvm.method("A", name), std::string(32, '\x90'), 16, {{8}}});
    };
    jvm.keep_counts();
    const uint64_t address = compile("old");
    CodeHistory history = jvm.history();
    const auto late = jvm.now + 50ms;
    jvm.now += 400ms;
    jvm.free(address);
    ASSERT_EQ(compile("new"), address);
    const auto prompt = jvm.now;
    jvm.now += 30ms;
    history.poll();
    const FoundBlob found = history.blob_at(prompt, address);
    ASSERT_TRUE(found.blob);
    EXPECT_EQ(found.blob->method->names.name, "new");
    EXPECT_FALSE(history.blob_at(late, address).blob);
}

TEST_F(CodeHistoryTest, ForgetsFreedCodeAfterAWhile) {
    const uint64_t code = compile("freed");
    const auto alive = pass(100ms);
    jvm.free(code);
    pass(100ms);
    EXPECT_EQ(name_at(pass(9s), code), "");
    EXPECT_EQ(name_at(alive, code), "freed");
    pass(6s);
    EXPECT_EQ(name_at(alive, code), "");
}

TEST_F(CodeHistoryTest, ReplacesTheCopyOfAHalfBuiltBlob) {
    const uint64_t code = compile("built");
    jvm.set(code, 0);
    pass(100ms);
    jvm.write(code, "finished");
    EXPECT_TRUE(history.blob_at(pass(100ms), code).blob->code.starts_with("finished"));
}

TEST_F(CodeHistoryTest, GoesOnWithItsCopiesAfterTheExit) {
    const uint64_t code = compile("last");
    const auto time = pass(100ms);
    jvm.image.clear();
    pass(100ms);
    EXPECT_EQ(name_at(time + 50ms, code), "last");
}

TEST_F(CodeHistoryTest, CopiesNoBlobThatClaimsItsNeighboursBlock) {
    const uint64_t torn = compile("torn");
    const uint64_t neighbour = compile("neighbour");
    const uint64_t blob = torn - jvm.header_size + 16;
    jvm.set(blob + 8, 4096);
    jvm.set(blob + 40, torn + 2048);
    const auto time = pass(100ms);
    EXPECT_EQ(name_at(time, torn), "");
    EXPECT_EQ(name_at(time, neighbour), "neighbour");
}

TEST_F(CodeHistoryTest, DoubtsNewCodeOnlyForSamplesFromBeforeAnUnloading) {
    const auto before = pass(100ms);
    const uint64_t code = compile("unseen");
    unload_a_class();
    const auto after = pass(100ms) + 1ms;
    jvm.free(code);
    compile("successor");
    pass(100ms);
    // "unseen" was there for one poll. Any number of others may have come and gone before that.
    EXPECT_EQ(name_at(before + 1ms, code), "unseen?");
    const uint64_t other = compile("other");
    pass(100ms);
    EXPECT_EQ(name_at(after + 150ms, other), "other");
}

TEST_F(CodeHistoryTest, DoubtsFreedCodeForSamplesFromAfterItsLastSighting) {
    const uint64_t code = compile("freed");
    const auto seen = pass(100ms);
    unload_a_class();
    jvm.free(code);
    pass(100ms);
    EXPECT_EQ(name_at(seen, code), "freed");
    EXPECT_EQ(name_at(seen + 50ms, code), "freed?");
}

TEST_F(CodeHistoryTest, NamesAReusedMethodOnlyWhereItIsCertain) {
    const uint64_t method = jvm.method("A", "first");
    const auto first = pass(100ms);
    ASSERT_EQ(method_at(first, method), "first");
    for (const char* name : {"second", "third"}) {
        unload_a_class();
        load_a_class(method, name);
        pass(100ms);
        pass(100ms);
    }
    EXPECT_EQ(method_at(first, method), "first");
    EXPECT_EQ(method_at(first + 150ms, method), "?");
    EXPECT_EQ(method_at(first + 250ms, method), "?");
    EXPECT_EQ(method_at(first + 350ms, method), "third");
}

TEST_F(CodeHistoryTest, DoubtsAMethodThatIsFirstReadAfterItsAddressMayHaveBeenReused) {
    const uint64_t kept = jvm.method("A", "kept");
    const uint64_t reused = jvm.method("A", "unseen");
    const auto time = pass(100ms);
    unload_a_class();
    pass(100ms);
    EXPECT_EQ(method_at(time, kept), "kept");
    load_a_class(reused, "successor");
    pass(100ms);
    EXPECT_EQ(method_at(time, reused), "?");
}

TEST_F(CodeHistoryTest, ReadsAMethodAgainThatWasStillIntactAfterItsUnloading) {
    const uint64_t method = jvm.method("A", "unloaded");
    unload_a_class();
    ASSERT_EQ(method_at(pass(100ms), method), "unloaded");
    load_a_class(method, "successor");
    EXPECT_EQ(method_at(pass(100ms), method), "successor");
}

TEST(CodeHistory, TakesFreedCodeForAnUnloadingWhereTheJvmCountsNone) {
    test::FakeJvm jvm;
    const uint64_t freed = jvm.compile({jvm.method("A", "freed"), "code", 16});
    CodeHistory history = jvm.history();
    jvm.free(freed);
    jvm.compile({jvm.method("A", "successor"), "code", 16});
    jvm.now += 100ms;
    EXPECT_TRUE(history.blob_at(jvm.now - 50ms, freed).is_in_doubt);
    EXPECT_FALSE(history.blob_at(jvm.now, freed).is_in_doubt);
}

TEST(BlobReader, DropsACopyWhoseBlockChangedMeanwhile) {
    test::FakeJvm jvm;
    const uint64_t code = jvm.compile({jvm.method("A", "run"), "code", 16});
    BlobReader reader{jvm, jvm.vm};
    const BlockHeader header = reader.parse(jvm.heap, *jvm.bytes(jvm.heap, reader.header_size()));
    EXPECT_NE(reader.copy(jvm.heap, header, [](uint64_t) { return nullptr; }), nullptr);
    const auto free_meanwhile = [&](uint64_t) {
        jvm.free(code);
        return nullptr;
    };
    EXPECT_EQ(reader.copy(jvm.heap, header, free_meanwhile), nullptr);
}

}  // namespace
}  // namespace perf_java::hotspot
