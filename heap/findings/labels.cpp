#include "heap/findings/labels.h"

#include <fmt/core.h>

#include "heap/findings/contents.h"
#include "heap/findings/thread_pools.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

bool is_container(const HeapClass& type) {
    return type.shape == Shape::object_array ||
           (is_jdk_class(type.name) && (type.name.ends_with("Node") || type.name.ends_with("$Entry")));
}

std::string thread_text(std::string_view name) {
    return name.empty() ? "thread without a name" : fmt::format("thread {}", name);
}

}  // namespace

LabelTable::LabelTable() {
    intern({});
    intern({"...", Role::shared});
    intern({"...", Role::elided});
    intern({"other objects", Role::elided});
}

LabelId LabelTable::intern(Label label) {
    const std::lock_guard lock{mutex_};
    const auto [id, is_new] =
        index_.intern(fmt::format("{}\n{}\n{}", label.text, static_cast<int>(label.role), label.holder));
    if (is_new) {
        labels_.push_back(std::move(label));
    }
    return id;
}

std::string strength_name(Strength strength) {
    constexpr std::array names{"strong", "soft", "weak", "pending finalization", "unreachable"};
    return names[static_cast<size_t>(strength)];
}

std::string group_name(Strength strength) {
    return fmt::format("[{}{}]", strength_name(strength), strength <= Strength::weak ? "ly reachable" : "");
}

std::string frame_name(const FrameRecord& record, FrameStyle style) {
    if (record.method.empty()) {
        return "[unknown]";
    }
    const std::string method =
        class_name_of(record.class_name, ClassSpelling::steady) + '.' + shown_name(record.method);
    constexpr int32_t native_line = -3;
    const std::string file = record.line == native_line ? "Native Method" : shown_name(record.file);
    return style == FrameStyle::method ? method
           : record.line > 0           ? fmt::format("{}({}:{})", method, file, record.line)
                             : fmt::format("{}({})", method, file.empty() ? "Unknown Source" : file);
}

Labels::Labels(const Graph& graph, LabelTable& table)
    : graph_{graph},
      table_{table},
      element_{table.intern({"[]"})},
      own_class_{table.intern({"<class>"})},
      loaded_class_{table.intern({"<loaded>"})},
      classes_(graph.classes().size()) {
    const ClassIndex thread_class = graph.classes().by_name("java.lang.Thread");
    std::vector<ObjectIndex> names;
    for (const Graph::Thread& thread : graph.threads()) {
        // A subclass may have a field `name` of its own, which is no thread's name and so is not shown.
        const uint32_t slot = graph.slot_of(graph.class_of(thread.object), "name", thread_class);
        names.push_back(slot == no_slot ? no_object : graph.slots(thread.object)[slot]);
        classes_[graph.class_of(thread.object)].may_be_special = true;
    }
    classes_[graph.classes().of_classes()].may_be_special = true;
    thread_names_ = read_contents(graph, names);
    for (const std::string& pool : pool_names(thread_names_)) {
        const std::string text = thread_text(pool);
        thread_labels_.push_back(table.intern({text, Role::thread, "the " + text}));
    }
}

std::string Labels::steady_name(ClassIndex type) const {
    const HeapClass& named = graph_.classes()[type];
    return named.symbol.empty() ? named.name : class_name_of(named.symbol, ClassSpelling::steady);
}

const Labels::ClassLabels& Labels::describe(ClassIndex type) {
    const ClassTable& classes = graph_.classes();
    ClassLabels& labels = classes_[type];
    labels.name =
        table_.intern({steady_name(type), is_container(classes[type]) ? Role::container : Role::plain});
    for (const Field& field : classes[type].fields) {
        // The slots of a class's own object are not the fields of java.lang.Class.
        if (field.type == ValueType::object && type != classes.of_classes()) {
            const std::string name = shown_name(field.name);
            labels.fields.push_back(table_.intern(
                is_jdk_class(classes[field.declared_by].name)
                    ? Label{name}
                    : Label{name, Role::own_field, steady_name(field.declared_by) + '.' + name}));
        }
    }
    return labels;
}

LabelId Labels::of_special(ObjectIndex object) {
    if (const ClassIndex type = graph_.as_class(object); type != no_class) {
        const std::string text = "class " + steady_name(type);
        return table_.intern({text, Role::class_object, "the " + text});
    }
    const Graph::Thread* thread = graph_.as_thread(object);
    return thread != nullptr ? thread_labels_[thread - graph_.threads().data()]
                             : of_class(graph_.class_of(object)).name;
}

LabelId Labels::of_other_slot(ObjectIndex object, uint32_t slot) {
    const Graph::Kind& kind = graph_.kind_of(object);
    if (slot == graph_.slots(object).size()) {
        return own_class_;
    }
    if (kind.shape == Shape::object_array) {
        return element_;
    }
    if (const ClassIndex type = graph_.as_class(object); type != no_class) {
        return slots_of_class(type)[slot];
    }
    if (slot < kind.fields) {
        return LabelTable::shared;
    }
    const Graph::Thread* thread = graph_.as_thread(object);
    return thread != nullptr ? of_local(*thread, thread->depths[slot - kind.fields]) : loaded_class_;
}

const std::vector<LabelId>& Labels::slots_of_class(ClassIndex type) {
    std::vector<LabelId>& labels = class_slots_[type];
    if (labels.empty()) {
        for (const char* text : {"<superclass>", "<loader>", "<signers>", "<protection domain>"}) {
            labels.push_back(table_.intern({text}));
        }
        const std::string owner = steady_name(type);
        for (const FieldRecord& field : graph_.classes()[type].record->statics) {
            if (field.type == ValueType::object) {
                const std::string name = shown_name(graph_.dump().census().symbol(field.name));
                labels.push_back(table_.intern(name.empty() || name.starts_with('<')
                                                   ? Label{name.empty() ? "<constant>" : name}
                                                   : Label{fmt::format("static {}.{}", owner, name),
                                                           Role::variable, owner + '.' + name}));
            }
        }
    }
    return labels;
}

LabelId Labels::of_local(const Graph::Thread& thread, uint32_t depth) {
    const FrameIndex frame = depth < thread.frames.size() ? thread.frames[depth] : unknown_frame;
    LabelId& label = locals_by_frame_[frame];
    if (label == LabelTable::none) {
        const std::string method =
            frame == unknown_frame ? "native code" : frame_name(graph_.frame(frame), FrameStyle::method);
        label = table_.intern({"local of " + method, Role::variable, "a local variable of " + method});
    }
    return label;
}

LabelId Labels::of_root(RootKind kind) {
    switch (kind) {
        case RootKind::boot_class:
        case RootKind::thread:
            return LabelTable::none;
        case RootKind::jni_global:
            return table_.intern({"JNI global", Role::variable, "a JNI global reference"});
        case RootKind::monitor:
            return table_.intern({"locked monitor", Role::variable, "a locked monitor"});
        case RootKind::unknown:
            return table_.intern({"held by the JVM", Role::variable, "the JVM itself"});
        default:
            return table_.intern({"local of an unknown thread", Role::variable, "a local variable"});
    }
}

std::string Labels::own_name(ObjectIndex object) const {
    if (const ClassIndex type = graph_.as_class(object); type != no_class) {
        return "class " + graph_.classes()[type].name;
    }
    const Graph::Thread* thread = graph_.as_thread(object);
    return thread != nullptr ? thread_text(thread_name(*thread))
                             : graph_.classes()[graph_.class_of(object)].name;
}

std::string Labels::id_text(ObjectIndex object) const {
    return fmt::format("{:#x}", graph_.ids().id_of(object));
}

}  // namespace perf_java::heap
