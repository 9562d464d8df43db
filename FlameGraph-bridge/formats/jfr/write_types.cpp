// The `jdk.` types have the fields that `jfr metadata` of JDK 25 shows, and the `profiler.` types those of
// async-profiler's files. Its converter reads fields by their position, so none may be added, moved or left
// out.
#include "formats/jfr/write_types.h"

#include "formats/jfr/layout.h"

namespace perf_java::jfr::writer {
namespace {

using Fields = std::vector<FieldDeclaration>;

FieldDeclaration moment_field(const char* name, const char* label, const char* unit = "TICKS") {
    return {name, long_type, label, {{timestamp_annotation, {unit}}}};
}

FieldDeclaration span_field(const char* name, const char* label, const char* unit = "TICKS") {
    return {name, long_type, label, {{timespan_annotation, {unit}}}};
}

FieldDeclaration bytes_field(const char* name, const char* label) {
    return {name, long_type, label, {{data_amount_annotation, {"BYTES"}}}};
}

FieldDeclaration address_field(const char* label) {
    return {"address", long_type, label, {{unsigned_annotation}, {address_annotation}}};
}

Fields followed_by(Fields fields, const Fields& more) {
    fields.insert(fields.end(), more.begin(), more.end());
    return fields;
}

/// `startTime`, and then `more`.
Fields timed_event_fields(const Fields& more) {
    return followed_by({moment_field("startTime", "Start Time")}, more);
}

/// `startTime`, `eventThread` and `stackTrace`, and then `more`.
Fields instant_event_fields(const Fields& more) {
    return followed_by(timed_event_fields({{"eventThread", thread_type, "Event Thread"},
                                           {"stackTrace", stack_type, "Stack Trace"}}),
                       more);
}

/// Each function adds its types in the order of their ids.
struct StandardTypes {
    std::vector<TypeDeclaration> all;

    void add_primitives_and_annotations();
    void add_constant_types();
    void add_sample_events();
    void add_wait_events();
    void add_other_events();

    void add_structure(TypeId id, const char* name, const char* label, Fields fields) {
        all.push_back({id, name, TypeRole::structure, label, std::move(fields)});
    }
    void add_simple(TypeId id, const char* name, const char* label, const char* field) {
        all.push_back({id, name, TypeRole::simple, label, {{field, string_type, label}}});
    }
    void add_event(TypeId id, const char* name, const char* label, std::vector<std::string> category,
                   Fields fields) {
        all.push_back({id,
                       name,
                       TypeRole::event,
                       label,
                       std::move(fields),
                       {{category_annotation, std::move(category)}}});
    }
};

constexpr const char* jvm_category = "Java Virtual Machine";
constexpr const char* application_category = "Java Application";

void StandardTypes::add_primitives_and_annotations() {
    all = {
        {boolean_type, "boolean"}, {int_type, "int"}, {long_type, "long"}, {string_type, "java.lang.String"}};
    const auto add = [&](TypeId id, std::string_view name, Fields fields,
                         std::vector<AnnotationUse> marks = {}) {
        all.push_back({id, std::string{name}, TypeRole::annotation, "", std::move(fields), std::move(marks)});
    };
    const Fields value{{"value", string_type}};
    const std::vector<AnnotationUse> tells_content{{content_type_annotation}};
    add(content_type_annotation, "jdk.jfr.ContentType", {});
    add(label_annotation, "jdk.jfr.Label", value);
    add(description_annotation, "jdk.jfr.Description", value);
    add(category_annotation, "jdk.jfr.Category", {{.name = "value", .type = string_type, .is_array = true}});
    add(timestamp_annotation, "jdk.jfr.Timestamp", value, tells_content);
    add(timespan_annotation, "jdk.jfr.Timespan", value, tells_content);
    add(data_amount_annotation, "jdk.jfr.DataAmount", value, tells_content);
    add(address_annotation, "jdk.jfr.MemoryAddress", {}, tells_content);
    add(unsigned_annotation, "jdk.jfr.Unsigned", {});
    add(own_track_annotation, track_annotation, value);
    add(own_replaces_annotation, replaces_annotation, value);
    add(own_frequency_annotation, frequency_annotation, value);
    add(own_metric_annotation, metric_annotation, value);
    add(own_unit_annotation, unit_annotation, value);
    add(own_decimals_annotation, decimals_annotation, value);
}

void StandardTypes::add_constant_types() {
    const FieldDeclaration name{"name", symbol_type, "Name"};
    const FieldDeclaration loader{"classLoader", loader_type, "Class Loader"};
    const FieldDeclaration modifiers{"modifiers", int_type, "Access Modifiers"};
    const FieldDeclaration hidden{"hidden", boolean_type, "Hidden"};
    add_simple(symbol_type, "jdk.types.Symbol", "Symbol", "string");
    add_structure(loader_type, "jdk.types.ClassLoader", "Java Class Loader",
                  {{"type", class_type, "Type"}, name});
    add_structure(module_type, "jdk.types.Module", "Module",
                  {name, {"version", symbol_type, "Version"}, {"location", symbol_type, "Location"}, loader});
    add_structure(package_type, "jdk.types.Package", "Package",
                  {name, {"module", module_type, "Module"}, {"exported", boolean_type, "Exported"}});
    add_structure(class_type, "java.lang.Class", "Java Class",
                  {loader, name, {"package", package_type, "Package"}, modifiers, hidden});
    add_structure(
        method_type, "jdk.types.Method", "Java Method",
        {{"type", class_type, "Type"}, name, {"descriptor", symbol_type, "Descriptor"}, modifiers, hidden});
    add_simple(frame_kind_type, "jdk.types.FrameType", "Frame type", "description");
    add_structure(frame_type, "jdk.types.StackFrame", "",
                  {{"method", method_type, "Java Method"},
                   {"lineNumber", int_type, "Line Number"},
                   {"bytecodeIndex", int_type, "Bytecode Index"},
                   {"type", frame_kind_type, "Frame Type"}});
    add_structure(stack_type, "jdk.types.StackTrace", "Stacktrace",
                  {{"truncated", boolean_type, "Truncated"},
                   {.name = "frames", .type = frame_type, .label = "Stack Frames", .is_array = true}});
    add_structure(thread_group_type, "jdk.types.ThreadGroup", "Thread Group",
                  {{"parent", thread_group_type, "Parent"}, {"name", string_type, "Name"}});
    add_structure(thread_type, "java.lang.Thread", "Thread",
                  {{"osName", string_type, "OS Thread Name"},
                   {"osThreadId", long_type, "OS Thread Id"},
                   {"javaName", string_type, "Java Thread Name"},
                   {"javaThreadId", long_type, "Java Thread Id"},
                   {"group", thread_group_type, "Java Thread Group"},
                   {"virtual", boolean_type, "Virtual Thread"}});
    add_simple(thread_state_type, "jdk.types.ThreadState", "Java Thread State", "name");
    add_structure(old_array_type, "jdk.types.OldObjectArray", "Old Object Array",
                  {{"size", int_type, "Array Size"}, {"index", int_type, "Index"}});
    add_structure(old_field_type, "jdk.types.OldObjectField", "Old Object Field",
                  {{"name", string_type, "Field"}, modifiers});
    add_structure(reference_type, "jdk.types.Reference", "Reference",
                  {{"array", old_array_type, "Array Information"},
                   {"field", old_field_type, "Field Information"},
                   {"object", old_object_type, "Object"},
                   {"skip", int_type, "Skip Value"}});
    add_structure(old_object_type, "jdk.types.OldObject", "Old Object",
                  {address_field("Memory Address"),
                   {"type", class_type, "Java Class"},
                   {"description", string_type, "Object Description"},
                   {"referrer", reference_type, "Referrer Object"}});
    add_structure(gc_root_type, "jdk.types.OldObjectGcRoot", "GC Root",
                  {{"description", string_type, "Root Description"},
                   {"system", string_type, "System"},
                   {"type", string_type, "Type"}});
}

void StandardTypes::add_sample_events() {
    const std::vector<std::string> profiling{jvm_category, "Profiling"};
    const std::vector<std::string> native_memory{jvm_category, "Native Memory"};
    const FieldDeclaration stack{"stackTrace", stack_type, "Stack Trace"};
    const FieldDeclaration object_class{"objectClass", class_type, "Object Class"};
    const FieldDeclaration allocation_time = moment_field("allocationTime", "Allocation Time");
    const Fields sampled = timed_event_fields(
        {{"sampledThread", thread_type, "Thread"}, stack, {"state", thread_state_type, "Thread State"}});
    add_event(execution_sample, "jdk.ExecutionSample", "Java Execution Sample", profiling, sampled);
    add_event(native_method_sample, "jdk.NativeMethodSample", "Native Sample", profiling, sampled);
    add_event(cpu_time_sample, "jdk.CPUTimeSample", "CPU Time Sample", profiling,
              timed_event_fields({stack,
                                  {"eventThread", thread_type, "Thread"},
                                  {"failed", boolean_type, "Failed"},
                                  span_field("samplingPeriod", "CPU Time Sampling Period"),
                                  {"biased", boolean_type, "Biased"}}));
    add_event(wall_clock_sample, "profiler.WallClockSample", "Wall Clock Sample", profiling,
              followed_by(sampled, {{"samples", int_type, "Samples"}, span_field("timeSpan", "Time Span")}));
    add_event(allocation_sample, "jdk.ObjectAllocationSample", "Object Allocation Sample",
              {application_category},
              instant_event_fields({object_class, bytes_field("weight", "Sample Weight")}));
    add_event(old_object_sample, "jdk.OldObjectSample", "Old Object Sample", profiling,
              lasting_event_fields({allocation_time,
                                    bytes_field("objectSize", "Object Size"),
                                    span_field("objectAge", "Object Age"),
                                    bytes_field("lastKnownHeapUsage", "Last Known Heap Usage"),
                                    {"object", old_object_type, "Object"},
                                    {"arrayElements", int_type, "Array Elements"},
                                    {"root", gc_root_type, "GC Root"}}));
    add_event(live_object, "profiler.LiveObject", "Live Object", {application_category},
              instant_event_fields(
                  {object_class, bytes_field("allocationSize", "Allocation Size"), allocation_time}));
    add_event(malloc_call, "profiler.Malloc", "malloc", native_memory,
              instant_event_fields({address_field("Address"), bytes_field("size", "Size")}));
    add_event(free_call, "profiler.Free", "free", native_memory,
              instant_event_fields({address_field("Address")}));
}

void StandardTypes::add_wait_events() {
    const auto add = [&](TypeId id, const char* name, const char* label, const Fields& more) {
        add_event(id, name, label, {application_category}, lasting_event_fields(more));
    };
    const FieldDeclaration monitor_class{"monitorClass", class_type, "Monitor Class"};
    const FieldDeclaration path{"path", string_type, "Path"};
    const FieldDeclaration bytes_read = bytes_field("bytesRead", "Bytes Read");
    const FieldDeclaration bytes_written = bytes_field("bytesWritten", "Bytes Written");
    const Fields peer{{"host", string_type, "Remote Host"},
                      {"address", string_type, "Remote Address"},
                      {"port", int_type, "Remote Port"}};
    add(monitor_enter, "jdk.JavaMonitorEnter", "Java Monitor Blocked",
        {monitor_class,
         {"previousOwner", thread_type, "Previous Monitor Owner"},
         address_field("Monitor Address")});
    add(monitor_wait, "jdk.JavaMonitorWait", "Java Monitor Wait",
        {monitor_class,
         {"notifier", thread_type, "Notifier Thread"},
         span_field("timeout", "Timeout", "MILLISECONDS"),
         {"timedOut", boolean_type, "Timed Out"},
         address_field("Monitor Address")});
    add(thread_park, "jdk.ThreadPark", "Java Thread Park",
        {{"parkedClass", class_type, "Class Parked On"},
         span_field("timeout", "Park Timeout", "NANOSECONDS"),
         moment_field("until", "Park Until", "MILLISECONDS_SINCE_EPOCH"),
         address_field("Address of Object Parked")});
    add(thread_sleep, "jdk.ThreadSleep", "Java Thread Sleep",
        {span_field("time", "Sleep Time", "NANOSECONDS")});
    add(socket_read, "jdk.SocketRead", "Socket Read",
        followed_by(peer, {span_field("timeout", "Timeout Value", "MILLISECONDS"),
                           bytes_read,
                           {"endOfStream", boolean_type, "End of Stream"}}));
    add(socket_write, "jdk.SocketWrite", "Socket Write", followed_by(peer, {bytes_written}));
    add(file_read, "jdk.FileRead", "File Read",
        {path, bytes_read, {"endOfFile", boolean_type, "End of File"}});
    add(file_write, "jdk.FileWrite", "File Write", {path, bytes_written});
    add(file_force, "jdk.FileForce", "File Force", {path, {"metaData", boolean_type, "Update Metadata"}});
    add(virtual_thread_pinned, "jdk.VirtualThreadPinned", "Virtual Thread Pinned",
        {{"blockingOperation", string_type, "Blocking Operation"},
         {"pinnedReason", string_type, "Pinned Reason"},
         {"carrierThread", thread_type, "Carrier Thread"}});
}

void StandardTypes::add_other_events() {
    const std::vector<std::string> tracing{jvm_category, "Method Tracing"};
    const FieldDeclaration method{"method", method_type, "Method"};
    const Fields thrown =
        instant_event_fields({{"message", string_type, "Message"}, {"thrownClass", class_type, "Class"}});
    add_event(exception_throw, "jdk.JavaExceptionThrow", "Java Exception", {application_category}, thrown);
    // We write none, but `jfr view` shows exceptions only where both types are declared.
    add_event(error_throw, "jdk.JavaErrorThrow", "Java Error", {application_category}, thrown);
    add_event(method_trace, "jdk.MethodTrace", "Method Trace", tracing, lasting_event_fields({method}));
    add_event(method_timing, "jdk.MethodTiming", "Method Timing", tracing,
              timed_event_fields({method,
                                  {"invocations", long_type, "Invocations"},
                                  span_field("minimum", "Minimum Time"),
                                  span_field("average", "Average Time"),
                                  span_field("maximum", "Maximum Time")}));
    add_event(gc_phase_pause, "jdk.GCPhasePause", "GC Phase Pause", {jvm_category, "GC", "Phases"},
              timed_event_fields({span_field("duration", "Duration"),
                                  {"eventThread", thread_type, "Event Thread"},
                                  {"gcId", int_type, "GC Identifier", {{unsigned_annotation}}},
                                  {"name", string_type, "Name"}}));
    add_event(active_setting, "jdk.ActiveSetting", "Recording Setting", {"Flight Recorder"},
              timed_event_fields({{"id", long_type, "Event Id"},
                                  {"name", string_type, "Setting Name"},
                                  {"value", string_type, "Setting Value"}}));
    add_event(jvm_information, "jdk.JVMInformation", "JVM Information", {jvm_category},
              timed_event_fields({{"jvmName", string_type, "JVM Name"},
                                  {"jvmVersion", string_type, "JVM Version"},
                                  {"jvmArguments", string_type, "JVM Command Line Arguments"},
                                  {"jvmFlags", string_type, "JVM Settings File Arguments"},
                                  {"javaArguments", string_type, "Java Application Arguments"},
                                  moment_field("jvmStartTime", "JVM Start Time", "MILLISECONDS_SINCE_EPOCH"),
                                  {"pid", long_type, "Process Identifier"}}));
}

}  // namespace

std::vector<FieldDeclaration> lasting_event_fields(const std::vector<FieldDeclaration>& more) {
    Fields fields = instant_event_fields(more);
    fields.insert(fields.begin() + 1, span_field("duration", "Duration"));
    return fields;
}

const std::vector<TypeDeclaration>& standard_types() {
    static const std::vector<TypeDeclaration> types = [] {
        StandardTypes standard;
        standard.add_primitives_and_annotations();
        standard.add_constant_types();
        standard.add_sample_events();
        standard.add_wait_events();
        standard.add_other_events();
        return standard.all;
    }();
    return types;
}

}  // namespace perf_java::jfr::writer
