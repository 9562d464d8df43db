#pragma once

#include <deque>
#include <mutex>

#include "heap/graph/graph.h"

/// The words for objects and references. They have no address in them, so they are the same in every dump.
namespace perf_java::heap {

using LabelId = uint32_t;

enum class Role : uint8_t {
    plain,
    /// A field that a class outside the JDK declares.
    own_field,
    /// A static field or a local variable, which is where a programmer starts to look.
    variable,
    /// No one reference: several paths lead from the holder to the object.
    shared,
    /// A reference that is not strong.
    referent,
    /// Steps are left out.
    elided,
    /// An array of references, or a node of one of the JDK's collections.
    container,
    class_object,
    thread,
    /// The entry that holds one ThreadLocal's value for a thread.
    thread_local_entry,
    /// All the objects of one strength.
    group,
};

struct Label {
    /// As in Step.
    std::string text;
    Role role = Role::plain;
    /// Its name in a sentence on what holds memory, such as "Cache.map". Empty if it says too little.
    std::string holder;
};

/// Dumps that are compared share one, and so may threads.
class LabelTable {
public:
    static constexpr LabelId none = 0;
    static constexpr LabelId shared = 1;
    static constexpr LabelId elided = 2;
    static constexpr LabelId others = 3;

    LabelTable();

    LabelId intern(Label label);
    const Label& operator[](LabelId id) const {
        const std::lock_guard lock{mutex_};
        return labels_[id];
    }

private:
    mutable std::mutex mutex_;
    TextIndex index_;
    std::deque<Label> labels_;
};

/// "strong", "soft" and so on; and "[softly reachable]" for the group of such objects.
std::string strength_name(Strength strength);
std::string group_name(Strength strength);

/// "Shop.main" or, with its line, "Shop.main(Shop.java:12)".
enum class FrameStyle : uint8_t { method, with_line };
std::string frame_name(const FrameRecord& record, FrameStyle style);

/// The labels of one graph, which must outlive this.
class Labels {
public:
    /// Reads the names of the threads from the dump.
    Labels(const Graph& graph, LabelTable& table);

    LabelTable& table() const { return table_; }

    /// The threads of a pool have one label.
    LabelId of_object(ObjectIndex object) {
        const ClassLabels& labels = of_class(graph_.class_of(object));
        return labels.may_be_special ? of_special(object) : labels.name;
    }
    /// Of those that are neither a class nor a live thread.
    LabelId of_instances(ClassIndex type) { return of_class(type).name; }
    /// The slot after the last stands for the reference to the object's class.
    LabelId of_slot(ObjectIndex object, uint32_t slot) {
        const ClassLabels& labels = of_class(graph_.class_of(object));
        return slot < labels.fields.size() ? labels.fields[slot] : of_other_slot(object, slot);
    }
    LabelId of_root(RootKind kind);

    /// Of one object alone: a thread has its own name, and a hidden class its address.
    std::string own_name(ObjectIndex object) const;
    const std::string& thread_name(const Graph::Thread& thread) const {
        return thread_names_[&thread - graph_.threads().data()];
    }
    std::string id_text(ObjectIndex object) const;

private:
    struct ClassLabels {
        LabelId name = LabelTable::none;
        std::vector<LabelId> fields;
        /// An instance may be a class or a live thread.
        bool may_be_special = false;
    };

    const ClassLabels& of_class(ClassIndex type) {
        return classes_[type].name != LabelTable::none ? classes_[type] : describe(type);
    }
    const ClassLabels& describe(ClassIndex type);
    std::string steady_name(ClassIndex type) const;
    LabelId of_special(ObjectIndex object);
    LabelId of_other_slot(ObjectIndex object, uint32_t slot);
    const std::vector<LabelId>& slots_of_class(ClassIndex type);
    LabelId of_local(const Graph::Thread& thread, uint32_t depth);

    const Graph& graph_;
    LabelTable& table_;
    LabelId element_;
    LabelId own_class_;
    LabelId loaded_class_;
    std::vector<ClassLabels> classes_;
    std::vector<std::string> thread_names_;
    std::vector<LabelId> thread_labels_;
    ById<std::vector<LabelId>> class_slots_;
    ById<LabelId> locals_by_frame_;
};

}  // namespace perf_java::heap
