// A length, a JSON object and columns of varints: those of the stacks and frames, which all tracks share, and
// then those of each track.
//
// Only what a sample uses is written. Stacks are numbered in preorder, so that a stack's callees are one run
// of ids, and samples are in the order of their times.
#include "formats/html/pack.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <protozero/varint.hpp>

#include "formats/gzip_writer.h"
#include "formats/json_text.h"
#include "profile/call_sites.h"
#include "profile/calls.h"
#include "profile/doing.h"
#include "profile/events.h"
#include "profile/single_waits.h"
#include "profile/spelling.h"
#include "profile/time_range.h"
#include "profile/totals.h"

namespace perf_java {
namespace {

using std::chrono::nanoseconds;

/// Numbers the ids of a table in the order of their first use.
class UsedIds {
public:
    uint32_t number(uint32_t id) {
        if (id >= numbers_.size()) {
            numbers_.resize(size_t{id} + 1, unused);
        }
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
std::vector<uint32_t> preorder_places(Tracks tracks) {
    const std::span<const StackNode> stacks = tracks.front().stacks();
    std::vector<uint32_t> sizes(stacks.size());
    for (const Profile& track : tracks) {
        for (const Sample& sample : track.samples()) {
            sizes[sample.stack] = 1;
        }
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
    const double date_ms = info.start_since_epoch.count() == 0
                               ? 0
                               : (in_microseconds(info.start_since_epoch) +
                                  (in_microseconds(start) - in_microseconds(info.start))) /
                                     1000;
    return fmt::format(
        R"({{"event":{},"jvm":{},"command":{},"host":{},"frequency":{},"date":{},"duration":{},)"
        R"("lost":{},"cut":{},"unnamed":{},"warnings":{},"markers":{}}})",
        json_text(info.event), json_text(info.jvm), json_text(info.command), json_text(info.host),
        frequency_hz, date_ms, in_microseconds(info.duration), info.lost_samples, info.cut_stacks,
        info.unnamed_frames, json_array(info.warnings, json_text), json_array(info.markers, marker_json));
}

std::string metric_json(const Metric& metric) {
    return fmt::format(R"({{"name":{},"unit":{},"decimals":{}}})", json_text(metric.name),
                       json_text(metric.unit), metric.decimals);
}

std::string thread_json(const Profile& profile, ThreadId id) {
    const Thread& thread = profile.threads()[id];
    const std::string name = thread_label(profile, id);
    const std::string suffix = jvm_suffix(profile, id);
    return fmt::format(R"({{"name":{},"pool":{},"id":{},"isPlatform":{}}})", json_text(name),
                       json_text(thread_group_name(name.substr(0, name.size() - suffix.size())) + suffix),
                       json_text(thread_id_text(thread)), thread.tid >= 0 && !thread.is_virtual);
}

/// For each sample, the length of the single wait that begins with it, or 0.
std::vector<nanoseconds> single_wait_lengths(const Profile& track) {
    const auto key_of = [](const Sample& sample) {
        return std::pair<uint64_t, uint64_t>{pack_ids(sample.thread, sample.stack), sample.time.count()};
    };
    tsl::robin_map<std::pair<uint64_t, uint64_t>, nanoseconds, IdHash> by_start;
    for (const SingleWait& wait : single_waits(track)) {
        by_start.emplace(key_of(wait.sample), wait.sample.length);
    }
    std::vector<nanoseconds> lengths;
    for (const Sample& sample : track.samples()) {
        const auto wait = by_start.find(key_of(sample));
        lengths.push_back(wait == by_start.end() ? nanoseconds{} : std::exchange(wait.value(), {}));
    }
    return lengths;
}

class TrackPacker {
public:
    TrackPacker(Tracks tracks, PageKind kind)
        : tracks_{tracks},
          kind_{kind},
          tables_{tracks.front()},
          places_{preorder_places(tracks)},
          stacks_(std::ranges::max(places_)),
          start_{tracks.front().info.start} {
        nanoseconds earliest = start_;
        for (StackId id = 1; id < places_.size(); ++id) {
            if (places_[id] > 0) {
                stacks_[places_[id] - 1] = id;
            }
        }
        for (const Profile& track : tracks) {
            for (const Sample& sample : track.samples()) {
                if (track.detail() == Detail::times || sample.is_slow_call) {
                    earliest = std::min(earliest, sample.time);
                }
            }
        }
        const uint64_t lead = static_cast<uint64_t>(start_.count()) - earliest.count();
        lead_microseconds_ = lead / 1000 + (lead % 1000 > 0 ? 1 : 0);
        texts_.number(empty_text);
    }

    std::string pack(std::string_view settings) {
        add_stacks();
        const std::string sites = add_sites();
        const std::string tracks =
            json_array(tracks_, [&](const Profile& track) { return add_track(track); });
        const std::string json = fmt::format(
            R"({{"settings":{},"tracks":{},"sites":{},"threads":{},"texts":{},"stackCount":{},"frameCount":{}}})",
            settings, tracks, sites,
            json_array(threads_.ids(), [&](ThreadId id) { return thread_json(track_of_most_jvms(), id); }),
            json_array(texts_.ids(), [&](TextId id) { return json_text(tables_.text(id)); }), stacks_.size(),
            frames_.ids().size());
        std::string length;
        protozero::write_varint(std::back_inserter(length), json.size());
        GzipWriter gzip{1};
        gzip.write(length + json);
        gzip.write(columns_);
        return gzip.finish();
    }

private:
    /// A thread's name says whose it is only in a track that has several JVMs.
    const Profile& track_of_most_jvms() const {
        return *std::ranges::max_element(tracks_, {},
                                         [](const Profile& track) { return track.info.jvms.size(); });
    }

    bool has_sites(const Profile& track) const {
        return kind_ == PageKind::recording && is_shown_by_call_sites(track);
    }

    template <typename ValueOf>
    void add_column(const std::vector<uint32_t>& ids, ValueOf value_of) {
        for (const uint32_t id : ids) {
            protozero::write_varint(std::back_inserter(columns_), value_of(id));
        }
    }

    void add_stacks() {
        const std::span<const StackNode> stacks = tables_.stacks();
        const std::span<const Frame> frames = tables_.frames();
        add_column(stacks_, [&](StackId id) { return places_[id] - places_[stacks[id].parent]; });
        add_column(stacks_, [&](StackId id) { return frames_.number(stacks[id].frame); });
        for (const TextId Frame::* text : {&Frame::name, &Frame::file, &Frame::module, &Frame::descriptor}) {
            add_column(frames_.ids(), [&](FrameId id) { return texts_.number(frames[id].*text); });
        }
        add_column(frames_.ids(), [&](FrameId id) { return static_cast<uint64_t>(frames[id].kind); });
        add_column(frames_.ids(), [&](FrameId id) { return frames[id].line; });
    }

    /// Adds each stack's index into the JSON array that it gives. Index 0 is for a stack without a site, or
    /// one in which no sample ends.
    std::string add_sites() {
        if (std::ranges::none_of(tracks_, [&](const Profile& track) { return has_sites(track); })) {
            return "[]";
        }
        const std::vector<CallSite> calls = call_sites(tables_);
        const auto name_of = [&](std::optional<FrameId> frame) {
            return texts_.number(frame ? tables_.frames()[*frame].name : empty_text);
        };
        std::vector<bool> is_leaf(calls.size());
        for (const Profile& track : tracks_) {
            for (const Sample& sample : has_sites(track) ? track.samples() : std::span<const Sample>{}) {
                is_leaf[sample.stack] = true;
            }
        }
        // The texts of the site, of what it called, of its caller, and of the one of these that is blamed.
        using Key = std::array<uint32_t, 4>;
        std::vector<Key> sites{Key{}};
        std::map<Key, size_t> indexes{{Key{}, 0}};
        add_column(stacks_, [&](StackId id) {
            const CallSite& call = calls[is_leaf[id] ? id : empty_stack];
            const uint32_t what = texts_.number(tables_.intern(call.what));
            const uint32_t method = name_of(call.is_in_library && call.from ? call.from : call.site);
            const Key key{name_of(call.site), what, name_of(call.from), call.site ? method : what};
            const auto [entry, is_new] = indexes.try_emplace(key, sites.size());
            if (is_new) {
                sites.push_back(key);
            }
            return entry->second;
        });
        return json_array(sites, [&](const Key& key) {
            return fmt::format(R"({{"site":{},"what":{},"from":{},"blamed":{}}})", key[0], key[1], key[2],
                               key[3]);
        });
    }

    /// Gives the JSON that says which columns it has added.
    std::string add_track(const Profile& track) {
        const std::span<const Sample> samples = track.samples();
        const std::vector<uint32_t> order = samples_by_time(track);
        const bool has_times = track.detail() == Detail::times;
        const bool has_lengths = has_times && std::ranges::any_of(samples, [](const Sample& sample) {
                                     return sample.length.count() > 0;
                                 });
        const bool has_doings = kind_ == PageKind::recording && measures_waits(track);
        // Unsigned, since an input's times can be further apart than a signed number holds.
        const auto offset_of = [&](uint32_t index) {
            return static_cast<uint64_t>(samples[index].time.count()) - start_.count() +
                   lead_microseconds_ * 1000;
        };
        // So that a wait ends where the next begins, though both are rounded.
        const auto length_from = [&](uint32_t index, nanoseconds length) {
            return (offset_of(index) % 1000 + length.count()) / 1000;
        };
        if (has_times) {
            uint64_t last = 0;
            add_column(order, [&](uint32_t index) {
                const uint64_t microseconds = offset_of(index) / 1000;
                return microseconds - std::exchange(last, microseconds);
            });
        }
        if (has_lengths) {
            add_column(order, [&](uint32_t index) { return length_from(index, samples[index].length); });
        }
        add_column(order, [&](uint32_t index) { return places_[samples[index].stack]; });
        add_column(order, [&](uint32_t index) { return threads_.number(samples[index].thread); });
        if (has_doings) {
            const std::vector<Doing> doings = sample_doings(track);
            add_column(order, [&](uint32_t index) { return static_cast<uint64_t>(doings[index]); });
        }
        if (has_lengths) {
            add_column(order, [&](uint32_t index) { return is_measured_wait(track, index) ? 1 : 0; });
        }
        if (has_lengths && has_doings) {
            const std::vector<nanoseconds> waits = single_wait_lengths(track);
            add_column(order, [&](uint32_t index) { return length_from(index, waits[index]); });
        }
        for (size_t metric = 0; metric < track.metrics().size(); ++metric) {
            add_column(order, [&](uint32_t index) { return track.values(index)[metric]; });
        }
        if (counts_calls(track)) {
            add_column(order, [&](uint32_t index) { return samples[index].latency.count(); });
            // A slow call has its start, from 1, even in a track without times.
            add_column(order, [&](uint32_t index) {
                return samples[index].is_slow_call ? offset_of(index) / 1000 + 1 : 0;
            });
        }
        return fmt::format(
            R"({{"info":{},"lead":{},"metrics":{},"sampleCount":{},"hasTimes":{},"hasLengths":{},)"
            R"("hasSites":{},"measuresWaits":{},"measuresSwitches":{},"countsCalls":{}}})",
            info_json(track.info, start_), lead_microseconds_, json_array(track.metrics(), metric_json),
            samples.size(), has_times, has_lengths, has_sites(track), has_doings,
            has_doings && event_named(track.info.event).measures_switches(), counts_calls(track));
    }

    Tracks tracks_;
    PageKind kind_;
    StackTables tables_;
    /// By StackId, and the way back.
    std::vector<uint32_t> places_;
    std::vector<StackId> stacks_;
    /// The page's time 0, from which `--from` counts too.
    nanoseconds start_;
    /// A call or a wait may begin before that. The columns have no sign, so their times count from this much
    /// earlier.
    uint64_t lead_microseconds_ = 0;
    UsedIds frames_;
    UsedIds texts_;
    UsedIds threads_;
    std::string columns_;
};

}  // namespace

std::string packed_tracks(Tracks tracks, PageKind kind, std::string_view settings) {
    return TrackPacker{tracks, kind}.pack(settings);
}

}  // namespace perf_java
