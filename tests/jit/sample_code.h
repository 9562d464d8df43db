#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <string>
#include <vector>

#include "jit/code_timeline.h"

namespace perf_java::test {

using namespace std::chrono_literals;

inline MethodRef method_of_f(const std::string& name, uint32_t first_line = 0) {
    return std::make_shared<const Method>(Method{"Lcom/ex/F;", name, "(J)J", "F.java", first_line});
}

inline Code plain_code(uint64_t start, uint32_t size, const std::string& name) {
    return {.start = start, .size = size, .methods = {method_of_f(name)}};
}

/// 0x40 bytes at 0x1000: root up to and with 0x1008, then root > mid > leaf, root > mid, and root again.
inline Code inlining_code() {
    Code code{.start = 0x1000,
              .size = 0x40,
              .methods = {method_of_f("root", 8), method_of_f("mid", 12), method_of_f("leaf", 16)}};
    using Chain = std::vector<CodePosition>;
    InlineRangeBuilder builder{code};
    builder.add(0x1008, Chain{{0, 8}});
    builder.add(0x1018, Chain{{0, 9}, {1, 13}, {2, 17}});
    builder.add(0x1028, Chain{{0, 9}, {1, 14}});
    builder.finish();
    return code;
}

inline std::string name_at(const CodeTimeline& timeline, std::chrono::nanoseconds time, uint64_t address) {
    const PlacedCode* placed = timeline.find(time, address);
    if (placed == nullptr) {
        return "";
    }
    return placed->code.is_stub() ? placed->code.stub_name : placed->code.methods[0]->name;
}

/// Inside a property: a number from `least` up to but without `limit`, whatever the size of the case.
inline uint32_t any_number(uint32_t least, uint32_t limit) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, limit));
}

/// What HotSpot says of one place in compiled code.
struct PcRecord {
    uint64_t pc;
    std::vector<CodePosition> chain;
};

/// Inside a property: a compiled method at `start`, and in `records` what it was built from.
inline Code any_code(uint64_t start, std::vector<PcRecord>& records) {
    Code code{.start = start,
              .size = any_number(1, 64),
              .methods = {method_of_f("root", 8), method_of_f("a", 20), method_of_f("b\xc3\xa9", 30)}};
    InlineRangeBuilder builder{code};
    for (uint64_t pc = start + any_number(0, 12); pc <= code.end(); pc += any_number(0, 12)) {
        PcRecord record{pc, {{0, any_number(8, 10)}}};
        for (uint32_t depth = any_number(0, 4); depth > 0; --depth) {
            record.chain.push_back({any_number(0, 3), any_number(20, 22)});
        }
        builder.add(pc, record.chain);
        records.push_back(record);
    }
    builder.finish();
    return code;
}

}  // namespace perf_java::test
