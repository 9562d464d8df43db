#pragma once

#include <optional>

#include "heap/dump/census.h"

namespace perf_java::heap {

using ClassIndex = uint32_t;
constexpr ClassIndex no_class = UINT32_MAX;
constexpr size_t most_classes = (1 << 23) - 1;

enum class Shape : uint8_t { instance, object_array, primitive_array };

/// An instance field of a class or of a superclass.
struct Field {
    std::string_view name;
    ValueType type = ValueType::object;
    /// In InstanceRecord::values.
    uint32_t offset = 0;
    ClassIndex declared_by = no_class;
};

struct HeapClass {
    /// 0 for a class that the dump does not name, and yet has objects of.
    Id id = 0;
    /// "java.util.HashMap$Node", "byte[]", "Shop$$Lambda/0x7f2a8c000a00". Printable.
    std::string name;
    /// The name as the dump has it.
    std::string_view symbol;
    Shape shape = Shape::instance;
    ValueType element = ValueType::object;
    /// Null if it lay after the cut.
    const ClassRecord* record = nullptr;
    ClassIndex super = no_class;
    /// In the order of InstanceRecord::values. Empty for a class without instances, and if they do not fit.
    std::vector<Field> fields;

    /// For java.lang.Class this counts the classes too.
    uint64_t objects = 0;
    /// These two come from `measure`.
    uint32_t instance_size = 0;
    uint64_t bytes = 0;

    /// The one of the nearest class that has this name.
    const Field* field(std::string_view name) const;
};

/// `steady` leaves out what differs from run to run, such as the address in the name of a hidden class.
enum class ClassSpelling : uint8_t { exact, steady };

/// A dump's or a histogram's name for a class, as Java's source would have it.
std::string class_name_of(std::string_view symbol, ClassSpelling spelling = ClassSpelling::exact);

/// A name from a dump as printable text. One of over 1,000 bytes is cut, and ends in "...".
std::string shown_name(std::string_view modified_utf8);

/// Whether the name is in one of the JDK's own packages.
bool is_jdk_class(std::string_view name);

/// The classes of a dump, which must outlive this.
class ClassTable {
public:
    ClassTable(const Census& census, const DumpFile& file);

    size_t size() const { return classes_.size(); }
    const HeapClass& operator[](ClassIndex index) const { return classes_[index]; }
    HeapClass& operator[](ClassIndex index) { return classes_[index]; }

    /// These give `no_class` if there is none. Of classes with one name, the boot loader's is found.
    ClassIndex by_id(Id id) const {
        const auto found = by_id_.find(id);
        return found == by_id_.end() ? no_class : found->second;
    }
    ClassIndex by_name(std::string_view name) const;
    ClassIndex of(const ArrayRecord& array) const {
        return array.type == ValueType::object ? by_id(array.class_id) : of_primitives(array.type);
    }
    ClassIndex of_primitives(ValueType element) const {
        return primitive_arrays_[static_cast<size_t>(element)];
    }
    /// java.lang.Class.
    ClassIndex of_classes() const { return class_class_; }

    /// Whether it or a superclass has this name.
    bool extends(ClassIndex index, std::string_view name) const;

    /// Objects whose class is missing or does not describe them, so that their references are unknown.
    uint64_t unreadable_objects() const { return unreadable_objects_; }

private:
    ClassIndex add(Id id, const Census& census);
    ClassIndex named_or_added(const std::string& name);
    void list_fields(ClassIndex index, const InstanceTally& tally, const Census& census);

    std::vector<HeapClass> classes_;
    ById<ClassIndex> by_id_;
    std::array<ClassIndex, value_type_count> primitive_arrays_{};
    ClassIndex class_class_ = no_class;
    uint64_t unreadable_objects_ = 0;
};

}  // namespace perf_java::heap
