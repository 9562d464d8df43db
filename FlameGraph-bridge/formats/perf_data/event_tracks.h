#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/perf_data/records.h"
#include "profile/profile_info.h"

namespace perf_java {

/// Decides which of a recording's events make the profile, and what their samples weigh.
class EventChoice {
public:
    /// `wanted` is an event, "offcpu", "wall", or empty for the first.
    EventChoice(const RecordingHeader& header, std::string wanted, std::string input_name);

    /// Whether the samples are those of context switches, which the time until the next switch weighs.
    bool weighs_waits() const { return weighs_waits_; }
    bool is_wall() const { return name_ == "wall"; }
    static bool is_context_switch(const PerfEvent& event) {
        return event.is_software(PERF_COUNT_SW_CONTEXT_SWITCHES) || event.name == "sched:sched_switch";
    }

    const std::string& name() const { return name_; }
    std::vector<Metric> metrics() const;
    double frequency_hz() const;

    /// How much of the chosen event the sample stands for. Nothing if it is another event's.
    std::optional<uint64_t> period_of(const SampleRecord& sample);

    /// For the events that have samples and were not chosen, unless the user chose.
    std::optional<std::string> notice() const;
    /// Throws if only other events have samples.
    void check_has_samples() const;

private:
    bool count(const PerfEvent& event);
    std::vector<std::string> sampled_events(bool chosen) const;

    const RecordingHeader& header_;
    std::string wanted_;
    std::string input_name_;
    std::string name_;
    bool weighs_waits_ = false;
    /// Both by the event's index.
    std::vector<bool> is_chosen_;
    std::vector<bool> has_samples_;
    /// By the counter's id.
    std::map<uint64_t, uint64_t> last_counts_;
};

}  // namespace perf_java
