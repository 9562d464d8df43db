#include "hotspot/method_names.h"

#include "hotspot/java_method.h"

namespace perf_java::hotspot {
namespace {

/// Most are no longer.
constexpr size_t usual_symbol_size = 64;

}  // namespace

size_t MethodNames::read_some(std::span<const uint64_t> methods) {
    methods = methods.first(count_with_room(methods));
    entry_places_.assign(methods.begin(), methods.end());
    for (uint64_t& place : entry_places_) {
        place = place != 0 && place % 8 == 0 ? place + fields_.const_method.offset : 0;
    }
    follow(entry_places_);
    read_const_methods();
    read_pools();

    follow(entry_places_);
    memory_.prefetch(entry_places_, usual_symbol_size);
    for (size_t i = 0; i < entries_.size(); i++) {
        entries_[i].name = clean_name(symbol_at(entry_places_[i]));
    }

    follow(class_places_);
    memory_.prefetch(class_places_, usual_symbol_size);
    for (size_t i = 0; i < classes_.size(); i++) {
        classes_[i].signature = class_signature_of(symbol_at(class_places_[i]));
    }
    return methods.size();
}

size_t MethodNames::count_with_room(std::span<const uint64_t> methods) const {
    size_t count = 0;
    for (size_t pages = 0; count < methods.size() && pages < most_pages_in_step; ++count) {
        pages += count == 0 || memory_.page_of(methods[count]) != memory_.page_of(methods[count - 1]) ? 1 : 0;
    }
    return count;
}

bool MethodNames::get(size_t index, Method& method) const {
    const Entry& entry = entries_[index];
    method.name = entry.name;
    method.class_signature = classes_[entry.class_index].signature;
    return !method.name.empty() && !method.class_signature.empty();
}

/// Leads from each ConstMethod to its pool, and to the entry of its name there.
void MethodNames::read_const_methods() {
    memory_.prefetch(entry_places_, fields_.const_method_size);
    entries_.resize(entry_places_.size());
    class_places_.clear();
    for (size_t i = 0; i < entries_.size(); i++) {
        const std::string_view bytes = memory_.view(entry_places_[i], fields_.const_method_size);
        const uint64_t pool = bytes.size() == fields_.const_method_size ? fields_.pool.from(bytes) : 0;
        if (class_places_.empty() || class_places_.back() != pool) {
            class_places_.push_back(pool);
        }
        entries_[i].class_index = class_places_.size() - 1;
        entries_[i].name_index = fields_.name_index.from(bytes);
        entry_places_[i] = pool + fields_.pool_entry(entries_[i].name_index);
    }
}

/// Leads from each pool to the name of its Klass, and breaks the chains of entries that it does not have.
void MethodNames::read_pools() {
    memory_.prefetch(class_places_, fields_.pool_size);
    classes_.resize(class_places_.size());
    for (size_t i = 0; i < classes_.size(); i++) {
        const std::string_view bytes = memory_.view(class_places_[i], fields_.pool_size);
        const uint64_t holder = fields_.pool_holder.from(bytes);
        classes_[i].pool_length = fields_.pool_length.from(bytes);
        class_places_[i] = holder != 0 ? holder + fields_.class_name.offset : 0;
    }
    for (size_t i = 0; i < entries_.size(); i++) {
        const Entry& entry = entries_[i];
        if (entry.name_index == 0 || entry.name_index >= classes_[entry.class_index].pool_length) {
            entry_places_[i] = 0;
        }
    }
}

void MethodNames::follow(std::vector<uint64_t>& places) const {
    memory_.prefetch(places, 8);
    for (uint64_t& place : places) {
        place = place != 0 ? memory_.word(place) : 0;
    }
}

std::string_view MethodNames::symbol_at(uint64_t address) const {
    if (address == 0) {
        return {};
    }
    const auto length = load<uint16_t>(memory_.view(address + fields_.symbol_length.offset, 2), 0);
    const std::string_view text = memory_.view(address + fields_.symbol_body.offset, length);
    return text.size() == length ? text : "";
}

}  // namespace perf_java::hotspot
