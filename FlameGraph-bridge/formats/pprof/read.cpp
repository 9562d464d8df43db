// A pprof file is one protobuf message, far larger than the Profile in it: each sample spells its whole
// stack. So it is read a field at a time. Our own files put the samples last, and those go straight into the
// Profile. Other programs put the strings last, so their samples wait, as bytes, for the end.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <optional>

#include "formats/pprof/tables.h"
#include "formats/readers.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace pprof {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr uint64_t max_field_bytes = uint64_t{16} << 20;
constexpr uint64_t max_held_bytes = uint64_t{512} << 20;
/// What an entry of a table takes beside its own bytes.
constexpr uint64_t bytes_per_entry = 64;

[[noreturn]] void throw_too_large(const std::string& name, const std::string& what) {
    throw Error{fmt::format("{} is too large a pprof file: it has {}", name, what),
                "Record for a shorter time, or split the recording with --every."};
}

/// Turns sample messages into a Recording, once the tables are whole.
class SampleReader {
public:
    SampleReader(Tables& tables, Detail detail, const std::string& name)
        : tables_{tables},
          name_{name},
          notes_{tables.notes()},
          first_metric_{tables.default_metric()},
          profile_{with_first_metric(notes_.metrics), std::min(detail, notes_.detail)} {
        if (notes_.version > format_of_several_tracks) {
            throw Error{
                fmt::format("{} has format {}, from a later release of perf-java", name, notes_.version),
                "Read it with that release, or with `go tool pprof`."};
        }
        profile_.info = notes_.info;
        if (notes_.version == format_of_several_tracks) {
            add_tracks();
        }
    }

    void add(pbf_reader message) {
        locations_.clear();
        values_.clear();
        Thread thread;
        track_number_ = 0;
        Sample sample{.time = notes_.info.start};
        while (message.next()) {
            if (message.tag() == SampleField::location_id) {
                append_numbers(message, locations_);
            } else if (message.tag() == SampleField::value) {
                append_numbers(message, values_);
            } else if (message.tag() == SampleField::label &&
                       message.wire_type() == pbf_wire_type::length_delimited) {
                read_label(numbers_of(message.get_message()), thread, sample);
            } else {
                message.skip();
            }
        }
        if (profile_.detail() != Detail::times && !sample.is_slow_call) {
            sample.time = sample.length = {};
        }
        check_values();
        sample.stack = stack_of_locations();
        sample.thread = profile_.intern(thread);
        if (tracks_.empty()) {
            values_ = with_first_metric(std::move(values_));
            profile_.add(sample, values_);
        } else if (track_number_ - 1 < tracks_.size()) {
            auto& [track, first_value] = tracks_[track_number_ - 1];
            track.add(sample, std::span{values_}.subspan(first_value, track.metrics().size()));
        } else {
            throw Damage{"a sample belongs to none of its events"};
        }
        if (++count_ > max_samples) {
            throw_too_large(name_, fmt::format("over {} samples", with_commas(max_samples)));
        }
    }

    bool has_fewer_than_stated() const { return count_ < notes_.sample_count; }
    Recording take() {
        Recording recording{std::move(profile_)};
        if (!tracks_.empty()) {
            recording.tracks.clear();
            for (auto& [track, first_value] : tracks_) {
                recording.tracks.push_back(std::move(track));
            }
        }
        return recording;
    }

private:
    void add_tracks() {
        size_t value_count = 0;
        for (const TrackNotes& notes : notes_.tracks) {
            if (notes.metrics.empty()) {
                throw Damage{"one of its events has no sample type"};
            }
            Profile track{notes.metrics, profile_.detail(), profile_};
            track.info = notes.info;
            track.info.jvms = notes_.info.jvms;
            tracks_.emplace_back(std::move(track),
                                 std::exchange(value_count, value_count + notes.metrics.size()));
        }
        if (value_count != notes_.metrics.size()) {
            throw Damage{"its sample types are not those of its events"};
        }
    }

    template <typename Item>
    std::vector<Item> with_first_metric(std::vector<Item> items) const {
        std::rotate(items.begin(), items.begin() + first_metric_, items.begin() + first_metric_ + 1);
        return items;
    }

    void check_values() const {
        if (values_.size() != notes_.metrics.size()) {
            throw Damage{fmt::format("a sample has {} values for {} sample types", values_.size(),
                                     notes_.metrics.size())};
        }
        if (std::ranges::any_of(values_, [](uint64_t value) { return value > INT64_MAX; })) {
            throw Error{fmt::format("{} has negative values, as a difference of two profiles does", name_),
                        "Give the two profiles themselves to `perf-java diff`."};
        }
    }

    void read_label(const Numbers& label, Thread& thread, Sample& sample) {
        const std::string_view key = tables_.text(label[LabelField::key]);
        const auto number = static_cast<int64_t>(label[LabelField::num]);
        if (key == "time") {
            sample.time = notes_.info.start +
                          std::chrono::nanoseconds{std::clamp(number, INT64_MIN / 4, INT64_MAX / 4)};
        } else if (key == "length") {
            sample.length = std::chrono::nanoseconds{std::clamp<int64_t>(number, 0, INT64_MAX / 8)};
        } else if (key == "age" && notes_.version != 0) {
            sample.age = Age{std::clamp<int64_t>(number / 1'000'000, 0, Age::max().count())};
        } else if (key == "latency" && notes_.version != 0) {
            sample.latency = std::chrono::nanoseconds{std::clamp<int64_t>(number, 0, INT64_MAX / 8)};
        } else if (key == "slow_call" && notes_.version != 0) {
            sample.is_slow_call = number != 0;
        } else if (key == "track") {
            track_number_ = number;
        } else if (key == "state" && notes_.version != 0) {
            const auto* state = std::ranges::find(state_names, tables_.text(label[LabelField::str]));
            sample.state =
                state == state_names.end() ? RunState::unknown : RunState(state - state_names.begin());
        } else if (key == "thread" || key == "thread_name" || key == "thread name") {
            thread.name = profile_.intern(tables_.text(label[LabelField::str]).substr(0, 1024));
        } else if (label[LabelField::str] == 0 && key == "pid") {
            thread.pid = static_cast<int32_t>(number);
        } else if (label[LabelField::str] == 0 &&
                   (key == "tid" || key == "thread_id" || key == "virtual_thread")) {
            thread.tid = number;
            thread.is_virtual = key == "virtual_thread";
        }
    }

    /// Starts from what this stack shares with the one before, which is most of it.
    StackId stack_of_locations() {
        size_t shared = 0;
        while (shared < std::min(path_.size(), locations_.size()) &&
               path_[shared].first == locations_[locations_.size() - 1 - shared]) {
            ++shared;
        }
        path_.resize(shared);
        StackId stack = path_.empty() ? empty_stack : path_.back().second;
        for (size_t index = locations_.size() - shared; index-- > 0;) {
            const std::span<const FrameId> frames =
                tables_.frames_at(locations_[index], profile_, notes_.version != 0);
            for (const FrameId frame : frames) {
                stack = profile_.push(stack, frame);
            }
            path_.emplace_back(locations_[index], stack);
            frames_pushed_ += frames.size();
            if (profile_.stacks().size() > max_stacks || frames_pushed_ > max_frames_in_samples) {
                throw_too_large(name_,
                                fmt::format("over {} different stacks, or over {} frames in all",
                                            with_commas(max_stacks), with_commas(max_frames_in_samples)));
            }
        }
        return stack;
    }

    Tables& tables_;
    const std::string& name_;
    Notes notes_;
    size_t first_metric_;
    /// It has the tables, and in a file of one event the samples too.
    Profile profile_;
    /// Each with the place of its first metric among a sample's values.
    std::vector<std::pair<Profile, size_t>> tracks_;
    uint64_t track_number_ = 0;
    uint64_t count_ = 0;
    uint64_t frames_pushed_ = 0;
    std::vector<uint64_t> locations_;
    std::vector<uint64_t> values_;
    /// The last sample's locations from the root, each with the stack that ends in it.
    std::vector<std::pair<uint64_t, StackId>> path_;
};

/// Gives the next top-level field's bytes, which last until the next call. Empty at the end.
std::string_view next_field(Input& input) {
    constexpr size_t longest_tag_and_length = 20;
    const std::string_view head = input.peek(longest_tag_and_length);
    if (head.empty()) {
        return {};
    }
    const char* next = head.data();
    const char* const end = next + head.size();
    const auto type = static_cast<pbf_wire_type>(protozero::decode_varint(&next, end) & 7);
    uint64_t payload = type == pbf_wire_type::fixed64 ? 8 : 4;
    if (type == pbf_wire_type::varint || type == pbf_wire_type::length_delimited) {
        const uint64_t number = protozero::decode_varint(&next, end);
        payload = type == pbf_wire_type::varint ? 0 : std::min(number, max_unpacked_bytes);
    }
    const uint64_t size = next - head.data() + payload;
    if (size > max_field_bytes) {
        throw Damage{"one of its fields claims over 16 MiB"};
    }
    const std::string_view bytes = input.peek(size).substr(0, size);
    if (bytes.size() < size) {
        throw protozero::end_of_buffer_exception{};
    }
    input.skip(size);
    return bytes;
}

Recording read_fields(Input& input, Detail detail) {
    Tables tables;
    std::optional<SampleReader> samples;
    std::deque<std::string> waiting;
    uint64_t unpacked_bytes = 0;
    uint64_t held_bytes = 0;
    for (std::string_view bytes = next_field(input); !bytes.empty(); bytes = next_field(input)) {
        pbf_reader field{bytes.data(), bytes.size()};
        field.next();
        const bool is_sample =
            field.tag() == ProfileField::sample && field.wire_type() == pbf_wire_type::length_delimited;
        if (is_sample && !samples && waiting.empty() && tables.is_ours()) {
            samples.emplace(tables, detail, input.name());
        }
        if (!samples) {
            is_sample ? void(waiting.push_back(field.get_string())) : tables.add(field);
            held_bytes += bytes.size() + bytes_per_entry;
        } else if (is_sample) {
            samples->add(field.get_message());
        } else {
            throw Damage{"more follows its samples, as when files are joined with cat"};
        }
        unpacked_bytes += bytes.size();
        if (unpacked_bytes > max_unpacked_bytes) {
            throw_too_large(input.name(), "over 1 GiB once unpacked");
        }
        if (held_bytes > max_held_bytes) {
            throw_too_large(input.name(), "tables that need over 512 MiB");
        }
    }
    if (input.is_cut() || (samples && samples->has_fewer_than_stated())) {
        throw protozero::end_of_buffer_exception{};
    }
    if (!samples) {
        samples.emplace(tables, detail, input.name());
    }
    for (; !waiting.empty(); waiting.pop_front()) {
        samples->add(pbf_reader{waiting.front()});
    }
    return samples->take();
}

}  // namespace
}  // namespace pprof

bool looks_like_pprof(std::string_view head) {
    using pprof::ProfileField;
    bool has_mark = false;
    try {
        protozero::pbf_reader message{head.data(), head.size()};
        while (!has_mark && message.next() && message.tag() <= ProfileField::default_sample_type) {
            const uint32_t tag = message.tag();
            if (message.wire_type() != protozero::pbf_wire_type::length_delimited) {
                message.skip();
                continue;
            }
            // Either the empty first string or a message that starts with field 1. Text has neither byte.
            const std::string content = message.get_string();
            has_mark = tag == ProfileField::string_table ? content.empty() : content.starts_with('\x08');
        }
    } catch (const protozero::exception&) {
        return false;
    }
    return has_mark;
}

Recording read_pprof(Input& input, const ReadOptions& options) {
    const auto damaged = [&](std::string_view what) {
        return Error{fmt::format("{} is a damaged pprof file: {}", input.name(), what),
                     "Copy it again. To merge files, name them all in one command."};
    };
    try {
        return pprof::read_fields(input, options.detail);
    } catch (const pprof::Damage& damage) {
        throw damaged(damage.what);
    } catch (const protozero::end_of_buffer_exception&) {
        throw damaged("it ends in the middle of its data");
    } catch (const protozero::exception&) {
        throw damaged("it is not valid protobuf");
    }
}

}  // namespace perf_java
