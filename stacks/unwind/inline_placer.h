#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "hotspot/call_reader.h"
#include "hotspot/code_blob.h"
#include "stacks/unwind/code_address.h"

namespace perf_java::unwind {

/// Which inlined method an address belongs to.
struct Placement {
    /// A longer list of candidates ends after one more.
    static constexpr size_t most_candidates = 12;

    /// The innermost scope that is known to hold it, or `Scope::none` for the compiled method itself.
    uint32_t scope = hotspot::Scope::none;
    /// Whether that scope's bytecode index holds too.
    bool knows_bytecode = true;
    /// Set if it may lie in methods that are inlined further in, of which there is no record. Empty if it is
    /// not even known which those may be.
    std::optional<std::vector<Method>> candidates;
    /// It lies in a loop that cannot be the compiled method's own.
    bool is_in_callees_loop = false;
};

/// Places addresses that have no record in one compiled method.
///
/// By default the JIT keeps records only at calls and safepoints, and the code between two may be from any
/// number of inlined methods:
///
///         loop:  imul rax, rcx     <- from hash(), of which there is no record
///                dec  edx
///                jnz  loop
///                test eax, [r10]   <- the safepoint of `while (running) { hash(); }`
///
/// So an address gets only the frames that the records around it share. Every call that is still a call has a
/// record, so a call in those bytecodes that has none was inlined, and is a candidate. The one exception is
/// an address a few instructions before a record, and in no loop of its own, which is taken to belong to that
/// record.
class InlinePlacer {
public:
    using LoopFinder = std::vector<hotspot::CodeRange> (*)(std::string_view code);

    /// `find_loops` is for the machine code, and may be null. `calls` must outlive this object.
    InlinePlacer(std::shared_ptr<const hotspot::CodeBlob> blob, hotspot::CallReader& calls,
                 LoopFinder find_loops);

    Placement place(CodeAddress address);

private:
    using Records = std::span<const hotspot::ScopeRecord>;
    /// A Method* and a bytecode index in it.
    using CallSite = std::pair<uint64_t, uint32_t>;

    uint64_t method_of(uint32_t scope) const;
    std::span<const hotspot::CodeRange> bytecode_loops_of(uint32_t scope);
    Records records_in(hotspot::CodeRange range) const;
    const hotspot::ScopeRecord* record_of_loop(uint32_t offset) const;
    std::pair<uint32_t, hotspot::CodeRange> shared_scope(const hotspot::ScopeRecord& before,
                                                         const hotspot::ScopeRecord& after) const;
    std::optional<std::vector<Method>> inlined_into(uint32_t scope, hotspot::CodeRange bytecodes);

    std::shared_ptr<const hotspot::CodeBlob> blob_;
    hotspot::CallReader& calls_;
    /// It has records between its safepoints too, as with -XX:+DebugNonSafepoints.
    bool has_full_records_;
    std::vector<hotspot::CodeRange> loops_;
    /// Sorted.
    std::vector<CallSite> real_calls_;
    /// By scope, and first and last bytecode.
    std::map<std::array<uint32_t, 3>, std::optional<std::vector<Method>>> candidates_;
};

}  // namespace perf_java::unwind
