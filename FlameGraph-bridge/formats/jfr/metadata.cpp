// The metadata record is a table of strings, and then a tree of elements whose names and attributes are
// indexes into that table:
//
//     root > metadata > class name= id= > field name= class= [constantPool=] [dimension=] > annotation
//                                       > annotation class= value=
#include "formats/jfr/metadata.h"

#include <algorithm>

#include "formats/jfr/values.h"
#include "os/text.h"

namespace perf_java::jfr {
namespace {

struct MetadataNode {
    std::string_view name;
    std::vector<std::pair<std::string_view, std::string_view>> attributes;
    std::vector<MetadataNode> children;

    std::string_view attribute(std::string_view key) const {
        const auto found = std::ranges::find(attributes, key, [](const auto& entry) { return entry.first; });
        return found != attributes.end() ? found->second : "";
    }
    uint64_t id(std::string_view key) const { return parse_integer<int64_t>(attribute(key)).value_or(-1); }
};

class MetadataTree {
public:
    explicit MetadataTree(std::string_view record) : cursor_{record} {
        strings_.resize(counted(cursor_.varint()));
        for (std::string& text : strings_) {
            text = read_string(cursor_, Storage::string).text;
            // Names are copied to each field that has them, and only descriptions are long.
            text.resize(std::min<size_t>(text.size(), 512));
        }
        root = read_node(0);
        if (!cursor_.is_good()) {
            throw Damage{"its metadata is damaged"};
        }
    }

    MetadataNode root;

private:
    size_t counted(uint64_t count) {
        if (count > room_) {
            throw Damage{"its metadata has over 500,000 parts"};
        }
        room_ -= count;
        return cursor_.count(count);
    }

    std::string_view read_text() {
        const uint64_t index = cursor_.varint();
        if (index >= strings_.size()) {
            cursor_.fail();
            return {};
        }
        return strings_[index];
    }

    MetadataNode read_node(int depth) {
        if (depth > 8) {
            cursor_.fail();
        }
        MetadataNode node{read_text()};
        node.attributes.resize(counted(cursor_.varint()));
        for (auto& [key, value] : node.attributes) {
            key = read_text();
            value = read_text();
        }
        node.children.resize(counted(cursor_.varint()));
        for (MetadataNode& child : node.children) {
            child = read_node(depth + 1);
        }
        return node;
    }

    Cursor cursor_;
    std::vector<std::string> strings_;
    size_t room_ = 500'000;
};

Storage storage_of_primitive(std::string_view name) {
    constexpr std::pair<std::string_view, Storage> primitives[] = {
        {"long", Storage::varint},  {"int", Storage::varint32},  {"short", Storage::varint16},
        {"char", Storage::varint},  {"byte", Storage::fixed1},   {"boolean", Storage::fixed1},
        {"float", Storage::fixed4}, {"double", Storage::fixed8}, {"java.lang.String", Storage::string}};
    const auto* found = std::ranges::find(primitives, name, [](const auto& entry) { return entry.first; });
    return found != std::end(primitives) ? found->second : Storage::unknown;
}

/// JDK 9 and 10 had Oracle's names.
std::string current_name(std::string_view name) {
    constexpr std::pair<std::string_view, std::string_view> prefixes[] = {
        {"com.oracle.jdk.", "jdk."}, {"com.oracle.jfr.types.", "jdk.types."}};
    for (const auto& [old, current] : prefixes) {
        if (name.starts_with(old)) {
            return std::string{current}.append(name.substr(old.size()));
        }
    }
    return std::string{name};
}

Annotations annotations_in(const MetadataNode& node, const Metadata& metadata) {
    Annotations annotations;
    for (const MetadataNode& child : node.children) {
        const auto type = metadata.constants.find(child.id("class"));
        if (child.name == "annotation" && type != metadata.constants.end()) {
            annotations.emplace(type->second->name, child.attribute("value"));
        }
    }
    return annotations;
}

Field field_in(const MetadataNode& node, const Metadata& metadata) {
    const auto type = metadata.constants.find(node.id("class"));
    Field field{.name = std::string{node.attribute("name")},
                .type = type != metadata.constants.end() ? type->second : nullptr,
                .is_array = !node.attribute("dimension").empty() && node.attribute("dimension") != "0",
                .is_constant = !node.attribute("constantPool").empty(),
                .annotations = annotations_in(node, metadata)};
    field.storage = field.is_constant       ? Storage::varint
                    : field.type != nullptr ? field.type->storage
                                            : Storage::unknown;
    return field;
}

bool is_one_varint(const Field& field) {
    return !field.is_array && (field.storage == Storage::varint || field.storage == Storage::varint32 ||
                               field.storage == Storage::varint16);
}

template <typename Fits>
size_t first_field(const Type& type, Fits fits) {
    const auto found = std::ranges::find_if(type.fields, fits);
    return found == type.fields.end() ? most_fields
                                      : std::min<size_t>(found - type.fields.begin(), most_fields);
}

}  // namespace

size_t Type::field_named(std::string_view wanted) const {
    return first_field(*this, [&](const Field& field) { return field.name == wanted; });
}

size_t Type::field_of_type(std::string_view wanted) const {
    return first_field(*this, [&](const Field& field) {
        return field.is_constant && !field.is_array && field.type != nullptr && field.type->name == wanted;
    });
}

int64_t ChunkClock::length(uint64_t ticks) const {
    constexpr double nine_years = 0x1p58;
    return static_cast<int64_t>(std::clamp(
        static_cast<double>(static_cast<int64_t>(ticks)) / ticks_per_nanosecond, -nine_years, nine_years));
}

bool ChunkClock::goes_on_as(const ChunkClock& later) const {
    return ticks_per_nanosecond == later.ticks_per_nanosecond &&
           std::abs(time(later.start_ticks) - later.start_nanoseconds) < 10'000'000;
}

void ChunkClock::check() const {
    if (start_nanoseconds < 0 || start_nanoseconds > int64_t{1} << 62 || duration_nanoseconds < 0 ||
        duration_nanoseconds > int64_t{1} << 58 || ticks_per_nanosecond <= 0) {
        throw Damage{"its clock is damaged"};
    }
}

bool Metadata::is_by_jvm() const {
    return is_old || std::ranges::any_of(events, [](const auto& entry) {
               return entry.second->name == "jdk.SafepointBegin";
           });
}

Metadata parse_metadata(std::string_view record) {
    const MetadataTree tree{record};
    Metadata metadata;
    std::vector<const MetadataNode*> nodes;
    for (const MetadataNode& section : tree.root.children) {
        for (const MetadataNode& node : section.children) {
            if (section.name != "metadata" || node.name != "class") {
                continue;
            }
            Type& type = metadata.types.emplace_back(node.id("id"), current_name(node.attribute("name")));
            if (std::ranges::count(node.children, "field", &MetadataNode::name) == 0) {
                type.storage = storage_of_primitive(type.name);
            }
            nodes.push_back(&node);
            metadata.constants.emplace(type.id, &type);
        }
    }
    // A type may be used before it is declared.
    for (size_t index = 0; index < nodes.size(); ++index) {
        Type& type = metadata.types[index];
        type.annotations = annotations_in(*nodes[index], metadata);
        for (const MetadataNode& child : nodes[index]->children) {
            if (child.name == "field") {
                type.fields.push_back(field_in(child, metadata));
            }
        }
        type.varints = std::ranges::all_of(type.fields, is_one_varint) ? type.fields.size() : 0;
        if (nodes[index]->attribute("superType") == "jdk.jfr.Event") {
            metadata.events.emplace(type.id, &type);
        }
    }
    return metadata;
}

}  // namespace perf_java::jfr
