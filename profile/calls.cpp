#include "profile/calls.h"

#include <algorithm>
#include <tuple>

#include "os/text.h"
#include "profile/events.h"
#include "protocol/latency.h"

namespace perf_java {

std::optional<CallMetrics> call_metrics(const Profile& profile) {
    const Event& event = event_named(profile.info.event);
    if (event.weighing != Weighing::calls) {
        return std::nullopt;
    }
    const auto place_of = [&](size_t column) -> std::optional<size_t> {
        const auto found = std::ranges::find(profile.metrics(), event.metrics[column]);
        return found == profile.metrics().end() ? std::nullopt
                                                : std::optional<size_t>{found - profile.metrics().begin()};
    };
    const std::optional<size_t> calls = place_of(0);
    return calls ? std::optional{CallMetrics{*calls, place_of(1), place_of(2), place_of(3)}} : std::nullopt;
}

bool overlaps_callees(const Profile& profile, size_t metric) {
    const std::optional<CallMetrics> metrics = call_metrics(profile);
    return metrics && (metrics->total_time == metric || metrics->latency == metric);
}

void Latencies::add(uint64_t calls, uint64_t sum, uint64_t longest) {
    for (Sum* part : {&classes_[latency_class(longest)], &all_}) {
        part->calls += calls;
        part->time += sum;
    }
    longest_ = std::max(longest_, longest);
}

uint64_t Latencies::percentile(uint32_t percent) const {
    __uint128_t passed = 0;
    for (const auto& [number, sum] : classes_) {
        passed += sum.calls;
        if (passed * 100 >= __uint128_t{all_.calls} * percent) {
            return sum.mean();
        }
    }
    return 0;
}

double Latencies::variance() const {
    double squares = 0;
    for (const auto& [number, sum] : classes_) {
        const double distance = static_cast<double>(sum.mean()) - static_cast<double>(mean());
        squares += static_cast<double>(sum.calls) * distance * distance;
    }
    return all_.calls == 0 ? 0 : squares / static_cast<double>(all_.calls);
}

std::vector<MethodCalls> method_calls(const Profile& profile) {
    const std::optional<CallMetrics> metrics = call_metrics(profile);
    if (!metrics) {
        return {};
    }
    struct Sums {
        MethodCalls method;
        std::map<std::string_view, uint64_t> callers;
    };
    // By name and descriptor.
    std::map<std::pair<TextId, TextId>, Sums> overloads;
    std::map<TextId, size_t> overload_counts;
    const auto leaf_of = [&](StackId stack) {
        return stack == empty_stack ? Frame{} : profile.frames()[profile.stacks()[stack].frame];
    };
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        const auto value_of = [&](std::optional<size_t> metric) {
            return metric ? profile.values(index)[*metric] : 0;
        };
        const Frame leaf = leaf_of(sample.stack);
        const auto [entry, is_new] = overloads.try_emplace({leaf.name, leaf.descriptor});
        overload_counts[leaf.name] += is_new ? 1 : 0;
        auto& [method, callers] = entry->second;
        const uint64_t calls = value_of(metrics->calls);
        method.weight += profile.weight(index);
        method.calls += calls;
        method.self_time += value_of(metrics->self_time);
        method.total_time += value_of(metrics->total_time);
        if (calls > 0) {
            callers[profile.text(leaf_of(profile.stacks()[sample.stack].parent).name)] += calls;
        }
        if (calls > 0 && metrics->latency && sample.latency.count() > 0) {
            method.latencies.add(calls, value_of(metrics->latency), sample.latency.count());
        }
    }

    std::vector<MethodCalls> methods;
    methods.reserve(overloads.size());
    for (auto& [key, sums] : overloads) {
        MethodCalls& method = methods.emplace_back(std::move(sums.method));
        method.name = key.first == empty_text ? "[no stack]" : profile.text(key.first);
        method.descriptor = profile.text(key.second);
        const bool needs_descriptor =
            overload_counts[key.first] > 1 && !contains(method.name, method.descriptor);
        method.label = std::string{method.name}.append(needs_descriptor ? method.descriptor : "");
        method.callers.reserve(sums.callers.size());
        for (const auto& [name, calls] : sums.callers) {
            method.callers.push_back({name, calls});
        }
        std::ranges::stable_sort(method.callers, std::greater{}, &CallerCalls::calls);
    }
    std::ranges::sort(methods, [](const MethodCalls& a, const MethodCalls& b) {
        return std::tie(b.weight, b.self_time, a.label) < std::tie(a.weight, a.self_time, b.label);
    });
    return methods;
}

std::vector<Sample> slow_calls(const Profile& profile) {
    std::vector<Sample> calls;
    std::ranges::copy_if(profile.samples(), std::back_inserter(calls), &Sample::is_slow_call);
    std::ranges::stable_sort(calls, {},
                             [](const Sample& call) { return std::pair{-call.length, call.time}; });
    return calls;
}

}  // namespace perf_java
