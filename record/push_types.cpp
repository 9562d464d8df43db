// How the server guesses a profile's name (`metricName` in its pkg/og/convert/pprof/profile.go): a sample
// type `wall` decides. Otherwise the first type with one of `telling_words` does, where `samples` counts as
// "cpu" and `delay` and `contentions` count as "mutex_". Failing all that, the name is that of the last type.
#include "record/push_types.h"

#include <algorithm>
#include <cctype>

namespace perf_java {
namespace {

constexpr std::string_view telling_words[] = {"cpu", "alloc_", "inuse_", "mutex_", "block_", "goroutines"};

struct KnownKind {
    /// A track with this metric is of the kind.
    std::string_view mark;
    Metric period_type;
    /// Our metric, and what it is sent as. Those that the track lacks are passed over.
    std::vector<std::pair<std::string_view, Metric>> types;
};

const std::vector<KnownKind>& known_kinds() {
    const auto time = [](const char* name) { return Metric{name, "nanoseconds"}; };
    const auto bytes = [](const char* name) { return Metric{name, "bytes"}; };
    const auto count = [](const char* name) { return Metric{name, "count"}; };
    static const std::vector<KnownKind> kinds{
        {"cpu", time("cpu"), {{"samples", count("samples")}, {"cpu", time("cpu")}}},
        {"wall", time("wall"), {{"wall", time("wall")}}},
        // Grafana knows `block:delay`. The first type is there to give it that name, and not `mutex`.
        {"offcpu", count("contentions"), {{"offcpu", time("block_time")}, {"offcpu", time("delay")}}},
        {"delay", count("contentions"), {{"delay", time("delay")}, {"contentions", count("contentions")}}},
        {"alloc_space",
         bytes("space"),
         {{"inuse_space", bytes("inuse_space")},
          {"inuse_objects", count("inuse_objects")},
          {"alloc_space", bytes("alloc_space")},
          {"alloc_objects", count("alloc_objects")}}},
        {"native_space",
         bytes("space"),
         {{"native_inuse_space", bytes("native_inuse_space")},
          {"native_inuse_objects", count("native_inuse_objects")},
          {"native_space", bytes("malloc_bytes")},
          {"native_objects", count("malloc_objects")}}},
        {"exceptions", time("cpu"), {{"exceptions", count("exception")}}},
        // The other two metrics hold a call again in each caller, so they make no flame graph.
        {"calls", count("calls"), {{"self_time", time("self_time")}, {"calls", count("calls")}}},
    };
    return kinds;
}

/// An id has ":" between its parts, and the server refuses "-". It looks for its words in lower case, so
/// `CPU_migrations` keeps its own name.
std::string harmless_type_name(std::string name) {
    std::ranges::replace_if(name, [](char c) { return c < 0 || std::isalnum(c) == 0; }, '_');
    for (const std::string_view word : telling_words) {
        for (size_t at = name.find(word); at != std::string::npos; at = name.find(word)) {
            const std::span letters = std::span{name}.subspan(at, word.size());
            std::ranges::transform(letters, letters.begin(), [](char c) { return std::toupper(c); });
        }
    }
    return name;
}

}  // namespace

PushTypes push_types(const Profile& track) {
    const std::vector<Metric>& metrics = track.metrics();
    const auto index_of = [&](std::string_view name) -> size_t {
        return std::ranges::find(metrics, name, &Metric::name) - metrics.begin();
    };
    for (const KnownKind& kind : known_kinds()) {
        if (index_of(kind.mark) == metrics.size()) {
            continue;
        }
        PushTypes types{.period_type = kind.period_type};
        for (const auto& [ours, theirs] : kind.types) {
            if (index_of(ours) < metrics.size()) {
                types.sample_types.push_back(theirs);
                types.sources.push_back(index_of(ours));
            }
        }
        return types;
    }
    // One of perf's events. Its count of samples would have it filed under CPU.
    const size_t source = metrics.size() > 1 && metrics[0].name == "samples" ? 1 : 0;
    Metric type = metrics[source];
    type.name = harmless_type_name(type.name);
    return {{type}, {source}, type};
}

}  // namespace perf_java
