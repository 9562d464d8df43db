// The text of HEAP DUMP: a line for each root, class, instance and array, and under each its references.

#include <fmt/format.h>

#include "record/hprof/heap_source.h"

namespace perf_java::hprof {
namespace {

class HeapLineWriter {
public:
    HeapLineWriter(const HeapSource& source, const Output& output)
        : source_{source}, dump_{source.dump()}, classes_{dump_.classes()}, output_{output} {}

    void write() {
        for (const HeapRoot& root : source_.roots()) {
            print("ROOT {:x} (kind={})\n", root.object, kind_of(root));
        }
        for (const heap::ClassRecord& record : dump_.census().tally.classes) {
            write_class(record);
        }
        source_.visit_objects(*this);
        flush();
    }

    void instance(const heap::InstanceRecord& record) {
        const heap::ClassIndex index = classes_.by_id(record.class_id);
        const heap::HeapClass& type = classes_[index];
        const auto own_size = dump_.own_sizes().find(record.id);
        print("OBJ {:x} (sz={}, trace={}, class={}@{:x})\n", record.id,
              own_size != dump_.own_sizes().end() ? own_size->second : type.instance_size,
              source_.trace_of(record.id), type.name, type.id);
        for (const auto& [offset, label] : references_of(index)) {
            write_reference(label, heap::read_unsigned(&record.values[offset], dump_.id_size()));
        }
    }

    void array(heap::ArrayRecord& record) {
        const heap::Layout& layout = dump_.layout();
        print("ARR {:x} (sz={}, trace={}, nelems={}, elem type={}", record.id,
              layout.array_size(layout.size_of(record.type), record.length), source_.trace_of(record.id),
              record.length, classes_[classes_.of(record)].name);
        if (record.type != heap::ValueType::object) {
            print(")\n");
            return;
        }
        print("@{:x})\n", record.class_id);
        for (uint32_t index = 0; index < record.length;) {
            const std::span<const uint8_t> part = record.next_part();
            for (size_t offset = 0; offset < part.size(); offset += dump_.id_size(), ++index) {
                if (const heap::Id element = heap::read_unsigned(&part[offset], dump_.id_size())) {
                    print("\t[{}]\t\t{:x}\n", index, element);
                }
            }
        }
    }

private:
    using Labels = std::vector<std::pair<uint32_t, std::string>>;

    std::string kind_of(const HeapRoot& root) const {
        switch (root.kind) {
            case heap::RootKind::jni_global:
                return fmt::format("<JNI global ref>, id={:x}, trace={}", root.place, empty_trace);
            case heap::RootKind::jni_local:
                return fmt::format("<JNI local ref>, thread={}, frame={}", root.thread,
                                   static_cast<int32_t>(root.place));
            case heap::RootKind::frame:
                return fmt::format("<Java stack>, thread={}, frame={}", root.thread,
                                   static_cast<int32_t>(root.place));
            case heap::RootKind::native_stack:
                return fmt::format("<native stack>, thread={}", root.thread);
            case heap::RootKind::boot_class: {
                const heap::ClassIndex index = classes_.by_id(root.object);
                return "<system class>, name=" +
                       (index != heap::no_class ? classes_[index].name : "[unknown]");
            }
            case heap::RootKind::thread_block:
                return fmt::format("<thread block>, thread={}", root.thread);
            case heap::RootKind::monitor:
                return "<busy monitor>";
            case heap::RootKind::thread:
                return fmt::format("<thread>, id={}, trace={}", root.thread, root.place);
            default:
                return "<unknown>";
        }
    }

    void write_class(const heap::ClassRecord& record) {
        print("CLS {:x} (name={}, trace={})\n", record.id, classes_[classes_.by_id(record.id)].name,
              source_.trace_of(record.id));
        write_reference("super", record.super);
        write_reference("loader", record.loader);
        write_reference("signers", record.signers);
        write_reference("domain", record.domain);
        for (const heap::FieldRecord& field : record.statics) {
            if (field.type == heap::ValueType::object) {
                write_reference("static " + heap::shown_name(dump_.census().symbol(field.name)), field.value);
            }
        }
    }

    const Labels& references_of(heap::ClassIndex index) {
        std::optional<Labels>& labels = labels_[index];
        if (!labels) {
            labels.emplace();
            for (const heap::Field& field : classes_[index].fields) {
                if (field.type == heap::ValueType::object) {
                    labels->emplace_back(field.offset, heap::shown_name(field.name));
                }
            }
        }
        return *labels;
    }

    void write_reference(std::string_view label, heap::Id target) {
        constexpr size_t tab_width = 8;
        if (target != 0) {
            print("\t{}{}{:x}\n", label, label.size() < tab_width ? "\t\t" : "\t", target);
        }
    }

    template <typename... Values>
    void print(fmt::format_string<Values...> format, Values&&... values) {
        fmt::format_to(fmt::appender{text_}, format, std::forward<Values>(values)...);
        if (text_.size() > 1 << 16) {
            flush();
        }
    }

    void flush() {
        output_({text_.data(), text_.size()});
        text_.clear();
    }

    const HeapSource& source_;
    const heap::Dump& dump_;
    const heap::ClassTable& classes_;
    const Output& output_;
    /// The offsets and names of each class's references, once it has had an instance.
    std::vector<std::optional<Labels>> labels_{classes_.size()};
    fmt::memory_buffer text_;
};

}  // namespace

void write_heap_lines(const HeapSource& source, const Output& output) {
    HeapLineWriter{source, output}.write();
}

}  // namespace perf_java::hprof
