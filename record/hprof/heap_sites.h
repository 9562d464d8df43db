#pragma once

#include <unordered_map>

#include "formats/hprof/sections.h"
#include "protocol/hprof_heap.h"

namespace perf_java::hprof {

/// The library's allocation sites, as it has last counted them. A site gets a trace only when the file names
/// it, so the traces of rows under the cutoff are not written.
class SiteLedger {
public:
    /// These throw for a method or a site that was not sent before.
    void add(SiteMethod method);
    void add(NewSite site);
    void add(const SiteTally& tally);
    TraceNumber trace_of(uint32_t site, TraceTable& traces);

    SiteCounts total() const;

    /// Sites that the file would not tell apart make one row. It is kept if its share of the live bytes or of
    /// the allocated bytes reaches `cutoff`, since a site whose objects are all dead may be the busiest.
    Sites rank(double cutoff, TraceTable& traces);

private:
    struct Entry {
        NewSite site;
        SiteCounts counts;
        std::optional<TraceNumber> trace;
    };

    Entry& entry(uint32_t site);
    std::vector<TraceFrame> frames_of(const NewSite& site) const;

    std::unordered_map<uint64_t, SiteMethod> methods_;
    std::vector<Entry> entries_;
};

}  // namespace perf_java::hprof
