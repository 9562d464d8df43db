// The metadata is a tree like XML's, whose names and values are indexes into a list of strings before it:
//
//     root > metadata > class(name, id) > field(name, class) > annotation(class, value)
//          > region(locale, gmtOffset)
#include <fmt/core.h>

#include <map>

#include "formats/jfr/layout.h"
#include "formats/jfr/write_types.h"

namespace perf_java::jfr::writer {
namespace {

class MetadataTree {
public:
    using Attributes = std::vector<std::pair<std::string, std::string>>;

    /// Its children are the elements that follow.
    void add_element(const std::string& name, const Attributes& attributes, size_t child_count) {
        put_all(elements_, index_of(name), attributes.size());
        for (const auto& [key, value] : attributes) {
            put(elements_, index_of(key));
            put(elements_, index_of(value));
        }
        put(elements_, child_count);
    }

    void add_type(const TypeDeclaration& type) {
        Attributes attributes{{"name", type.name}, {"id", std::to_string(type.id)}};
        if (type.role == TypeRole::simple) {
            attributes.emplace_back("simpleType", "true");
        } else if (type.role != TypeRole::structure) {
            attributes.emplace_back("superType", type.role == TypeRole::event
                                                     ? "jdk.jfr.Event"
                                                     : "java.lang.annotation.Annotation");
        }
        add_annotated("class", attributes, type.label, type.annotations, type.fields.size());
        for (const FieldDeclaration& field : type.fields) {
            add_field(field);
        }
    }

    void append_to(std::string& bytes) const {
        put(bytes, indexes_.size());
        bytes.append(strings_).append(elements_);
    }

private:
    uint64_t index_of(const std::string& text) {
        const auto [entry, is_new] = indexes_.try_emplace(text, indexes_.size());
        if (is_new) {
            put(strings_, text);
        }
        return entry->second;
    }

    void add_field(const FieldDeclaration& field) {
        Attributes attributes{{"name", field.name}, {"class", std::to_string(field.type)}};
        if (field.type > string_type && field.type != frame_type) {
            attributes.emplace_back("constantPool", "true");
        }
        if (field.is_array) {
            attributes.emplace_back("dimension", "1");
        }
        add_annotated("field", attributes, field.label, field.annotations, 0);
    }

    void add_annotated(const std::string& name, const Attributes& attributes, const std::string& label,
                       std::vector<AnnotationUse> annotations, size_t other_children) {
        if (!label.empty()) {
            annotations.insert(annotations.begin(), {label_annotation, {label}});
        }
        add_element(name, attributes, annotations.size() + other_children);
        for (const auto& [type, values] : annotations) {
            Attributes own{{"class", std::to_string(type)}};
            for (size_t index = 0; index < values.size(); ++index) {
                own.emplace_back(type == category_annotation ? fmt::format("value-{}", index) : "value",
                                 values[index]);
            }
            add_element("annotation", own, 0);
        }
    }

    std::map<std::string, uint64_t> indexes_;
    std::string strings_;
    std::string elements_;
};

}  // namespace

void write_metadata(std::span<const TypeDeclaration> own_types, Records& records) {
    MetadataTree tree;
    tree.add_element("root", {}, 2);
    tree.add_element("metadata", {}, standard_types().size() + own_types.size());
    for (const std::span<const TypeDeclaration> types : {std::span{standard_types()}, own_types}) {
        for (const TypeDeclaration& type : types) {
            tree.add_type(type);
        }
    }
    tree.add_element("region", {{"locale", "en_US"}, {"gmtOffset", "0"}}, 0);

    constexpr uint64_t start = 0;
    constexpr uint64_t duration = 0;
    constexpr uint64_t metadata_id = 1;
    std::string body;
    put_all(body, metadata_record, start, duration, metadata_id);
    tree.append_to(body);
    records.add(body);
}

}  // namespace perf_java::jfr::writer
