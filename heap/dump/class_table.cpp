#include "heap/dump/class_table.h"

#include <fmt/core.h>

#include "os/text.h"
#include "profile/spelling.h"

namespace perf_java::heap {
namespace {

constexpr std::array<std::string_view, value_type_count> primitive_array_names{
    "", "", "", "", "boolean[]", "char[]", "float[]", "double[]", "byte[]", "short[]", "int[]", "long[]"};

/// Far more than any program has. A circle of superclasses ends here.
constexpr size_t deepest_hierarchy = 1000;

template <typename Value>
std::vector<Id> sorted_ids(const ById<Value>& map) {
    std::vector<Id> ids;
    ids.reserve(map.size());
    for (const auto& entry : map) {
        ids.push_back(entry.first);
    }
    std::ranges::sort(ids);
    return ids;
}

}  // namespace

const Field* HeapClass::field(std::string_view name) const {
    const auto found = std::ranges::find(fields, name, &Field::name);
    return found == fields.end() ? nullptr : &*found;
}

std::string shown_name(std::string_view modified_utf8) {
    std::string name = printable(clean_name(modified_utf8));
    if (size_t size = 1000; name.size() > size) {
        while ((name[size] & 0xc0) == 0x80) {
            --size;
        }
        name.replace(size, std::string::npos, "...");
    }
    return name;
}

std::string class_name_of(std::string_view symbol, ClassSpelling spelling) {
    std::string signature = symbol.starts_with('[') ? std::string{symbol} : fmt::format("L{};", symbol);
    if (const size_t address = signature.rfind("+0x"); address != std::string::npos) {
        signature[address] = '/';
    }
    return shown_name(readable_class_name(clean_name(signature), spelling == ClassSpelling::exact));
}

bool is_jdk_class(std::string_view name) {
    return name.starts_with("java.") || name.starts_with("jdk.") || name.starts_with("sun.") ||
           name.starts_with("com.sun.");
}

ClassTable::ClassTable(const Census& census, const DumpFile& file) {
    const Tally& tally = census.tally;
    if (tally.classes.size() + tally.instances.size() + tally.object_arrays.size() + value_type_count >
        most_classes) {
        throw Error{fmt::format("{} has more than {} classes", file.name(), with_commas(most_classes / 2)),
                    "It is most likely damaged. Copy it again, as binary."};
    }
    for (const ClassRecord& record : tally.classes) {
        const ClassIndex index = add(record.id, census);
        classes_[index].record = &record;
    }
    for (HeapClass& type : classes_) {
        type.super = by_id(type.record->super);
    }
    for (const HeapClass& type : classes_) {
        size_t depth = 0;
        for (ClassIndex super = type.super; super != no_class; super = classes_[super].super) {
            if (++depth > deepest_hierarchy) {
                throw Error{
                    fmt::format("{} is damaged: the superclasses of {} have no end", file.name(), type.name),
                    "Copy it again, as binary."};
            }
        }
    }
    for (const Id id : sorted_ids(tally.instances)) {
        const ClassIndex index = add(id, census);
        classes_[index].objects = tally.instances.at(id).count;
        list_fields(index, tally.instances.at(id), census);
    }
    for (const Id id : sorted_ids(tally.object_arrays)) {
        HeapClass& type = classes_[add(id, census)];
        if (type.objects > 0) {
            throw Error{
                fmt::format("{} is damaged: {} has both instances and arrays", file.name(), type.name),
                "Copy it again, as binary."};
        }
        type.shape = Shape::object_array;
        type.objects = tally.object_arrays.at(id).count;
    }
    primitive_arrays_.fill(no_class);
    for (size_t element = 0; element < value_type_count; ++element) {
        if (const uint64_t count = tally.primitive_arrays[element].count; count > 0) {
            primitive_arrays_[element] = named_or_added(std::string{primitive_array_names[element]});
            HeapClass& type = classes_[primitive_arrays_[element]];
            type.shape = Shape::primitive_array;
            type.element = ValueType{static_cast<uint8_t>(element)};
            type.objects = count;
        }
    }
    class_class_ = named_or_added("java.lang.Class");
    classes_[class_class_].objects += tally.classes.size();
}

ClassIndex ClassTable::add(Id id, const Census& census) {
    const auto [entry, is_new] = by_id_.emplace(id, classes_.size());
    if (is_new) {
        const auto name = census.class_names.find(id);
        const std::string_view symbol = name == census.class_names.end() ? "" : census.symbol(name->second);
        classes_.push_back(
            {id, symbol.empty() ? fmt::format("[class {:#x}]", id) : class_name_of(symbol), symbol});
    }
    return entry->second;
}

ClassIndex ClassTable::named_or_added(const std::string& name) {
    // Only the classes of the primitive types are dumped as instances.
    const ClassIndex found = by_name(name);
    if (found != no_class &&
        (name.ends_with("[]") ? classes_[found].objects == 0 : classes_[found].shape == Shape::instance)) {
        return found;
    }
    classes_.push_back({.name = name});
    return classes_.size() - 1;
}

void ClassTable::list_fields(ClassIndex index, const InstanceTally& tally, const Census& census) {
    std::vector<Field> fields;
    uint64_t offset = 0;
    for (ClassIndex owner = index;
         owner != no_class && classes_[owner].record != nullptr && offset <= tally.least_values_size;
         owner = classes_[owner].super) {
        for (const FieldRecord& field : classes_[owner].record->fields) {
            fields.push_back({census.symbol(field.name), field.type, static_cast<uint32_t>(offset), owner});
            offset += value_size(field.type, census.header.id_size);
        }
    }
    if (offset == tally.least_values_size && offset == tally.most_values_size) {
        classes_[index].fields = std::move(fields);
    } else {
        unreadable_objects_ += tally.count;
    }
}

ClassIndex ClassTable::by_name(std::string_view name) const {
    ClassIndex found = no_class;
    for (ClassIndex index = 0; index < classes_.size(); ++index) {
        const HeapClass& type = classes_[index];
        if (type.name == name &&
            (found == no_class || (type.record != nullptr && type.record->loader == 0))) {
            found = index;
        }
    }
    return found;
}

bool ClassTable::extends(ClassIndex index, std::string_view name) const {
    while (index != no_class && classes_[index].name != name) {
        index = classes_[index].super;
    }
    return index != no_class;
}

}  // namespace perf_java::heap
