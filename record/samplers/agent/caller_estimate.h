#pragma once

#include <functional>
#include <map>

#include "record/samplers/agent/call_names.h"

namespace perf_java {

class Copier;

/// Finds the whole stacks of the calls that were only counted, from those that came with one.
///
/// A row's calls are shared out among the stacks that were seen in its context, as closely as there are any:
/// on its thread and of about its latency, on its thread, or anywhere. A context that has none borrows those
/// of the nearest caller that has, and the frames that were once seen between the two.
class CallerEstimate {
public:
    struct Kind {
        uint32_t context = 0;
        ThreadId thread = 0;
        /// Of the latency, in bits.
        uint32_t magnitude = 0;

        auto operator<=>(const Kind&) const = default;
    };
    using Share = std::function<void(StackId callers, uint64_t calls)>;

    /// `odds` is a TimedCall's.
    void add(const Kind& kind, StackId callers, uint32_t odds);

    /// Call it before `share_out`, and whenever more has been added. `names` has interned its methods.
    void prepare(const CallNames& names, const StackTables& tables);
    /// Into `most_parts` at most. The parts add up to `calls`.
    void share_out(const Kind& kind, uint64_t calls, size_t most_parts, const Share& share);

    /// Forgets the stacks, and keeps the frames between methods.
    void carry_over(Copier& copier);

private:
    struct Sighting {
        uint32_t context = 0;
        ThreadId thread = 0;
        /// The call was sure to be sent, and so stands for no other. It has a say only where no other has.
        bool was_certain = false;
        uint32_t magnitude = 0;
        StackId callers = empty_stack;

        auto operator<=>(const Sighting&) const = default;
    };

    void learn_gaps(uint32_t context, StackId callers);
    /// Into `sorted_`.
    std::pair<size_t, size_t> range_for(const Kind& kind) const;
    StackId callers_of_child(StackId callers_of_parent, uint32_t context);
    /// From the callers of the context's lender to its own.
    StackId extended(StackId callers, uint32_t context);

    /// In sixteenths of the calls that they stand for.
    std::map<Sighting, uint64_t> weights_;
    /// By the outer method, or 0, and the inner: from the outer's own frame to the inner's caller, as a
    /// stack.
    std::map<std::pair<uint32_t, uint32_t>, StackId> gaps_;

    /// These are `prepare`'s.
    std::span<const CallContext> contexts_;
    const CallNames* names_ = nullptr;
    StackTables tables_;
    /// Each with the sum of the weights up to its own.
    std::vector<std::pair<Sighting, double>> sorted_;
    /// By context: itself or the nearest caller that has stacks, or 0.
    std::vector<uint32_t> lenders_;
    /// What `extended` has given, by its arguments.
    tsl::robin_map<uint64_t, StackId, IdHash> extensions_;
    /// Where between two stacks the next row's rounding falls.
    double phase_ = 0;
};

}  // namespace perf_java
