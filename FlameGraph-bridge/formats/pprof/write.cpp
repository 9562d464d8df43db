// In pprof a sample lists its locations, and a location is one real frame with the frames inlined into it. So
// each stack is split into its last location and the stack of that location's callers, once, and a sample
// follows those links. Every table comes before the first sample, so that our reader need not hold them back.
#include "formats/pprof/write.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "formats/gzip_writer.h"
#include "formats/pprof/fields.h"
#include "os/error.h"
#include "os/status.h"
#include "os/text.h"
#include "profile/calls.h"
#include "profile/spelling.h"

namespace perf_java {
namespace pprof {
namespace {

using Message = protozero::pbf_writer;

std::string unit_of(const Metric& metric) {
    if (metric.decimals != 0) {
        return fmt::format("1e-{} {}", metric.decimals, metric.unit);
    }
    const bool is_count = metric.unit == "samples" || metric.unit == "objects" || metric.unit == "events";
    return is_count ? "count" : metric.unit;
}

/// Adds a message of numbers, leaving out the zeros as protobuf does.
void add_numbers(std::string& bytes, uint32_t field,
                 std::initializer_list<std::pair<uint32_t, uint64_t>> numbers) {
    Message parent{bytes};
    Message message{parent, field};
    for (const auto& [number_field, number] : numbers) {
        // protozero drops an empty message, so the first number is always written.
        if (number != 0 || number_field == numbers.begin()->first) {
            message.add_uint64(number_field, number);
        }
    }
}

/// The metrics are the file's sample types, whose names must differ.
Notes notes_of(Tracks tracks) {
    Notes notes{tracks.size() > 1 ? format_of_several_tracks : format_of_one_track, tracks.front().detail()};
    notes.info = tracks.front().info;
    for (const Profile& track : tracks) {
        notes.sample_count += track.samples().size();
        for (size_t index = 0; index < track.metrics().size(); ++index) {
            Metric metric = track.metrics()[index];
            if (track.total(index) > INT64_MAX) {
                throw Error{fmt::format("The profile's {} add up to more than pprof's 2^63", metric.unit),
                            "Scale the counts down, or write another format."};
            }
            if (&track != tracks.data() &&
                std::ranges::count(notes.metrics, metric.name, &Metric::name) > 0) {
                metric.name = fmt::format("{}_{}", track.info.event, metric.name);
            }
            notes.metrics.push_back(metric);
        }
        if (tracks.size() > 1) {
            notes.tracks.push_back({track.metrics(), track.info});
        }
    }
    if (notes.metrics.size() > max_sample_types) {
        throw Error{fmt::format("The recording has over {} metrics, which is too many for a pprof file",
                                max_sample_types),
                    "Put %e in the name, for a file of each event."};
    }
    return notes;
}

/// Uses the pairs that Go does, from which servers tell the kind of profile.
Metric usual_period_type(const Profile& profile) {
    const Metric& metric = profile.metrics().back();
    if (metric.name.starts_with("alloc_") || metric.name.starts_with("inuse_")) {
        return {"space", "bytes"};
    }
    if (metric.name == "delay" || metric.name == "contentions") {
        return {"contentions", "count"};
    }
    return counts_calls(profile) ? Metric{"calls", "count"} : metric;
}

class Writer {
public:
    Writer(Tracks tracks, Metric period_type)
        : tracks_{tracks}, profile_{tracks.front()}, period_type_{std::move(period_type)} {}

    std::string write() {
        string_id("");
        add_locations();
        Notes notes = notes_of(tracks_);
        std::vector<Profile> sums;
        if (notes.detail != Detail::totals && !samples_fit(notes)) {
            notes.detail = Detail::totals;
            notes.sample_count = 0;
            for (const Profile& track : tracks_) {
                Profile& sum = sums.emplace_back(track.metrics());
                for (size_t index = 0; index < track.samples().size(); ++index) {
                    sum.add(track.samples()[index], track.values(index));
                }
                notes.sample_count += sum.samples().size();
            }
            notes.info.warnings.emplace_back(
                "The pprof file has every sample but not their times: there are too many for one file. "
                "Record with --every to keep them.");
            print_warning(notes.info.warnings.back());
        }
        add_header(notes);
        add_samples(sums.empty() ? tracks_ : sums, notes);
        return gzip_.finish();
    }

private:
    struct LastLocation {
        /// An id in `chains_`.
        uint32_t location = 0;
        StackId callers = empty_stack;
    };

    uint64_t string_id(std::string_view bytes) {
        const auto [entry, is_new] = strings_.try_emplace(printable(bytes), strings_.size());
        if (is_new) {
            Message{string_table_}.add_string(ProfileField::string_table, entry->first);
        }
        return entry->second;
    }

    uint64_t mapping_id(TextId module) {
        const auto [entry, is_new] = mappings_.try_emplace(module, mappings_.size() + 1);
        if (is_new) {
            add_numbers(tables_, ProfileField::mapping,
                        {{MappingField::id, entry->second},
                         {MappingField::filename, string_id(profile_.text(module))},
                         {MappingField::has_functions, 1},
                         {MappingField::has_filenames, 1},
                         {MappingField::has_lines, 1},
                         {MappingField::has_inline_frames, 1}});
        }
        return entry->second;
    }

    uint64_t function_id(const Frame& frame) {
        const auto [entry, is_new] = functions_.try_emplace(
            {frame.name, frame.descriptor, frame.kind, frame.file}, functions_.size() + 1);
        if (is_new) {
            const std::string_view suffix = kind_suffixes.at(static_cast<size_t>(frame.kind));
            add_numbers(tables_, ProfileField::function,
                        {{FunctionField::id, entry->second},
                         {FunctionField::name, string_id(profile_.text(frame.name))},
                         {FunctionField::system_name,
                          string_id(name_with_descriptor(profile_, frame).append(suffix))},
                         {FunctionField::filename, string_id(profile_.text(frame.file))}});
        }
        return entry->second;
    }

    void find_last_locations() {
        constexpr size_t max_lines = 256;
        const std::span<const StackNode> stacks = profile_.stacks();
        // Frames that differ only in what the file does not keep, such as their bytecode index, become one.
        std::map<std::tuple<TextId, TextId, FrameKind, TextId, uint32_t, TextId>, FrameId> firsts;
        std::vector<FrameId> stand_ins;
        for (const Frame& frame : profile_.frames()) {
            const std::tuple key{frame.name, frame.descriptor, frame.kind,
                                 frame.file, frame.line,       frame.module};
            stand_ins.push_back(firsts.try_emplace(key, stand_ins.size()).first->second);
        }
        std::vector<uint16_t> line_counts(stacks.size());
        ends_.resize(stacks.size());
        for (StackId stack = 1; stack < stacks.size(); ++stack) {
            const StackId parent = stacks[stack].parent;
            const FrameId frame_id = stand_ins[stacks[stack].frame];
            const Frame& frame = profile_.frames()[frame_id];
            const bool joins = frame.kind == FrameKind::inlined && parent != empty_stack &&
                               frame.module == profile_.frames()[stacks[parent].frame].module &&
                               line_counts[parent] < max_lines;
            line_counts[stack] = joins ? line_counts[parent] + 1 : 1;
            ends_[stack] =
                joins ? LastLocation{chains_.push(ends_[parent].location, frame_id), ends_[parent].callers}
                      : LastLocation{chains_.push(empty_stack, frame_id), parent};
        }
    }

    void add_locations() {
        find_last_locations();
        // pprof takes the first mapping for the program.
        mapping_id(empty_text);
        std::vector<bool> is_used(ends_.size());
        for (const Profile& track : tracks_) {
            for (const Sample& sample : track.samples()) {
                is_used[sample.stack] = true;
            }
        }
        location_ids_.resize(chains_.stacks().size());
        uint32_t count = 0;
        for (StackId stack = ends_.size() - 1; stack > 0; --stack) {
            if (is_used[stack]) {
                is_used[ends_[stack].callers] = true;
                if (uint32_t& id = location_ids_[ends_[stack].location]; id == 0) {
                    id = ++count;
                    add_location(id, ends_[stack].location);
                }
            }
        }
    }

    void add_location(uint32_t id, StackId chain) {
        const std::span<const StackNode> links = chains_.stacks();
        std::string bytes;
        Message{bytes}.add_uint64(LocationField::id, id);
        Message{bytes}.add_uint64(LocationField::mapping_id,
                                  mapping_id(profile_.frames()[links[chain].frame].module));
        for (; chain != empty_stack; chain = links[chain].parent) {
            const Frame& frame = profile_.frames()[links[chain].frame];
            add_numbers(bytes, LocationField::line,
                        {{LineField::function_id, function_id(frame)}, {LineField::line, frame.line}});
        }
        Message{tables_}.add_message(ProfileField::location, bytes);
    }

    bool samples_fit(const Notes& notes) const {
        std::vector<uint64_t> stack_bytes(ends_.size());
        std::vector<uint32_t> depths(ends_.size());
        for (StackId stack = 1; stack < ends_.size(); ++stack) {
            depths[stack] = depths[profile_.stacks()[stack].parent] + 1;
            stack_bytes[stack] = stack_bytes[ends_[stack].callers] +
                                 protozero::length_of_varint(location_ids_[ends_[stack].location]);
        }
        const uint64_t most_other_bytes = 120 + 10 * notes.metrics.size();
        uint64_t bytes = tables_.size() + string_table_.size();
        uint64_t frames = 0;
        for (const Profile& track : tracks_) {
            for (const Sample& sample : track.samples()) {
                frames += depths[sample.stack];
                bytes += stack_bytes[sample.stack] + most_other_bytes;
            }
        }
        return bytes < max_unpacked_bytes && frames <= max_frames_in_samples &&
               notes.sample_count <= max_samples;
    }

    void add_value_type(uint32_t field, std::string_view type, std::string_view unit) {
        add_numbers(tables_, field,
                    {{ValueTypeField::type, string_id(type)}, {ValueTypeField::unit, string_id(unit)}});
    }

    void add_period() {
        add_value_type(ProfileField::period_type, period_type_.name, unit_of(period_type_));
        if (const double rate = profile_.info.frequency_hz;
            period_type_.unit == "nanoseconds" && rate > 1e-6) {
            Message{tables_}.add_int64(ProfileField::period, std::llround(1e9 / rate));
        }
    }

    void add_header(const Notes& notes) {
        for (const Metric& metric : notes.metrics) {
            add_value_type(ProfileField::sample_type, metric.name, unit_of(metric));
        }
        add_period();
        Message message{tables_};
        message.add_uint64(ProfileField::default_sample_type, string_id(notes.metrics.front().name));
        message.add_int64(ProfileField::time_nanos, notes.info.start_since_epoch.count());
        message.add_int64(ProfileField::duration_nanos, notes.info.duration.count());
        for (const std::string& comment : notes_as_comments(notes)) {
            message.add_uint64(ProfileField::comment, string_id(comment));
        }
    }

    std::string thread_labels(const Thread& thread) {
        std::string labels;
        if (thread.name != empty_text) {
            add_numbers(labels, SampleField::label,
                        {{LabelField::key, string_id("thread")},
                         {LabelField::str, string_id(profile_.text(thread.name))}});
        }
        for (const auto& [key, id] : {std::pair{"pid", int64_t{thread.pid}},
                                      std::pair{thread.is_virtual ? "virtual_thread" : "tid", thread.tid}}) {
            if (id != -1 || key == std::string_view{"virtual_thread"}) {
                add_numbers(labels, SampleField::label,
                            {{LabelField::key, string_id(key)}, {LabelField::num, id}});
            }
        }
        return labels;
    }

    void add_samples(Tracks tracks, const Notes& notes) {
        std::vector<std::string> labels(profile_.threads().size());
        std::array<std::string, state_names.size()> state_labels;
        for (const Profile& track : tracks) {
            for (const Sample& sample : track.samples()) {
                if (labels[sample.thread].empty()) {
                    labels[sample.thread] = thread_labels(profile_.threads()[sample.thread]);
                }
                if (const auto state = size_t(sample.state); state != 0 && state_labels.at(state).empty()) {
                    add_numbers(state_labels.at(state), SampleField::label,
                                {{LabelField::key, string_id("state")},
                                 {LabelField::str, string_id(state_names.at(state))}});
                }
            }
        }
        const uint64_t track_key = tracks.size() > 1 ? string_id("track") : 0;
        const uint64_t length_key = string_id("length");
        const uint64_t age_key = profile_.info.age_span.count() > 0 ? string_id("age") : 0;
        const bool has_calls = std::ranges::any_of(tracks_, counts_calls);
        const uint64_t latency_key = has_calls ? string_id("latency") : 0;
        const uint64_t slow_key = has_calls ? string_id("slow_call") : 0;
        const uint64_t time_key = string_id("time");
        const uint64_t time_unit = string_id("nanoseconds");
        gzip_.write(string_table_);
        gzip_.write(tables_);

        std::string bytes;
        const auto add_time_label = [&](uint64_t key, std::chrono::nanoseconds time) {
            add_numbers(
                bytes, SampleField::label,
                {{LabelField::key, key}, {LabelField::num_unit, time_unit}, {LabelField::num, time.count()}});
        };
        std::string field;
        std::vector<uint32_t> locations;
        std::vector<uint64_t> values;
        size_t first_value = 0;
        for (const Profile& track : tracks) {
            values.assign(notes.metrics.size(), 0);
            for (size_t index = 0; index < track.samples().size(); ++index) {
                const Sample& sample = track.samples()[index];
                locations.clear();
                for (StackId stack = sample.stack; stack != empty_stack; stack = ends_[stack].callers) {
                    locations.push_back(location_ids_[ends_[stack].location]);
                }
                std::ranges::copy(track.values(index), &values[first_value]);
                bytes.clear();
                Message{bytes}.add_packed_uint32(SampleField::location_id, locations.begin(),
                                                 locations.end());
                Message{bytes}.add_packed_uint64(SampleField::value, values.begin(), values.end());
                bytes.append(labels[sample.thread]).append(state_labels.at(size_t(sample.state)));
                if (track_key != 0) {
                    add_numbers(
                        bytes, SampleField::label,
                        {{LabelField::key, track_key}, {LabelField::num, &track - tracks.data() + 1}});
                }
                if (track.detail() == Detail::times || sample.is_slow_call) {
                    add_time_label(time_key, sample.time - profile_.info.start);
                }
                if (sample.length.count() > 0) {
                    add_time_label(length_key, sample.length);
                }
                if (age_key != 0 && sample.age != Age{}) {
                    add_time_label(age_key, sample.age);
                }
                if (has_calls && sample.latency.count() > 0) {
                    add_time_label(latency_key, sample.latency);
                }
                if (has_calls && sample.is_slow_call) {
                    add_numbers(bytes, SampleField::label,
                                {{LabelField::key, slow_key}, {LabelField::num, 1}});
                }
                field.clear();
                Message{field}.add_message(ProfileField::sample, bytes);
                gzip_.write(field);
            }
            first_value += track.metrics().size();
        }
    }

    Tracks tracks_;
    /// The first track, for what all share.
    const Profile& profile_;
    const Metric period_type_;
    GzipWriter gzip_{4};
    std::string string_table_;
    std::string tables_;
    std::unordered_map<std::string, uint64_t> strings_;
    std::map<TextId, uint64_t> mappings_;
    std::map<std::tuple<TextId, TextId, FrameKind, TextId>, uint64_t> functions_;
    /// Only its tree is used: each stack in it is one location's frames.
    StackTables chains_;
    std::vector<LastLocation> ends_;
    std::vector<uint32_t> location_ids_;
};

}  // namespace
}  // namespace pprof

void write_pprof(Tracks tracks, const WriteOptions& /*options*/, OutputFile& output) {
    output.write(pprof_bytes(tracks));
}

std::string pprof_bytes(Tracks tracks) {
    return pprof::Writer{tracks, pprof::usual_period_type(tracks.front())}.write();
}

std::string pprof_bytes(const Profile& profile, const Metric& period_type) {
    return pprof::Writer{{&profile, 1}, period_type}.write();
}

}  // namespace perf_java
