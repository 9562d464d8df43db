#include "tests/heap/written_heap.h"

#include <random>

#include "os/child.h"

namespace perf_java::test {

WrittenHeap::WrittenHeap() {
    object_class_ = add_class("java/lang/Object");
    add_class("java/lang/Class");
    add_class("jdk/internal/misc/Unsafe");
    add_class("[B");
    array_class_ = add_class("[Ljava/lang/Object;");
    string_class_ = add_class("java/lang/String", {"value"});
    thread_class_ = add_class("java/lang/Thread", {"name"});
    work_class_ = add_class("Work");
    const Id reference = add_class("java/lang/ref/Reference", {"referent"});
    for (const std::string kind : {"Soft", "Weak", "Final"}) {
        reference_classes_[kind] = add_class("java/lang/ref/" + kind + "Reference", {}, reference);
    }
}

Id WrittenHeap::add_class(const std::string& name, const std::vector<std::string>& fields, Id super,
                          Id loader) {
    const Id id = allocate(104);
    classes_[id] = {name, fields, super == 0 ? object_class_ : super, loader};
    return id;
}

Id WrittenHeap::add(Id type, std::vector<Id> values) {
    size_t fields = 0;
    for (Id owner = type; owner != 0; owner = classes_.at(owner).super) {
        fields += classes_.at(owner).fields.size();
    }
    values.resize(fields);
    const Id id = allocate(12 + 4 * fields);
    objects_.insert(objects_.end(), {id, {type, std::move(values)}});
    return id;
}

Id WrittenHeap::add_array(std::vector<Id> elements) {
    const Id id = allocate(16 + 4 * elements.size());
    objects_[id] = {array_class_, std::move(elements)};
    return id;
}

Id WrittenHeap::add_bytes(std::string bytes) {
    const Id id = allocate(16 + bytes.size());
    objects_[id] = {.bytes = std::move(bytes)};
    return id;
}

Id WrittenHeap::add_thread(const std::string& name, const std::vector<Id>& locals) {
    return threads_.emplace_back(add(thread_class_, {add_string(name)}), locals).first;
}

class WrittenHeap::Writer {
public:
    Writer(const WrittenHeap& heap, const DumpStyle& style) : heap_{heap}, style_{style} {}

    std::string write() {
        file_ = std::string{style_.records_in_segment == 0 ? "JAVA PROFILE 1.0.1" : "JAVA PROFILE 1.0.2"} +
                '\0' + u4(style_.id_size) + number(1'700'000'000'000, 8);
        for (const auto& [type_id, type] : heap_.classes_) {
            add_outer(2, u4(type_id) + id(type_id) + u4(0) + symbol(type.name));
            records_.push_back(class_record(type_id, type));
        }
        for (const auto& [object_id, object] : heap_.objects_) {
            records_.push_back(object_record(object_id, object));
        }
        add_roots();
        if (style_.shuffle_seed != 0) {
            std::ranges::shuffle(records_, std::mt19937{style_.shuffle_seed});
        }
        std::string segment;
        for (size_t count = 1; count <= records_.size(); ++count) {
            segment += records_[count - 1];
            if (count == records_.size() ||
                (style_.records_in_segment != 0 && count % style_.records_in_segment == 0)) {
                add_outer(style_.records_in_segment == 0 ? 0x0c : 0x1c, std::exchange(segment, {}));
            }
        }
        if (style_.records_in_segment != 0) {
            add_outer(0x2c, "");
        }
        return std::move(file_);
    }

private:
    static std::string number(uint64_t value, size_t size) {
        std::string bytes(size, '\0');
        for (; size > 0; value >>= 8) {
            bytes[--size] = static_cast<char>(value);
        }
        return bytes;
    }
    static std::string u4(uint64_t value) { return number(value, 4); }
    std::string id(Id value) const { return number(value, style_.id_size); }

    void add_outer(uint8_t tag, const std::string& body) {
        file_ += number(tag, 1) + u4(0) + u4(body.size()) + body;
    }

    std::string symbol(const std::string& text) {
        const auto [entry, is_new] = symbols_.emplace(text, symbols_.size() + 1);
        if (is_new) {
            add_outer(1, id(entry->second) + text);
        }
        return id(entry->second);
    }

    std::string class_record(Id type_id, const Class& type) {
        std::string record = '\x20' + id(type_id) + u4(0) + id(type.super) + id(type.loader) + id(0) + id(0) +
                             id(0) + id(0) + u4(0) + number(0, 2);
        if (type.name.ends_with("/Unsafe")) {
            record += number(2, 2) + symbol("ARRAY_OBJECT_INDEX_SCALE") + '\x0a' + u4(4);
            return record + symbol("ARRAY_BYTE_BASE_OFFSET") + '\x0a' + u4(16) + number(0, 2);
        }
        record += number(type.statics.size(), 2);
        for (const auto& [name, value] : type.statics) {
            record += symbol(name) + '\2' + id(value);
        }
        record += number(type.fields.size(), 2);
        for (const std::string& name : type.fields) {
            record += symbol(name) + '\2';
        }
        return record;
    }

    std::string object_record(Id object_id, const Object& object) const {
        if (object.type == 0) {
            return '\x23' + id(object_id) + u4(0) + u4(object.bytes.size()) + '\x08' + object.bytes;
        }
        std::string values;
        for (const Id value : object.values) {
            values += id(value);
        }
        return object.type == heap_.array_class_
                   ? '\x22' + id(object_id) + u4(0) + u4(object.values.size()) + id(object.type) + values
                   : '\x21' + id(object_id) + u4(0) + id(object.type) + u4(values.size()) + values;
    }

    void add_roots() {
        for (const Id root : heap_.roots_) {
            records_.push_back('\1' + id(root) + id(0));
        }
        const std::string method = symbol("run") + symbol("()V");
        add_outer(4, id(1) + method + symbol("Work.java") + u4(heap_.work_class_) + u4(7));
        for (size_t serial = 1; serial <= heap_.threads_.size(); ++serial) {
            const auto& [thread, locals] = heap_.threads_[serial - 1];
            add_outer(5, u4(serial) + u4(serial) + u4(1) + id(1));
            records_.push_back('\x08' + id(thread) + u4(serial) + u4(serial));
            for (const Id local : locals) {
                records_.push_back('\3' + id(local) + u4(serial) + u4(0));
            }
        }
    }

    const WrittenHeap& heap_;
    const DumpStyle& style_;
    std::string file_;
    std::map<std::string, Id> symbols_;
    std::vector<std::string> records_;
};

std::string WrittenHeap::file(const DumpStyle& style) const {
    return Writer{*this, style}.write();
}

Id add_blobs(WrittenHeap& heap, size_t count) {
    std::vector<Id> blobs(count);
    std::ranges::generate(blobs, [&] { return heap.add_bytes(std::string(1008, 'x')); });
    return heap.add_array(blobs);
}

std::unique_ptr<heap::Dump> open_bytes(std::string_view bytes) {
    return std::make_unique<heap::Dump>(memory_file(bytes), "test.hprof");
}

}  // namespace perf_java::test
