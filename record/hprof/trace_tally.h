#pragma once

#include <functional>

#include "formats/hprof/sections.h"
#include "profile/profile.h"

namespace perf_java::hprof {

/// Adds up a recorder's profiles by HPROF's traces, from one dump to the next. A trace has only Java frames.
class TraceTally {
public:
    struct Amount {
        uint64_t count = 0;
        uint64_t weight = 0;
    };
    /// Takes a sample's metrics.
    using Weigh = std::function<Amount(std::span<const uint64_t> values)>;
    using NumberThread = std::function<ThreadNumber(const Thread& thread, std::string_view name)>;

    /// The counts of what has no row, or a coarser one.
    struct Omissions {
        /// With no Java frame, such as the collector's and the compilers' work.
        uint64_t outside_java = 0;
        /// What the sampler missed, lost or could not walk, and that may have been Java code.
        uint64_t unseen = 0;
        /// Filed under its innermost frame alone, since there were `most_rows`.
        uint64_t shortened = 0;
    };

    struct Result {
        Ranking ranking;
        Omissions omissions;
    };

    TraceTally(TraceDetail detail, Weigh weigh, size_t most_rows = 1'000'000)
        : detail_{detail}, weigh_{std::move(weigh)}, most_rows_{most_rows} {}

    /// Samples for which it is true keep their count and lose their weight.
    bool (*is_weightless)(const Profile& profile, const Sample& sample) = nullptr;

    void add(const Profile& profile, const NumberThread& number_thread);
    /// Numbers the traces of the rows whose share is `cutoff` or more, and begins anew.
    Result take(TraceTable& traces, double cutoff);

private:
    struct Key {
        Trace trace;
        /// A lock's.
        std::string class_signature;

        auto operator<=>(const Key&) const = default;
    };
    class ProfileReader;

    uint32_t index_of(TraceFrame frame);

    TraceDetail detail_;
    Weigh weigh_;
    size_t most_rows_;
    std::map<TraceFrame, uint32_t> frame_indexes_;
    std::vector<const TraceFrame*> frames_;
    std::map<Key, Amount> rows_;
    Omissions omissions_;
};

}  // namespace perf_java::hprof
