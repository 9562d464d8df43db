// Version 0.9, which Oracle's JDK 8 still writes. Its metadata is a list of producers, and then the clock.
// A producer lists its structures, and then the events and the kinds of constant that are made of them.
// An event begins with fields that no structure declares: its end and, by its flags, its start, thread and
// stack.
#include <algorithm>

#include "formats/jfr/metadata.h"
#include "formats/jfr/values.h"

namespace perf_java::jfr {
namespace {

constexpr std::pair<std::string_view, std::string_view> old_names[] = {
    {"vm/prof/execution_sample", "jdk.ExecutionSample"},
    {"java/object_alloc_in_new_TLAB", "jdk.ObjectAllocationInNewTLAB"},
    {"java/object_alloc_outside_TLAB", "jdk.ObjectAllocationOutsideTLAB"},
    {"java/monitor_enter", "jdk.JavaMonitorEnter"},
    {"java/monitor_wait", "jdk.JavaMonitorWait"},
    {"java/thread_park", "jdk.ThreadPark"},
    {"java/thread_sleep", "jdk.ThreadSleep"},
    {"java/socket_read", "jdk.SocketRead"},
    {"java/socket_write", "jdk.SocketWrite"},
    {"java/file_read", "jdk.FileRead"},
    {"java/file_write", "jdk.FileWrite"},
    {"java/exception_throw", "jdk.JavaExceptionThrow"},
    {"java/error_throw", "jdk.JavaErrorThrow"},
    {"vm/gc/phases/pause", "jdk.GCPhasePause"},
    {"vm/info", "jdk.JVMInformation"},
    {"recordings/recording_setting", "jdk.RecordingSetting"},
    {"Thread", "java.lang.Thread"},
    {"Class", "java.lang.Class"},
    {"Method", "jdk.types.Method"},
    {"StackTrace", "jdk.types.StackTrace"},
    {"ThreadState", "jdk.types.ThreadState"},
    {"class", "type"},
    {"signature", "descriptor"},
    {"line", "lineNumber"},
    {"bci", "bytecodeIndex"},
    {"bytes", "bytesRead"},
};

/// By the format's number for each.
constexpr Storage old_storages[] = {
    Storage::fixed1,        Storage::fixed1,   Storage::fixed1,   Storage::fixed2, Storage::fixed2,
    Storage::signed_fixed4, Storage::fixed4,   Storage::fixed8,   Storage::fixed8, Storage::fixed4,
    Storage::fixed8,        Storage::old_utf8, Storage::old_utf16};
constexpr uint8_t old_array = 13;
constexpr uint8_t old_structure = 14;
constexpr uint8_t old_structure_array = 15;

constexpr uint64_t old_thread_constants = 7;
constexpr uint64_t old_stack_constants = 9;

Storage old_storage(uint64_t number) {
    return number < std::size(old_storages) ? old_storages[number] : Storage::unknown;
}

class OldMetadataParser {
public:
    explicit OldMetadataParser(std::string_view record) : cursor_{record} {}

    Metadata parse(ChunkClock& clock) {
        metadata_.is_old = true;
        for (size_t producers = count(); producers > 0; --producers) {
            read_producer();
        }
        const auto milliseconds = [&] { return std::min(cursor_.fixed(8), uint64_t{1} << 43); };
        const auto start = static_cast<int64_t>(milliseconds());
        const auto end = static_cast<int64_t>(milliseconds());
        clock = {start * 1'000'000, (end - start) * 1'000'000, static_cast<int64_t>(cursor_.fixed(8)),
                 static_cast<double>(cursor_.fixed(8)) / 1e9};
        if (!cursor_.is_good()) {
            throw Damage{"its metadata is damaged"};
        }
        // The numbers that are no kind of constant are units.
        for (const auto& [field, number] : contents_) {
            if (const auto type = metadata_.constants.find(number); type != metadata_.constants.end()) {
                field->type = type->second;
                field->is_constant = true;
            }
        }
        return std::move(metadata_);
    }

private:
    struct OldField {
        Field field;
        uint64_t content = 0;
    };
    using Structure = std::vector<OldField>;

    size_t count() { return cursor_.count(cursor_.fixed(4)); }
    void skip_texts(size_t count) {
        for (; count > 0; --count) {
            cursor_.bytes(cursor_.fixed(2));
        }
    }

    std::string read_name() {
        const std::string_view name = cursor_.bytes(cursor_.fixed(2)).substr(0, 512);
        const auto* found = std::ranges::find(old_names, name, [](const auto& entry) { return entry.first; });
        return std::string{found != std::end(old_names) ? found->second : name};
    }

    /// `types` stand for the producer's structures.
    OldField read_field(const std::vector<Type*>& types) {
        OldField old{{.name = read_name()}};
        skip_texts(2);
        cursor_.byte();
        const uint8_t storage = cursor_.byte();
        old.content = cursor_.fixed(4);
        const uint64_t inner = cursor_.fixed(4);
        cursor_.fixed(4);
        old.field.is_array = storage == old_array || storage == old_structure_array;
        old.field.storage = old_storage(storage == old_array ? inner : storage);
        if ((storage == old_structure || storage == old_structure_array) && inner < types.size()) {
            old = {{.name = old.field.name,
                    .type = types[inner],
                    .storage = Storage::record,
                    .is_array = old.field.is_array}};
        }
        return old;
    }

    Type& new_type() {
        spend(1);
        return metadata_.types.emplace_back();
    }

    void spend(size_t parts) {
        if (parts > room_) {
            throw Damage{"its metadata has over 500,000 parts"};
        }
        room_ -= parts;
    }

    void define(Type& type, const Structure& structure) {
        spend(structure.size());
        type.fields.reserve(structure.size());
        for (const OldField& old : structure) {
            Field& field = type.fields.emplace_back(old.field);
            if (old.content != 0) {
                contents_.emplace_back(&field, old.content);
            }
        }
    }

    const Structure& read_reference(const std::vector<Structure>& structures) {
        const uint64_t index = cursor_.fixed(4);
        if (index >= structures.size()) {
            throw Damage{"its metadata is damaged"};
        }
        return structures[index];
    }

    void read_event(const std::vector<Structure>& structures) {
        Type& type = new_type();
        type.id = cursor_.fixed(4);
        skip_texts(2);
        type.name = read_name();
        const bool has_start = cursor_.byte() != 0;
        Structure fields{{{.name = has_start ? "endTime" : "startTime", .storage = Storage::fixed8}}};
        if (has_start) {
            fields.push_back({{.name = "startTime", .storage = Storage::fixed8}});
        }
        if (cursor_.byte() != 0) {
            fields.push_back({{.name = "eventThread", .storage = Storage::fixed4}, old_thread_constants});
        }
        if (cursor_.byte() != 0) {
            fields.push_back({{.name = "stackTrace", .storage = Storage::fixed8}, old_stack_constants});
        }
        cursor_.byte();
        std::ranges::copy(read_reference(structures), std::back_inserter(fields));
        cursor_.fixed(4);
        define(type, fields);
        metadata_.events.emplace(type.id, &type);
    }

    void read_producer() {
        cursor_.fixed(4);
        skip_texts(3);
        skip_texts(count());
        std::vector<Type*> types(count());
        std::ranges::generate(types, [&] { return &new_type(); });
        std::vector<Structure> structures(types.size());
        for (size_t index = 0; index < types.size(); ++index) {
            for (size_t fields = count(); fields > 0 && cursor_.is_good(); --fields) {
                structures[index].push_back(read_field(types));
            }
            define(*types[index], structures[index]);
        }
        for (size_t events = count(); events > 0; --events) {
            read_event(structures);
        }
        for (size_t kinds = count(); kinds > 0; --kinds) {
            Type& type = new_type();
            type.id = cursor_.fixed(4);
            type.name = read_name();
            skip_texts(1);
            type.key = old_storage(cursor_.byte());
            define(type, read_reference(structures));
            metadata_.constants.emplace(type.id, &type);
        }
    }

    Cursor cursor_;
    Metadata metadata_;
    /// The kind of constant, or the unit, of each field that has one.
    std::vector<std::pair<Field*, uint64_t>> contents_;
    size_t room_ = 500'000;
};

}  // namespace

Metadata parse_old_metadata(std::string_view record, ChunkClock& clock) {
    return OldMetadataParser{record}.parse(clock);
}

}  // namespace perf_java::jfr
