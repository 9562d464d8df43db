#include "formats/html/viewer_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <protozero/varint.hpp>
#include <utility>

#include "formats/json_text.h"
#include "profile/spelling.h"

namespace perf_java {
namespace {

using std::chrono::nanoseconds;

/// Numbers the ids of a table in the order of their first use.
class UsedIds {
public:
    explicit UsedIds(size_t table_size) : numbers_(table_size, unused) {}

    uint32_t number(uint32_t id) {
        if (numbers_[id] == unused) {
            numbers_[id] = ids_.size();
            ids_.push_back(id);
        }
        return numbers_[id];
    }
    const std::vector<uint32_t>& ids() const { return ids_; }

private:
    static constexpr uint32_t unused = UINT32_MAX;

    std::vector<uint32_t> numbers_;
    std::vector<uint32_t> ids_;
};

/// For each stack that a sample runs through, its place in preorder. The others have 0, as the root does.
std::vector<uint32_t> preorder_places(const Profile& profile) {
    const std::span<const StackNode> stacks = profile.stacks();
    std::vector<uint32_t> sizes(stacks.size());
    for (const Sample& sample : profile.samples()) {
        sizes[sample.stack] = 1;
    }
    for (size_t id = stacks.size() - 1; id > 0; --id) {
        if (sizes[id] > 0) {
            sizes[stacks[id].parent] = std::max(sizes[stacks[id].parent], 1U) + sizes[id];
        }
    }
    std::vector<uint32_t> places(stacks.size());
    std::vector<uint32_t> next_free(stacks.size(), 1);
    for (size_t id = 1; id < stacks.size(); ++id) {
        if (sizes[id] > 0) {
            places[id] = next_free[stacks[id].parent];
            next_free[stacks[id].parent] += sizes[id];
            next_free[id] = places[id] + 1;
        }
    }
    return places;
}

template <typename Items, typename ToJson>
std::string json_array(const Items& items, ToJson to_json) {
    std::string json = "[";
    for (const auto& item : items) {
        json += json.size() > 1 ? "," : "";
        json += to_json(item);
    }
    return json + "]";
}

double in_microseconds(nanoseconds time) {
    return std::chrono::duration<double, std::micro>{time}.count();
}

class ViewerData {
public:
    explicit ViewerData(const Profile& profile)
        : profile_{profile},
          places_{preorder_places(profile)},
          texts_{profile.texts().size()},
          frames_{profile.frames().size()},
          threads_{profile.threads().size()},
          start_{profile.info.start} {
        texts_.number(empty_text);
        add_stacks();
        add_frames();
        add_samples();
    }

    const std::string& columns() const { return columns_; }

    std::string json(std::string_view settings) const {
        return fmt::format(R"({{"settings":{},"info":{},"metrics":{},"threads":{},"texts":{},)"
                           R"("stackCount":{},"frameCount":{},"sampleCount":{},"hasTimes":{}}})",
                           settings, info_json(),
                           json_array(profile_.metrics(),
                                      [](const Metric& metric) {
                                          return fmt::format(R"({{"name":{},"unit":{},"decimals":{}}})",
                                                             json_text(metric.name), json_text(metric.unit),
                                                             metric.decimals);
                                      }),
                           json_array(threads_.ids(), [&](ThreadId id) { return thread_json(id); }),
                           json_array(texts_.ids(), [&](TextId id) { return json_text(profile_.text(id)); }),
                           stack_count_, frames_.ids().size(), profile_.samples().size(), has_times());
    }

private:
    bool has_times() const { return profile_.detail() == Detail::times; }

    template <typename Items, typename ValueOf>
    void add_column(const Items& items, ValueOf value_of) {
        for (const auto& item : items) {
            protozero::write_varint(std::back_inserter(columns_), value_of(item));
        }
    }

    void add_stacks() {
        std::vector<StackId> order(std::ranges::max(places_));
        for (StackId id = 1; id < places_.size(); ++id) {
            if (places_[id] > 0) {
                order[places_[id] - 1] = id;
            }
        }
        stack_count_ = order.size();
        add_column(order, [&](StackId id) { return places_[id] - places_[profile_.stacks()[id].parent]; });
        add_column(order, [&](StackId id) { return frames_.number(profile_.stacks()[id].frame); });
    }

    void add_frames() {
        const std::span<const Frame> frames = profile_.frames();
        for (const TextId Frame::* text : {&Frame::name, &Frame::file, &Frame::module, &Frame::descriptor}) {
            add_column(frames_.ids(), [&](FrameId id) { return texts_.number(frames[id].*text); });
        }
        add_column(frames_.ids(), [&](FrameId id) { return static_cast<uint64_t>(frames[id].kind); });
        add_column(frames_.ids(), [&](FrameId id) { return frames[id].line; });
    }

    void add_samples() {
        const std::span<const Sample> samples = profile_.samples();
        std::vector<uint32_t> order(samples.size());
        std::iota(order.begin(), order.end(), 0);
        if (has_times() && !samples.empty()) {
            if (!std::ranges::is_sorted(samples, {}, &Sample::time)) {
                std::ranges::stable_sort(order, {}, [&](uint32_t index) { return samples[index].time; });
            }
            start_ = std::min(start_, samples[order.front()].time);
            uint64_t last = 0;
            add_column(order, [&](uint32_t index) {
                const uint64_t microseconds = since_start(samples[index].time) / 1000;
                return microseconds - std::exchange(last, microseconds);
            });
        }
        add_column(order, [&](uint32_t index) { return places_[samples[index].stack]; });
        add_column(order, [&](uint32_t index) { return threads_.number(samples[index].thread); });
        for (size_t metric = 0; metric < profile_.metrics().size(); ++metric) {
            add_column(order, [&](uint32_t index) { return profile_.values(index)[metric]; });
        }
    }

    /// Unsigned, since an input's times can be further apart than a signed number holds.
    uint64_t since_start(nanoseconds time) const {
        return static_cast<uint64_t>(time.count()) - static_cast<uint64_t>(start_.count());
    }

    std::string thread_json(ThreadId id) const {
        const Thread& thread = profile_.threads()[id];
        const std::string name = thread_label(profile_, id);
        return fmt::format(R"({{"name":{},"pool":{},"tid":{}}})", json_text(name),
                           json_text(thread_group_name(name)), thread.tid);
    }

    std::string info_json() const {
        const ProfileInfo& info = profile_.info;
        const auto marker_json = [&](const Marker& marker) {
            return fmt::format(R"({{"start":{:.0f},"length":{},"label":{}}})",
                               in_microseconds(marker.start) - in_microseconds(start_),
                               in_microseconds(marker.length), json_text(marker.label));
        };
        // JSON has no word for an infinite rate or for one that is no number.
        const double frequency_hz = info.frequency_hz > 0 ? std::min(info.frequency_hz, 1e18) : 0;
        return fmt::format(
            R"({{"event":{},"jvm":{},"command":{},"host":{},"frequency":{},"date":{},"duration":{},)"
            R"("lost":{},"cut":{},"unnamed":{},"warnings":{},"markers":{}}})",
            json_text(info.event), json_text(info.jvm), json_text(info.command), json_text(info.host),
            frequency_hz, info.start_since_epoch.count() / 1'000'000, in_microseconds(info.duration),
            info.lost_samples, info.cut_stacks, info.unnamed_frames, json_array(info.warnings, json_text),
            json_array(info.markers, marker_json));
    }

    const Profile& profile_;
    const std::vector<uint32_t> places_;
    UsedIds texts_;
    UsedIds frames_;
    UsedIds threads_;
    nanoseconds start_;
    size_t stack_count_ = 0;
    std::string columns_;
};

}  // namespace

void write_viewer_data(const Profile& profile, std::string_view settings, GzipWriter& output) {
    const ViewerData data{profile};
    const std::string json = data.json(settings);
    std::string length;
    protozero::write_varint(std::back_inserter(length), json.size());
    output.write(length);
    output.write(json);
    output.write(data.columns());
}

}  // namespace perf_java
