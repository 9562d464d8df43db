#include "hotspot/map_lister.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/hotspot/fake_jvm.h"

namespace perf_java::hotspot {
namespace {

constexpr uint64_t page_bytes = 4096;

/// Each word holds its own address, except in one page that cannot be read. Counts the calls that read it.
class NumberedMemory final : public Memory {
public:
    static constexpr uint64_t hole = 500 * page_bytes;

    size_t read_some(uint64_t address, std::span<char> buffer) const override {
        ++calls;
        size_t done = 0;
        for (; done < buffer.size() && (address + done) / page_bytes != hole / page_bytes; ++done) {
            buffer[done] = char((address + done) / 8 * 8 >> (address + done) % 8 * 8);
        }
        return done;
    }
    size_t read_pieces(std::span<const iovec> pieces, std::span<char> buffer) const override {
        const int before = calls;
        const size_t size = Memory::read_pieces(pieces, buffer);
        calls = before + 1;
        return size;
    }

    mutable int calls = 0;
};

TEST(CachedMemory, FetchesScatteredPagesInOneCall) {
    const NumberedMemory source;
    const CachedMemory memory{source};
    const std::vector addresses{9 * page_bytes, 3 * page_bytes - 8, 9 * page_bytes + 16, 70 * page_bytes};
    memory.prefetch(addresses, 16);
    for (const uint64_t address : addresses) {
        EXPECT_EQ(memory.view(address, 16), test::FakeJvm::words({address, address + 8}));
    }
    EXPECT_EQ(source.calls, 1);
}

TEST(CachedMemory, ReadsRightAfterFetchingAHoleOrMoreThanItHolds) {
    const NumberedMemory source;
    const CachedMemory memory{source};
    for (const uint64_t first_page : {450, 490, 300}) {
        std::vector<uint64_t> addresses(first_page == 300 ? 300 : 60);
        for (size_t i = 0; i < addresses.size(); ++i) {
            addresses[i] = (first_page + i) * page_bytes;
        }
        memory.prefetch(addresses, 8);
        for (const uint64_t address : addresses) {
            EXPECT_EQ(memory.word(address), address == source.hole ? 0 : address);
        }
    }
    EXPECT_EQ(memory.view(source.hole - 8, 16).size(), 8);
}

std::vector<std::string> names_of(const test::FakeJvm& jvm, const std::vector<uint64_t>& methods) {
    const CachedMemory memory{jvm};
    MethodNames names{memory, jvm.vm.layout.method};
    EXPECT_EQ(names.read_some(methods), methods.size());
    std::vector<std::string> texts(methods.size());
    for (size_t i = 0; i < methods.size(); ++i) {
        if (Method method; names.get(i, method)) {
            texts[i] = method.class_signature + method.name;
        }
    }
    return texts;
}

TEST(MethodNames, NamesEachMethodAndNothingElse) {
    test::FakeJvm jvm;
    const uint64_t plain = jvm.method("a/B", "run");
    const uint64_t hidden = jvm.method("a/C$$Lambda+0x7f01", "new\nline");
    const uint64_t beyond_its_pool = jvm.method("a/D", "run");
    jvm.set(jvm.word(jvm.word(beyond_its_pool)) + 8, 1);
    const uint64_t without_class = jvm.method("a/E", "run");
    jvm.set(jvm.word(jvm.word(without_class)), 0);
    const uint64_t with_endless_name = jvm.method("a/F", "run");
    jvm.set(jvm.word(jvm.word(jvm.word(with_endless_name)) + 24), 0xffff);

    EXPECT_THAT(names_of(jvm, {0, plain, plain, plain + 1, beyond_its_pool, without_class, with_endless_name,
                               UINT64_MAX - 7, hidden}),
                testing::ElementsAre("", "La/B;run", "La/B;run", "", "", "", "", "",
                                     "La/C$$Lambda.0x7f01;new\\x0aline"));
}

TEST(MapLister, LeavesOutFreedCodeAndCodeThatReachesIntoTheNextPart) {
    test::FakeJvm jvm;
    const std::string code(16, '\x90');
    const uint64_t first = jvm.compile({jvm.method("A", "first"), code});
    const uint64_t unloaded = jvm.compile({0, code});
    const uint64_t stub = jvm.stub("some_stub", code);
    const uint64_t last = jvm.compile({jvm.method("B", "last"), code});
    const uint64_t freed = jvm.compile({jvm.method("C", "freed"), code});
    jvm.free(freed);
    std::vector blocks{first, unloaded, stub, last, freed};
    for (uint64_t& block : blocks) {
        block -= jvm.header_size;
    }
    blocks.push_back(jvm.base + jvm.size + 128);

    MapLister lister{jvm, jvm.vm, {}};
    const std::string start = fmt::format("{:x} 10 LA;::first\n{:x} 10 some_stub\n", first, stub);
    EXPECT_EQ(lister.list(blocks, UINT64_MAX), fmt::format("{}{:x} 10 LB;::last\n", start, last));
    EXPECT_EQ(lister.list(blocks, last + 15), start);
}

}  // namespace
}  // namespace perf_java::hotspot
