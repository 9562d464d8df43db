#include "record/hprof/heap_sites.h"

#include <algorithm>

#include "os/error.h"

namespace perf_java::hprof {
namespace {

void add_counts(SiteCounts& sum, const SiteCounts& part) {
    sum.live_bytes += part.live_bytes;
    sum.live_objects += part.live_objects;
    sum.allocated_bytes += part.allocated_bytes;
    sum.allocated_objects += part.allocated_objects;
}

int32_t line_in(const SiteMethod& method, uint32_t bytecode_index) {
    if (method.is_native) {
        return TraceFrame::native_method;
    }
    const auto next = std::ranges::upper_bound(method.lines, std::pair{bytecode_index, UINT32_MAX});
    return next == method.lines.begin() ? TraceFrame::unknown_line
                                        : static_cast<int32_t>(std::prev(next)->second);
}

}  // namespace

void SiteLedger::add(SiteMethod method) {
    const uint64_t id = method.id;
    methods_[id] = std::move(method);
}

void SiteLedger::add(NewSite site) {
    if (!std::ranges::all_of(site.calls, [&](const auto& call) { return methods_.contains(call.first); })) {
        throw Error{"The library has named a method that it has not described"};
    }
    entries_.push_back({std::move(site)});
}

void SiteLedger::add(const SiteTally& tally) {
    entry(tally.site).counts = {tally.live_bytes, tally.live_objects, tally.allocated_bytes,
                                tally.allocated_objects};
}

SiteLedger::Entry& SiteLedger::entry(uint32_t site) {
    return site < entries_.size() ? entries_[site]
                                  : throw Error{"The library has named a site that it has not described"};
}

std::vector<TraceFrame> SiteLedger::frames_of(const NewSite& site) const {
    std::vector<TraceFrame> frames;
    frames.reserve(site.calls.size());
    for (const auto& [id, bytecode_index] : site.calls) {
        const SiteMethod& method = methods_.at(id);
        frames.push_back({method.method, line_in(method, bytecode_index)});
    }
    return frames;
}

TraceNumber SiteLedger::trace_of(uint32_t site, TraceTable& traces) {
    Entry& known = entry(site);
    if (!known.trace) {
        known.trace = traces.number(frames_of(known.site), known.site.thread);
    }
    return *known.trace;
}

SiteCounts SiteLedger::total() const {
    SiteCounts total;
    for (const Entry& one : entries_) {
        add_counts(total, one.counts);
    }
    return total;
}

Sites SiteLedger::rank(double cutoff, TraceTable& traces) {
    struct Row {
        uint32_t first_site = 0;
        SiteCounts counts;
    };
    TraceTable draft{traces.detail()};
    std::map<std::pair<TraceNumber, std::string_view>, Row> merged;
    for (uint32_t number = 0; number < entries_.size(); ++number) {
        const auto& [site, counts, trace] = entries_[number];
        const TraceNumber drafted = draft.number(frames_of(site), site.thread);
        add_counts(merged.try_emplace({drafted, site.class_signature}, Row{number}).first->second.counts,
                   counts);
    }
    Sites sites{total(), cutoff};
    const auto reaches = [&](uint64_t part, uint64_t whole) {
        return static_cast<double>(part) >= cutoff * static_cast<double>(std::max<uint64_t>(whole, 1));
    };
    for (const auto& [key, row] : merged) {
        if (row.counts.allocated_objects > 0 &&
            (reaches(row.counts.live_bytes, sites.total.live_bytes) ||
             reaches(row.counts.allocated_bytes, sites.total.allocated_bytes))) {
            sites.rows.push_back({trace_of(row.first_site, traces), std::string{key.second}, row.counts});
        }
    }
    std::ranges::stable_sort(sites.rows, std::greater{}, [](const Site& row) {
        return std::pair{row.counts.live_bytes, row.counts.allocated_bytes};
    });
    return sites;
}

}  // namespace perf_java::hprof
