#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "jit/method.h"

namespace perf_java {

/// A place in the source: an index into `Code::methods`, and a line or 0.
struct CodePosition {
    uint32_t method = 0;
    uint32_t line = 0;

    bool operator==(const CodePosition&) const = default;
};

/// A node in the tree of a compiled method's inline chains.
struct InlineFrame {
    static constexpr uint32_t no_caller = UINT32_MAX;

    CodePosition position;
    /// An index into `Code::frames`, smaller than this frame's own.
    uint32_t caller = no_caller;

    bool operator==(const InlineFrame&) const = default;
};

/// Bytes with one inline chain. They begin where the range before ends.
struct InlineRange {
    /// The offset from `Code::start` of the first byte after the range.
    uint32_t end = 0;
    /// The innermost frame, as an index into `Code::frames`.
    uint32_t frame = 0;

    bool operator==(const InlineRange&) const = default;
};

/// A compiled method or a stub.
struct Code {
    uint64_t start = 0;
    uint32_t size = 0;
    /// For a stub, such as "Interpreter". It has been through `clean_name`.
    std::string stub_name;
    /// The compiled method, then those inlined into it. Empty for a stub.
    std::vector<MethodRef> methods;
    std::vector<InlineFrame> frames;
    /// They tile the code exactly. Empty when nothing is known of its inside.
    std::vector<InlineRange> ranges;

    uint64_t end() const { return start + size; }
    bool contains(uint64_t address) const { return address - start < size; }
    bool is_stub() const { return methods.empty(); }

    /// The inline chain at `address`, outermost first. A return address is looked up as it is.
    /// Empty for a stub, and the compiled method alone where nothing more is known.
    std::vector<CodePosition> chain_at(uint64_t address) const;
    /// Replaces the content of `chain` with the chain that ends in `frame`.
    void chain_of(uint32_t frame, std::vector<CodePosition>& chain) const;
};

/// Splits a compiled method into ranges that each have one inline chain.
///
/// HotSpot's records mark where a range ends, and perf looks return addresses up as they are, so record i
/// covers (pc(i-1), pc(i)]. What follows the last record belongs to the compiled method itself. The ranges
/// tile the code exactly, and neighbours with equal chains are merged.
class InlineRangeBuilder {
public:
    /// `code` has its start and size, and no frames or ranges yet. Its methods may be added along the way.
    explicit InlineRangeBuilder(Code& code) : code_{code} {}

    /// Takes the records in the order of their `pc`, each with its chain outermost first. One that is out of
    /// order, lies outside the code or has no chain is ignored.
    void add(uint64_t pc, std::span<const CodePosition> chain);
    void finish();

private:
    void extend(uint32_t end, std::span<const CodePosition> chain);

    Code& code_;
    /// The frames of the last range, outermost first.
    std::vector<uint32_t> path_;
};

}  // namespace perf_java
