#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/jfr/write_records.h"

/// The types that a file of ours declares, and the metadata record that does it.
namespace perf_java::jfr::writer {

/// A type's id in the file. Those of our own event types follow the last.
enum TypeId : uint16_t {
    // 0 and 1 are the records that are no events.
    boolean_type = 2,
    int_type,
    long_type,
    string_type,

    content_type_annotation,
    label_annotation,
    description_annotation,
    category_annotation,
    timestamp_annotation,
    timespan_annotation,
    data_amount_annotation,
    address_annotation,
    unsigned_annotation,
    own_track_annotation,
    own_replaces_annotation,
    own_frequency_annotation,
    own_metric_annotation,
    own_unit_annotation,
    own_decimals_annotation,

    symbol_type,
    loader_type,
    module_type,
    package_type,
    class_type,
    method_type,
    frame_kind_type,
    frame_type,
    stack_type,
    thread_group_type,
    thread_type,
    thread_state_type,
    old_array_type,
    old_field_type,
    reference_type,
    old_object_type,
    gc_root_type,

    execution_sample,
    native_method_sample,
    cpu_time_sample,
    wall_clock_sample,
    allocation_sample,
    old_object_sample,
    live_object,
    malloc_call,
    free_call,
    monitor_enter,
    monitor_wait,
    thread_park,
    thread_sleep,
    socket_read,
    socket_write,
    file_read,
    file_write,
    file_force,
    virtual_thread_pinned,
    exception_throw,
    error_throw,
    method_trace,
    method_timing,
    gc_phase_pause,
    active_setting,
    jvm_information,

    first_own_type,
};

struct AnnotationUse {
    TypeId type;
    /// One, none for a mere mark, or the path of a category.
    std::vector<std::string> values;
};

struct FieldDeclaration {
    std::string name;
    /// Any but a primitive, a string or a frame is written as a constant's key.
    TypeId type;
    std::string label;
    std::vector<AnnotationUse> annotations;
    bool is_array = false;
};

enum class TypeRole : uint8_t {
    structure,
    /// It stands for the value of its only field.
    simple,
    annotation,
    event,
};

struct TypeDeclaration {
    uint64_t id = 0;
    std::string name;
    TypeRole role = TypeRole::structure;
    std::string label;
    std::vector<FieldDeclaration> fields;
    std::vector<AnnotationUse> annotations;
};

/// All but our own event types, in the order of their ids.
const std::vector<TypeDeclaration>& standard_types();

inline const std::string& name_of_type(TypeId id) {
    return standard_types().at(id - boolean_type).name;
}

/// `startTime`, `duration`, `eventThread` and `stackTrace`, and then `more`.
std::vector<FieldDeclaration> lasting_event_fields(const std::vector<FieldDeclaration>& more);

/// Declares the standard types and these.
void write_metadata(std::span<const TypeDeclaration> own_types, Records& records);

}  // namespace perf_java::jfr::writer
