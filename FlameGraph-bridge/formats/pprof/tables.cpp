#include "formats/pprof/tables.h"

#include <fmt/core.h>

#include <algorithm>

namespace perf_java::pprof {
namespace {

using protozero::pbf_wire_type;

template <typename Table, typename Value>
void add_once(Table& table, uint64_t id, Value&& value, const char* what) {
    if (!table.try_emplace(id, std::forward<Value>(value)).second) {
        throw Damage{fmt::format("two {} have the id {}", what, id)};
    }
}

template <typename Table>
auto find_id(Table& table, uint64_t id, const char* what) {
    const auto found = table.find(id);
    if (found == table.end()) {
        throw Damage{fmt::format("it has no {} with the id {}", what, id)};
    }
    return found;
}

FrameKind kind_of_system_name(std::string_view name) {
    const auto* suffix =
        std::ranges::find_if(kind_suffixes, [&](auto ending) { return name.ends_with(ending); });
    return suffix == kind_suffixes.end() ? FrameKind::native
                                         : static_cast<FrameKind>(suffix - kind_suffixes.begin());
}

Metric foreign_metric(std::string_view type, std::string_view unit) {
    if (unit == "count" || unit.empty()) {
        unit = type == "samples" ? "samples" : type.ends_with("objects") ? "objects" : "events";
    }
    return {std::string{type}, std::string{unit}};
}

std::chrono::nanoseconds sane_time(uint64_t number) {
    return std::chrono::nanoseconds{number > INT64_MAX / 2 ? 0 : number};
}

}  // namespace

Numbers numbers_of(protozero::pbf_reader message) {
    Numbers numbers{};
    while (message.next()) {
        if (message.wire_type() == pbf_wire_type::varint && message.tag() < numbers.size()) {
            numbers[message.tag()] = message.get_uint64();
        } else {
            message.skip();
        }
    }
    return numbers;
}

void append_numbers(protozero::pbf_reader& message, std::vector<uint64_t>& numbers) {
    if (message.wire_type() == pbf_wire_type::varint) {
        numbers.push_back(message.get_uint64());
    } else if (message.wire_type() == pbf_wire_type::length_delimited) {
        const protozero::data_view packed = message.get_view();
        for (const char *next = packed.data(), *end = next + packed.size(); next != end;) {
            numbers.push_back(protozero::decode_varint(&next, end));
        }
    } else {
        throw Damage{"a list of numbers has another type"};
    }
}

void Tables::add(protozero::pbf_reader& field) {
    constexpr size_t max_comments = 4'000'000;
    const uint32_t tag = field.tag();
    if (tag == ProfileField::comment) {
        append_numbers(field, comments_);
    } else if (field.wire_type() == pbf_wire_type::varint && tag < numbers_.size()) {
        numbers_[tag] = field.get_uint64();
    } else if (field.wire_type() != pbf_wire_type::length_delimited) {
        field.skip();
    } else if (tag == ProfileField::string_table) {
        strings_.push_back(field.get_string());
    } else if (tag == ProfileField::sample_type) {
        const Numbers type = numbers_of(field.get_message());
        sample_types_.emplace_back(type[ValueTypeField::type], type[ValueTypeField::unit]);
    } else if (tag == ProfileField::mapping) {
        const Numbers mapping = numbers_of(field.get_message());
        add_once(mapping_files_, mapping[MappingField::id], mapping[MappingField::filename], "mappings");
    } else if (tag == ProfileField::function) {
        const Numbers function = numbers_of(field.get_message());
        add_once(functions_, function[FunctionField::id],
                 Function{function[FunctionField::name], function[FunctionField::system_name],
                          function[FunctionField::filename]},
                 "functions");
    } else if (tag == ProfileField::location) {
        const protozero::data_view bytes = field.get_view();
        add_once(locations_, numbers_of(protozero::pbf_reader{bytes})[LocationField::id],
                 Location{bytes.to_string()}, "locations");
    }
    if (sample_types_.size() > max_sample_types || comments_.size() > max_comments) {
        throw Damage{
            fmt::format("it has over {} sample types or {} comments", max_sample_types, max_comments)};
    }
}

std::string_view Tables::text(uint64_t id) const {
    if (id >= strings_.size()) {
        throw Damage{fmt::format("it has no string {}", id)};
    }
    return strings_[id];
}

bool Tables::is_ours() const {
    Notes notes;
    if (!comments_.empty() && comments_.front() < strings_.size()) {
        read_comment(text(comments_.front()), notes);
    }
    return notes.version != 0;
}

Notes Tables::notes() const {
    constexpr size_t max_comment_bytes = size_t{256} << 20;
    Notes notes;
    size_t comment_bytes = 0;
    for (const uint64_t comment : comments_) {
        comment_bytes += text(comment).size();
        if (comment_bytes > max_comment_bytes) {
            throw Damage{"its comments take over 256 MiB"};
        }
        read_comment(text(comment), notes);
    }
    if (sample_types_.empty()) {
        throw Damage{"it has no sample types"};
    }
    const std::vector<Metric> stated = std::exchange(notes.metrics, {});
    for (const auto& [type, unit] : sample_types_) {
        const auto own = std::ranges::find(stated, text(type), &Metric::name);
        notes.metrics.push_back(own != stated.end() ? *own : foreign_metric(text(type), text(unit)));
    }
    notes.info.start_since_epoch = sane_time(numbers_[ProfileField::time_nanos]);
    notes.info.duration = sane_time(numbers_[ProfileField::duration_nanos]);
    if (notes.version == 0) {
        const Metric& metric = notes.metrics[default_metric()];
        const uint64_t period = numbers_[ProfileField::period];
        notes.info.event = metric.name;
        notes.info.frequency_hz = metric.name == "cpu" && metric.unit == "nanoseconds" && period > 1
                                      ? 1e9 / static_cast<double>(period)
                                      : 0;
    }
    return notes;
}

size_t Tables::default_metric() const {
    const uint64_t wanted = numbers_[ProfileField::default_sample_type];
    const auto found = std::ranges::find_if(
        sample_types_, [&](const auto& type) { return wanted != 0 && text(type.first) == text(wanted); });
    return std::min<size_t>(found - sample_types_.begin(), sample_types_.size() - 1);
}

std::span<const FrameId> Tables::frames_at(uint64_t location_id, Profile& profile, bool has_kinds) {
    Location& location = find_id(locations_, location_id, "location").value();
    if (location.frames.empty()) {
        location.frames = decode_location(location.bytes, profile, has_kinds);
    }
    return location.frames;
}

std::vector<FrameId> Tables::decode_location(const std::string& bytes, Profile& profile,
                                             bool has_kinds) const {
    // Hashing a long name for each of its uses would let a small file take hours.
    constexpr size_t max_name_bytes = size_t{1} << 16;
    const auto intern = [&](uint64_t id) { return profile.intern(text(id).substr(0, max_name_bytes)); };

    protozero::pbf_reader message{bytes};
    const uint64_t mapping = numbers_of(message)[LocationField::mapping_id];
    Frame frame;
    if (mapping != 0) {
        frame.module = intern(find_id(mapping_files_, mapping, "mapping")->second);
        frame.kind =
            profile.text(frame.module).starts_with("[kernel") ? FrameKind::kernel : FrameKind::native;
    }
    std::vector<FrameId> frames;
    while (message.next(LocationField::line, pbf_wire_type::length_delimited)) {
        const Numbers line = numbers_of(message.get_message());
        const Function& function = find_id(functions_, line[LineField::function_id], "function")->second;
        frame.name = intern(has_kinds || !text(function.name).empty() ? function.name : function.system_name);
        frame.file = intern(function.file);
        frame.line = line[LineField::line] <= UINT32_MAX ? line[LineField::line] : 0;
        if (has_kinds) {
            const std::string_view system_name = text(function.system_name).substr(0, max_name_bytes);
            frame.kind = kind_of_system_name(text(function.system_name));
            const std::string_view rest =
                system_name.substr(std::min(text(function.name).size(), system_name.size()));
            frame.descriptor = profile.intern(rest.starts_with('(') ? rest.substr(0, rest.rfind("_[")) : "");
        }
        frames.push_back(profile.intern(frame));
    }
    if (frames.empty()) {
        const std::string_view module = profile.text(frame.module);
        const std::string_view file = module.empty() ? "unknown" : module.substr(module.rfind('/') + 1);
        frame.name = profile.intern(file.starts_with('[') ? std::string{file} : fmt::format("[{}]", file));
        frames.push_back(profile.intern(frame));
        ++profile.info.unnamed_frames;
    }
    std::ranges::reverse(frames);
    return frames;
}

}  // namespace perf_java::pprof
