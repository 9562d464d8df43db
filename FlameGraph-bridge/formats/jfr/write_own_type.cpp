#include "formats/jfr/write_own_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "os/text.h"

namespace perf_java::jfr::writer {
namespace {

/// `page-faults:u` as `PageFaultsU`, since the JDK's reader wants Java's identifiers. `prefix` goes before
/// what would not begin with a letter.
std::string camel_case(std::string_view text, std::string_view prefix) {
    std::string name;
    bool begins_word = true;
    for (const unsigned char c : text) {
        const bool is_kept = c < 0x80 && std::isalnum(c) != 0;
        if (is_kept) {
            name += static_cast<char>(begins_word ? std::toupper(c) : c);
        }
        begins_word = !is_kept;
    }
    return name.empty() || name[0] <= '9' ? std::string{prefix} + name : name;
}

template <typename Declarations>
std::string unused_name(const std::string& wanted, const Declarations& taken) {
    std::string name = wanted;
    for (int number = 2; std::ranges::any_of(taken, [&](const auto& other) { return other.name == name; });
         ++number) {
        name = wanted + std::to_string(number);
    }
    return name;
}

/// The fields that only some tracks have.
struct OptionalFields {
    bool age = false;
    bool calls = false;
};

OptionalFields optional_fields_of(const Profile& track) {
    OptionalFields fields;
    for (const Sample& sample : track.samples()) {
        fields.age |= sample.age != Age{};
        fields.calls |= sample.latency.count() > 0 || sample.is_slow_call;
    }
    return fields;
}

FieldDeclaration field_of_metric(const Metric& metric, const std::vector<FieldDeclaration>& earlier) {
    std::string name = camel_case(metric.name, "Metric");
    name[0] = static_cast<char>(std::tolower(name[0]));
    // A reader knows these by their names.
    name += name == "age" || name == "latency" || name == "slowCall" ? "Sum" : "";
    FieldDeclaration field{unused_name(name, earlier),
                           long_type,
                           metric.name,
                           {{own_metric_annotation, {metric.name}}, {own_unit_annotation, {metric.unit}}}};
    if (metric.decimals != 0) {
        field.annotations.push_back({own_decimals_annotation, {std::to_string(metric.decimals)}});
    } else if (metric.unit == "nanoseconds") {
        field.annotations.push_back({timespan_annotation, {"NANOSECONDS"}});
    } else if (metric.unit == "bytes") {
        field.annotations.push_back({data_amount_annotation, {"BYTES"}});
    }
    return field;
}

std::vector<FieldDeclaration> fields_of_track(const Profile& track, OptionalFields optional) {
    const std::vector<AnnotationUse> in_nanoseconds{{timespan_annotation, {"NANOSECONDS"}}};
    std::vector<FieldDeclaration> fields =
        lasting_event_fields({{"state", thread_state_type, "Thread State"}});
    if (optional.age) {
        fields.push_back({"age", long_type, "Age", in_nanoseconds});
    }
    if (optional.calls) {
        fields.push_back({"latency", long_type, "Longest Call", in_nanoseconds});
        fields.push_back({"slowCall", boolean_type, "Slow Call"});
    }
    for (const Metric& metric : track.metrics()) {
        fields.push_back(field_of_metric(metric, fields));
    }
    return fields;
}

std::vector<AnnotationUse> annotations_of_track(const ProfileInfo& info, const std::set<uint64_t>& replaced) {
    std::vector<AnnotationUse> annotations{
        {category_annotation, {"perf-java"}},
        {description_annotation, {"The samples of one track, with all of their weights"}},
        {own_track_annotation, {info.event}}};
    std::vector<std::string> names;
    for (const uint64_t type : replaced) {
        if (type != active_setting) {
            names.push_back(name_of_type(static_cast<TypeId>(type)));
        }
    }
    if (!names.empty()) {
        annotations.push_back({own_replaces_annotation, {join(names, " ")}});
    }
    if (info.frequency_hz > 0) {
        annotations.push_back({own_frequency_annotation, {fmt::format("{}", info.frequency_hz)}});
    }
    return annotations;
}

}  // namespace

TypeDeclaration write_own_type(const Profile& track, std::span<const TypeDeclaration> earlier,
                               const std::set<uint64_t>& replaced, EventSink& events) {
    const OptionalFields optional = optional_fields_of(track);
    const std::string word = camel_case(track.info.event, "Unnamed");
    TypeDeclaration type{first_own_type + earlier.size(),
                         unused_name("perfjava." + word + "Track", earlier),
                         TypeRole::event,
                         word + " Track",
                         fields_of_track(track, optional),
                         annotations_of_track(track.info, replaced)};
    // Tools add up the stacks of all events that have a field of the usual name, and a standard event has
    // these already. Our reader goes by the field's type.
    if (!replaced.empty()) {
        std::ranges::find(type.fields, "stackTrace", &FieldDeclaration::name)->name = "sampledStack";
    }
    std::vector<uint64_t> values;
    for (size_t index = 0; index < track.samples().size(); ++index) {
        const Sample& sample = track.samples()[index];
        values.assign({events.clock.at(track, sample), static_cast<uint64_t>(sample.length.count()),
                       events.pools.thread(sample.thread), events.pools.stack(sample.stack),
                       static_cast<uint64_t>(sample.state)});
        if (optional.age) {
            values.push_back(std::chrono::nanoseconds{sample.age}.count());
        }
        if (optional.calls) {
            values.push_back(sample.latency.count());
            values.push_back(sample.is_slow_call ? 1 : 0);
        }
        values.insert(values.end(), track.values(index).begin(), track.values(index).end());
        events.add(type.id, std::span<const uint64_t>{values});
    }
    return type;
}

}  // namespace perf_java::jfr::writer
