// The binary heap dump: the JVM's own records, with allocation traces, and with the file's ids for names.
// Objects keep their addresses as ids, from which readers learn their true sizes.

#include "formats/hprof/binary_records.h"
#include "record/hprof/heap_source.h"

namespace perf_java::hprof {
namespace {

class HeapRecordWriter {
public:
    HeapRecordWriter(const HeapSource& source, BinaryRecords& records, const WriterSettings& settings)
        : source_{source},
          census_{source.dump().census()},
          classes_{source.dump().classes()},
          records_{records},
          settings_{settings} {}

    void write() {
        // Some readers take the first record that is no segment for the end of the heap.
        for (const heap::ClassRecord& record : census_.tally.classes) {
            write_names(record);
        }
        for (const heap::ClassRecord& record : census_.tally.classes) {
            write_class(record);
        }
        for (const HeapRoot& root : source_.roots()) {
            write_root(root);
        }
        source_.visit_objects(*this);
        end_segment();
    }

    void instance(const heap::InstanceRecord& record) {
        begin_object(instance_tag, record.id).u8(record.class_id).u4(record.values.size());
        const size_t start = segment_.bytes.size();
        segment_.bytes += as_text(record.values);
        if (!settings_.primfields) {
            std::fill_n(&segment_.bytes[start], record.values.size(), '\0');
            for (const heap::Field& field : classes_[classes_.by_id(record.class_id)].fields) {
                if (field.type == heap::ValueType::object) {
                    std::copy_n(&record.values[field.offset], id_size, &segment_.bytes[start + field.offset]);
                }
            }
        }
    }

    void array(heap::ArrayRecord& record) {
        const bool has_objects = record.type == heap::ValueType::object;
        const uint64_t size = uint64_t{record.length} * heap::value_size(record.type, id_size);
        const bool is_large = size > segment_size;
        if (is_large) {
            end_segment();
        }
        begin_object(has_objects ? object_array_tag : primitive_array_tag, record.id).u4(record.length);
        has_objects ? segment_.u8(record.class_id) : segment_.u1(static_cast<uint8_t>(record.type));
        if (is_large) {
            // It has fitted in one of the JVM's segments.
            records_.begin(BinaryTag::heap_segment, segment_.bytes.size() + size);
        }
        for (uint64_t done = 0; done < size;) {
            const std::string_view part = as_text(record.next_part());
            has_objects || settings_.primarrays ? segment_.bytes.append(part)
                                                : segment_.bytes.append(part.size(), '\0');
            done += part.size();
            if (is_large) {
                records_.append(segment_.bytes);
                segment_.bytes.clear();
            }
        }
    }

private:
    static constexpr uint32_t id_size = 8;
    static constexpr size_t segment_size = 1 << 20;
    static constexpr uint8_t class_tag = 0x20, instance_tag = 0x21, object_array_tag = 0x22,
                             primitive_array_tag = 0x23;

    static std::string_view as_text(std::span<const uint8_t> bytes) {
        return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    }

    uint64_t name_of(const heap::FieldRecord& field) { return records_.name_id(census_.symbol(field.name)); }

    void write_names(const heap::ClassRecord& record) {
        records_.load_class(classes_[classes_.by_id(record.id)].symbol, record.id,
                            source_.trace_of(record.id));
        for (const auto* fields : {&record.statics, &record.fields}) {
            for (const heap::FieldRecord& field : *fields) {
                name_of(field);
            }
        }
    }

    /// Of an instance's values, with those of its superclasses.
    uint64_t values_size(const heap::ClassRecord& record) const {
        uint64_t size = 0;
        for (heap::ClassIndex owner = classes_.by_id(record.id);
             owner != heap::no_class && classes_[owner].record != nullptr; owner = classes_[owner].super) {
            for (const heap::FieldRecord& field : classes_[owner].record->fields) {
                size += heap::value_size(field.type, id_size);
            }
        }
        return size;
    }

    void write_class(const heap::ClassRecord& record) {
        begin_object(class_tag, record.id).u8(record.super).u8(record.loader).u8(record.signers);
        // With two spare ids, and no constants.
        segment_.u8(record.domain).u8(0).u8(0).u4(values_size(record)).u2(0).u2(record.statics.size());
        for (const heap::FieldRecord& field : record.statics) {
            const bool is_shown = settings_.primfields || field.type == heap::ValueType::object;
            segment_.u8(name_of(field)).u1(static_cast<uint8_t>(field.type));
            segment_.number(is_shown ? field.value : 0, heap::value_size(field.type, id_size));
        }
        segment_.u2(record.fields.size());
        for (const heap::FieldRecord& field : record.fields) {
            segment_.u8(name_of(field)).u1(static_cast<uint8_t>(field.type));
        }
    }

    void write_root(const HeapRoot& root) {
        begin_record(static_cast<uint8_t>(root.kind)).u8(root.object);
        if (root.kind == heap::RootKind::jni_global) {
            segment_.u8(root.place);
        } else if (root.kind == heap::RootKind::native_stack || root.kind == heap::RootKind::thread_block) {
            segment_.u4(root.thread);
        } else if (root.thread != 0) {
            segment_.u4(root.thread).u4(root.place);
        }
    }

    BinaryFields& begin_record(uint8_t tag) {
        if (segment_.bytes.size() > segment_size) {
            end_segment();
        }
        return segment_.u1(tag);
    }

    BinaryFields& begin_object(uint8_t tag, heap::Id id) {
        return begin_record(tag).u8(id).u4(source_.trace_of(id));
    }

    void end_segment() {
        if (!segment_.bytes.empty()) {
            records_.write(BinaryTag::heap_segment, segment_);
            segment_.bytes.clear();
        }
    }

    const HeapSource& source_;
    const heap::Census& census_;
    const heap::ClassTable& classes_;
    BinaryRecords& records_;
    const WriterSettings& settings_;
    BinaryFields segment_;
};

}  // namespace

void write_heap_records(const HeapSource& source, BinaryRecords& records, const WriterSettings& settings) {
    HeapRecordWriter{source, records, settings}.write();
}

}  // namespace perf_java::hprof
