// The page is the viewer's HTML, style and script, with the profile inside as base64 of gzip. So no name can
// end an element or start one. viewer/profile.js unpacks it into a length, a JSON object and columns of
// varints.
//
// Only what a sample uses is written. Stacks are numbered in preorder, so that a stack's callees are one run
// of ids, and samples are in the order of their times.
#include <fmt/core.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <protozero/varint.hpp>

#include "formats/gzip_writer.h"
#include "formats/json_text.h"
#include "formats/writers.h"
#include "generated/viewer_page.h"
#include "generated/viewer_script.h"
#include "generated/viewer_style.h"
#include "profile/inlined_code.h"
#include "profile/spelling.h"
#include "profile/totals.h"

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

/// Times count from `start`.
std::string info_json(const ProfileInfo& info, nanoseconds start) {
    const auto marker_json = [&](const Marker& marker) {
        return fmt::format(R"({{"start":{:.0f},"length":{},"label":{}}})",
                           in_microseconds(marker.start) - in_microseconds(start),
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

std::string metric_json(const Metric& metric) {
    return fmt::format(R"({{"name":{},"unit":{},"decimals":{}}})", json_text(metric.name),
                       json_text(metric.unit), metric.decimals);
}

std::string thread_json(const Profile& profile, ThreadId id) {
    const std::string name = thread_label(profile, id);
    const std::string suffix = jvm_suffix(profile, id);
    return fmt::format(R"({{"name":{},"pool":{},"id":{}}})", json_text(name),
                       json_text(thread_group_name(name.substr(0, name.size() - suffix.size())) + suffix),
                       json_text(thread_id_text(profile.threads()[id])));
}

/// `settings` is a JSON object, which is passed on.
std::string packed_profile(const Profile& profile, std::string_view settings) {
    std::string columns;
    const auto add_column = [&](const std::vector<uint32_t>& ids, auto value_of) {
        for (const uint32_t id : ids) {
            protozero::write_varint(std::back_inserter(columns), value_of(id));
        }
    };

    const std::vector<uint32_t> places = preorder_places(profile);
    std::vector<StackId> stacks(std::ranges::max(places));
    for (StackId id = 1; id < places.size(); ++id) {
        if (places[id] > 0) {
            stacks[places[id] - 1] = id;
        }
    }
    UsedIds frames{profile.frames().size()};
    add_column(stacks, [&](StackId id) { return places[id] - places[profile.stacks()[id].parent]; });
    add_column(stacks, [&](StackId id) { return frames.number(profile.stacks()[id].frame); });

    UsedIds texts{profile.texts().size()};
    texts.number(empty_text);
    for (const TextId Frame::* text : {&Frame::name, &Frame::file, &Frame::module, &Frame::descriptor}) {
        add_column(frames.ids(), [&](FrameId id) { return texts.number(profile.frames()[id].*text); });
    }
    add_column(frames.ids(), [&](FrameId id) { return static_cast<uint64_t>(profile.frames()[id].kind); });
    add_column(frames.ids(), [&](FrameId id) { return profile.frames()[id].line; });

    const std::span<const Sample> samples = profile.samples();
    const std::vector<uint32_t> order = samples_by_time(profile);
    const bool has_times = profile.detail() == Detail::times;
    nanoseconds start = profile.info.start;
    if (has_times && !samples.empty()) {
        start = std::min(start, samples[order.front()].time);
        uint64_t last = 0;
        add_column(order, [&](uint32_t index) {
            // Unsigned, since an input's times can be further apart than a signed number holds.
            const uint64_t microseconds =
                (static_cast<uint64_t>(samples[index].time.count()) - start.count()) / 1000;
            return microseconds - std::exchange(last, microseconds);
        });
    }
    UsedIds threads{profile.threads().size()};
    add_column(order, [&](uint32_t index) { return places[samples[index].stack]; });
    add_column(order, [&](uint32_t index) { return threads.number(samples[index].thread); });
    for (size_t metric = 0; metric < profile.metrics().size(); ++metric) {
        add_column(order, [&](uint32_t index) { return profile.values(index)[metric]; });
    }

    const std::string json =
        fmt::format(R"({{"settings":{},"info":{},"metrics":{},"threads":{},"texts":{},)"
                    R"("stackCount":{},"frameCount":{},"sampleCount":{},"hasTimes":{}}})",
                    settings, info_json(profile.info, start), json_array(profile.metrics(), metric_json),
                    json_array(threads.ids(), [&](ThreadId id) { return thread_json(profile, id); }),
                    json_array(texts.ids(), [&](TextId id) { return json_text(profile.text(id)); }),
                    stacks.size(), frames.ids().size(), samples.size(), has_times);
    std::string length;
    protozero::write_varint(std::back_inserter(length), json.size());
    GzipWriter gzip{1};
    gzip.write(length + json);
    gzip.write(columns);
    return gzip.finish();
}

void write_page(const Profile& profile, std::string_view settings, OutputFile& file) {
    const std::optional<Profile> told_apart = with_inlined_code_told_apart(profile);
    const std::string packed = packed_profile(told_apart ? *told_apart : profile, settings);
    // A browser needs no padding.
    using Base64 = boost::archive::iterators::base64_from_binary<
        boost::archive::iterators::transform_width<const char*, 6, 8>>;
    const std::string data{Base64{packed.data()}, Base64{packed.data() + packed.size()}};
    file.write(fmt::format(fmt::runtime(embedded::viewer_page), fmt::arg("style", embedded::viewer_style),
                           fmt::arg("data", data), fmt::arg("script", embedded::viewer_script)));
}

}  // namespace

void write_html(Tracks tracks, const WriteOptions& options, OutputFile& file) {
    const Profile& profile = tracks.front();
    const std::string settings = fmt::format(R"({{"title":{},"split":{},"absolute":false,"sides":null}})",
                                             json_text(options.title), options.threads);
    write_page(profile, settings, file);
}

void write_html_diff(const NamedProfile& before, const NamedProfile& after, const DiffOptions& options,
                     OutputFile& file) {
    Profile both = compared(before.profile, after.profile, false);
    both.info.event = after.profile.info.event;
    for (const NamedProfile* side : {&before, &after}) {
        const ProfileInfo& info = side->profile.info;
        both.info.lost_samples += info.lost_samples;
        both.info.cut_stacks += info.cut_stacks;
        both.info.unnamed_frames += info.unnamed_frames;
        for (const std::string& warning : info.warnings) {
            both.info.warnings.push_back(fmt::format("{}: {}", side->name, warning));
        }
    }
    const std::string settings = fmt::format(
        R"({{"title":{},"split":false,"absolute":{},"sides":{{"before":{},"after":{}}}}})",
        json_text(options.title), !options.normalize, json_text(before.name), json_text(after.name));
    write_page(both, settings, file);
}

}  // namespace perf_java
