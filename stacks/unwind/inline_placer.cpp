#include "stacks/unwind/inline_placer.h"

#include <algorithm>

namespace perf_java::unwind {

using hotspot::CodeRange;
using hotspot::Scope;
using hotspot::ScopeRecord;

InlinePlacer::InlinePlacer(std::shared_ptr<const hotspot::CodeBlob> blob, hotspot::CallReader& calls,
                           LoopFinder find_loops)
    : blob_{std::move(blob)},
      calls_{calls},
      // Only the records between safepoints leave out a method's locals (NonSafepointEmitter in
      // opto/output.cpp).
      has_full_records_{std::ranges::any_of(blob_->scopes.methods_without_locals, [&](uint32_t method) {
          return calls.local_count_of(blob_->scope_methods[method].address) != 0;
      })} {
    if (has_full_records_) {
        return;
    }
    if (find_loops != nullptr) {
        loops_ = find_loops(blob_->code);
    }
    for (const ScopeRecord& record : blob_->scopes.records) {
        if (!record.is_trap) {
            real_calls_.emplace_back(method_of(record.scope),
                                     blob_->scopes.scopes[record.scope].bytecode_index);
        }
    }
    std::ranges::sort(real_calls_);
}

uint64_t InlinePlacer::method_of(uint32_t scope) const {
    return scope != Scope::none ? blob_->scope_methods[blob_->scopes.scopes[scope].method].address
                                : blob_->method_address;
}

std::span<const CodeRange> InlinePlacer::bytecode_loops_of(uint32_t scope) {
    const hotspot::CallReader::Body* body = calls_.body_of(method_of(scope));
    return body != nullptr ? std::span{body->loops} : std::span<const CodeRange>{};
}

InlinePlacer::Records InlinePlacer::records_in(CodeRange range) const {
    const std::vector<ScopeRecord>& records = blob_->scopes.records;
    return {std::ranges::lower_bound(records, range.first, {}, &ScopeRecord::pc_offset),
            std::ranges::upper_bound(records, range.last, {}, &ScopeRecord::pc_offset)};
}

/// The one record of the smallest loop around the offset that has any. Under G1 that is the safepoint with
/// which C2 breaks up a long counted loop. If the loop is too short to repeat that, the safepoint still
/// follows it at once.
const ScopeRecord* InlinePlacer::record_of_loop(uint32_t offset) const {
    constexpr uint32_t longest_step_to_safepoint = 32;
    std::optional<CodeRange> smallest;
    for (const CodeRange& loop : loops_) {
        if (!loop.contains(offset)) {
            continue;
        }
        const bool is_bare = records_in(loop).empty();
        const CodeRange reach{loop.first, loop.last + (is_bare ? longest_step_to_safepoint : 0)};
        if (!records_in(reach).empty() &&
            (!smallest || reach.last - reach.first < smallest->last - smallest->first)) {
            smallest = reach;
        }
    }
    return smallest && records_in(*smallest).size() == 1 ? &records_in(*smallest).front() : nullptr;
}

/// The nearest calls come first. Nothing if the method cannot be read.
std::optional<std::vector<Method>> InlinePlacer::inlined_into(uint32_t scope, CodeRange bytecodes) {
    if (calls_.body_of(method_of(scope)) == nullptr) {
        return std::nullopt;
    }
    std::vector<Method> found;
    std::vector<uint64_t> callers{method_of(scope)};
    for (size_t next = 0; next < callers.size() && found.size() <= Placement::most_candidates; ++next) {
        const hotspot::CallReader::Body* body = calls_.body_of(callers[next]);
        for (const hotspot::CallReader::Call& call :
             body != nullptr ? std::span{body->calls} : std::span<const hotspot::CallReader::Call>{}) {
            if ((next > 0 || bytecodes.contains(call.bytecode_index)) &&
                !std::ranges::binary_search(real_calls_, CallSite{callers[next], call.bytecode_index}) &&
                std::ranges::count(found, call.names) == 0) {
                found.push_back(call.names);
                if (call.target != 0) {
                    callers.push_back(call.target);
                }
            }
        }
    }
    found.resize(std::min(found.size(), Placement::most_candidates + 1));
    return found;
}

/// The innermost call of a method that both lie in, and its bytecodes between the two.
std::pair<uint32_t, CodeRange> InlinePlacer::shared_scope(const ScopeRecord& before,
                                                          const ScopeRecord& after) const {
    const std::vector<Scope>& scopes = blob_->scopes.scopes;
    const auto chain_of = [&](uint32_t scope) {
        std::vector<uint32_t> chain;
        for (; scope != Scope::none; scope = scopes[scope].caller) {
            chain.insert(chain.begin(), scope);
        }
        return chain;
    };
    const std::vector<uint32_t> one = chain_of(before.scope);
    const std::vector<uint32_t> other = chain_of(after.scope);
    size_t depth = 0;
    while (depth + 1 < std::min(one.size(), other.size()) &&
           scopes[one[depth]].bytecode_index == scopes[other[depth]].bytecode_index &&
           scopes[one[depth + 1]].method == scopes[other[depth + 1]].method) {
        ++depth;
    }
    const int32_t from = std::max(scopes[one[depth]].bytecode_index, 0);
    const int32_t until = scopes[other[depth]].bytecode_index;
    return {other[depth], from <= until ? CodeRange{uint32_t(from), uint32_t(until)} : CodeRange{}};
}

Placement InlinePlacer::place(CodeAddress address) {
    // Some 25 instructions. Beyond those, the next record is of another method more often than not.
    constexpr uint32_t longest_trusted_run = 128;
    const auto offset = uint32_t(address.value - blob_->code_begin);
    const ScopeRecord* after = blob_->scopes.record_from(offset);
    Placement by_next{after != nullptr ? after->scope : Scope::none};
    if (has_full_records_) {
        return by_next;
    }
    const Records earlier = records_in({0, offset});
    const ScopeRecord* before = earlier.empty() ? nullptr : &earlier.back();
    const bool is_in_bare_loop = address.is_pc() && std::ranges::any_of(loops_, [&](const CodeRange& loop) {
                                     return loop.contains(offset) && records_in(loop).empty();
                                 });
    // `own_loops` is how many of the method's loops are known to have records.
    const auto among = [&](uint32_t scope, CodeRange bytecodes, size_t own_loops) {
        const auto [known, is_new] = candidates_.try_emplace({scope, bytecodes.first, bytecodes.last});
        const auto& candidates = is_new ? known->second = inlined_into(scope, bytecodes) : known->second;
        if (candidates && candidates->empty()) {
            return Placement{scope, scope != Scope::none};
        }
        const bool is_outermost = scope == Scope::none || blob_->scopes.scopes[scope].caller == Scope::none;
        return Placement{scope, false, candidates.value_or(std::vector<Method>{}),
                         is_in_bare_loop && (!is_outermost || bytecode_loops_of(scope).size() <= own_loops)};
    };

    // All the code of a loop whose one record is the safepoint of a loop in the bytecodes is from there.
    if (const ScopeRecord* record = record_of_loop(offset); record != nullptr) {
        const std::span<const CodeRange> loops = bytecode_loops_of(record->scope);
        const auto loop = std::ranges::find(
            loops, uint32_t(blob_->scopes.scopes[record->scope].bytecode_index), &CodeRange::last);
        if (loop != loops.end()) {
            return among(record->scope, *loop, 1);
        }
    }
    const size_t run = (after != nullptr ? after->pc_offset : blob_->code.size()) -
                       (before != nullptr ? before->pc_offset : 0);
    if (address.is_pc() && !is_in_bare_loop && run <= longest_trusted_run) {
        return by_next;
    }
    if (before == nullptr || after == nullptr) {
        return among(Scope::none, {}, blob_->is_entered_in_loop ? 1 : 0);
    }
    const auto [scope, bytecodes] = shared_scope(*before, *after);
    Placement placed = among(scope, is_in_bare_loop ? CodeRange{} : bytecodes, 0);
    // The JIT orders code by how often it runs, so the bytecodes between the two are only the likeliest.
    placed = placed.candidates ? placed : among(scope, {}, 0);
    placed.knows_bytecode &= !is_in_bare_loop;
    return placed;
}

}  // namespace perf_java::unwind
