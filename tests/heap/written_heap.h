#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "heap/findings/analysis.h"

namespace perf_java::test {

using heap::Id;

/// How a WrittenHeap is put into a file.
struct DumpStyle {
    uint32_t id_size = 8;
    /// 0 gives the one record of version 1.0.1.
    size_t records_in_segment = 100;
    /// Shuffles the classes, objects and roots, unless it is 0.
    uint32_t shuffle_seed = 0;
};

/// A heap made by hand, with headers of 12 bytes and references of 4. All fields are references.
class WrittenHeap {
public:
    WrittenHeap();

    /// The name is as in a class file.
    Id add_class(const std::string& name, const std::vector<std::string>& fields = {}, Id super = 0,
                 Id loader = 0);
    Id add(Id type, std::vector<Id> values = {});
    Id add_array(std::vector<Id> elements);
    Id add_bytes(std::string bytes);
    Id add_string(const std::string& text) { return add(string_class_, {add_bytes(text)}); }
    /// `kind` is "Soft", "Weak" or "Final".
    Id add_reference(const std::string& kind, Id referent) {
        return add(reference_classes_.at(kind), {referent});
    }
    void set(Id object, size_t slot, Id value) { objects_.at(object).values.at(slot) = value; }
    void set_static(Id type, const std::string& name, Id value) {
        classes_.at(type).statics.emplace_back(name, value);
    }
    void add_root(Id object) { roots_.push_back(object); }
    /// With one frame, `Work.run`, that has these locals.
    Id add_thread(const std::string& name, const std::vector<Id>& locals);
    /// Leaves addresses unused.
    void skip(uint64_t bytes) { next_id_ += bytes; }

    std::string file(const DumpStyle& style = {}) const;

private:
    class Writer;

    struct Class {
        std::string name;
        std::vector<std::string> fields;
        Id super = 0;
        Id loader = 0;
        std::vector<std::pair<std::string, Id>> statics;
    };
    struct Object {
        Id type = 0;
        std::vector<Id> values;
        std::string bytes;
    };

    Id allocate(uint64_t size) { return std::exchange(next_id_, next_id_ + (size + 7) / 8 * 8); }

    Id next_id_ = 0x10008;
    std::map<Id, Class> classes_;
    std::map<Id, Object> objects_;
    std::vector<Id> roots_;
    std::vector<std::pair<Id, std::vector<Id>>> threads_;
    Id object_class_ = 0;
    Id array_class_ = 0;
    Id string_class_ = 0;
    Id thread_class_ = 0;
    Id work_class_ = 0;
    std::map<std::string, Id> reference_classes_;
};

/// An array of so many arrays of a KiB.
Id add_blobs(WrittenHeap& heap, size_t count);

std::unique_ptr<heap::Dump> open_bytes(std::string_view bytes);

/// A dump with its analysis.
struct Analysed {
    explicit Analysed(std::string_view bytes) : dump{open_bytes(bytes)} {}

    heap::ObjectIndex object(Id id) const { return analysis.tree().graph().ids().find(id); }
    uint64_t retained(Id id) const { return analysis.tree().retained_by(object(id)); }
    heap::HeapReport report(const std::string& class_name = "") {
        return analysis.report({100, 1000, {}, class_name});
    }

    std::unique_ptr<heap::Dump> dump;
    heap::LabelTable labels;
    heap::Analysis analysis{*dump, labels, {}};
};

}  // namespace perf_java::test
