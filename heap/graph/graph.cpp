#include "heap/graph/graph.h"

#include <atomic>
#include <map>

namespace perf_java::heap {
namespace {

/// A thread takes this many slots at a time. What it leaves unused of them is under a sixteenth.
constexpr uint64_t slot_batch = 1 << 16;

bool is_reference_field(const Field& field) {
    return field.type == ValueType::object;
}

Strength strength_of_references(const ClassTable& classes, ClassIndex type) {
    return classes.extends(type, "java.lang.ref.SoftReference")   ? Strength::soft
           : classes.extends(type, "java.lang.ref.WeakReference") ? Strength::weak
                                                                  : Strength::finalizing;
}

}  // namespace

/// Enters the objects that it visits. Several do so at once.
class Graph::Filler {
public:
    Filler(Graph& graph, const std::vector<std::vector<uint32_t>>& offsets)
        : graph_{&graph}, offsets_{&offsets}, id_size_{graph.dump_.id_size()} {}

    void instance(const InstanceRecord& record) {
        const ClassIndex type = checked(graph_->classes().by_id(record.class_id), Shape::instance);
        const std::vector<uint32_t>& offsets = (*offsets_)[type];
        if (!offsets.empty() && offsets.back() + id_size_ > record.values.size()) {
            throw graph_->dump_.changed();
        }
        uint64_t slot = take_slots(offsets.size());
        entry_of(record.id) = {type, false, slot};
        for (const uint32_t offset : offsets) {
            set(slot++, &record.values[offset]);
        }
    }

    void array(ArrayRecord& record) {
        if (record.type != ValueType::object) {
            entry_of(record.id) = {checked(graph_->classes().of(record), Shape::primitive_array), false,
                                   record.length};
            return;
        }
        uint64_t slot = take_slots(uint64_t{record.length} + 1);
        graph_->slots_[slot++] = record.length;
        entry_of(record.id) = {checked(graph_->classes().of(record), Shape::object_array), true, slot};
        for (auto part = record.next_part(); !part.empty(); part = record.next_part()) {
            for (size_t offset = 0; offset < part.size(); offset += id_size_) {
                set(slot++, &part[offset]);
            }
        }
    }

    uint64_t edges = 0;

private:
    ClassIndex checked(ClassIndex type, Shape shape) const {
        return type != no_class && graph_->kinds_[type].shape == shape ? type : throw graph_->dump_.changed();
    }

    Entry& entry_of(Id id) {
        const ObjectIndex object = graph_->ids_.find(id);
        return object != no_object ? graph_->entries_[object] : throw graph_->dump_.changed();
    }

    void set(uint64_t slot, const uint8_t* id_bytes) {
        if (const Id id = read_unsigned(id_bytes, id_size_); id != 0) {
            graph_->slots_[slot] = graph_->ids_.find(id);
            ++edges;
        }
    }

    uint64_t take_slots(uint64_t count) {
        if (count > end_ - next_) {
            if (count > slot_batch / 16) {
                return take_shared(count);
            }
            next_ = take_shared(slot_batch);
            end_ = next_ + slot_batch;
        }
        return std::exchange(next_, next_ + count);
    }

    uint64_t take_shared(uint64_t count) {
        const uint64_t first = std::atomic_ref{graph_->used_slots_}.fetch_add(count);
        return first + count <= graph_->slot_room_ ? first : throw graph_->dump_.changed();
    }

    Graph* graph_;
    const std::vector<std::vector<uint32_t>>* offsets_;
    uint32_t id_size_;
    uint64_t next_ = 0;
    uint64_t end_ = 0;
};

uint64_t Graph::count_slots(const Dump& dump) {
    const Tally& tally = dump.census().tally;
    uint64_t count = tally.roots;
    for (ClassIndex index = 0; index < dump.classes().size(); ++index) {
        const HeapClass& type = dump.classes()[index];
        count += type.objects * std::ranges::count_if(type.fields, is_reference_field);
        count += type.record == nullptr ? 0 : first_static_slot + type.record->statics.size() + 3;
    }
    for (const auto& [id, arrays] : tally.object_arrays) {
        count += arrays.count + arrays.elements;
    }
    return count;
}

Graph::Graph(const Dump& dump)
    : dump_{dump}, stacks_{read_stacks(dump)}, ids_{dump}, entries_{dump.objects() + 1} {
    describe_classes();
    std::vector<std::vector<uint32_t>> offsets(classes().size());
    for (ClassIndex type = 0; type < classes().size(); ++type) {
        for (const Field& field : classes()[type].fields) {
            if (is_reference_field(field)) {
                offsets[type].push_back(field.offset);
            }
        }
    }
    // Threads and loaders move to the end when they get more slots. In a heap of virtual threads that is
    // nearly every object, and room that is never touched costs nothing.
    const Tally& tally = dump.census().tally;
    const uint64_t slots = count_slots(dump);
    const uint64_t most_fields = std::ranges::max(kinds_, {}, &Kind::fields).fields;
    slot_room_ = slots + slots / 15 + (dump.readers() + 1) * slot_batch +
                 std::min(2 * slots, (tally.threads + tally.classes.size()) * (most_fields + 1));
    slots_ = BigArray<ObjectIndex>{slot_room_};
    for (const Filler& filler : dump.visit("Reading references", Filler{*this, offsets})) {
        edges_ += filler.edges;
    }
    add_class_objects();
    add_roots();
    stacks_.roots = std::vector<RootRecord>{};
}

void Graph::describe_classes() {
    const ClassIndex reference = classes().by_name("java.lang.ref.Reference");
    for (ClassIndex index = 0; index < classes().size(); ++index) {
        const HeapClass& type = classes()[index];
        Kind& kind = kinds_.emplace_back(Kind{.instance_size = type.instance_size, .shape = type.shape});
        kind.element_size = type.shape == Shape::instance ? 0 : dump_.layout().size_of(type.element);
        for (const Field& field : type.fields) {
            if (is_reference_field(field) && field.declared_by == reference && field.name == "referent") {
                kind.referent_slot = kind.fields;
                kind.referent_strength = strength_of_references(classes(), index);
            }
            kind.fields += is_reference_field(field) ? 1 : 0;
        }
    }
}

void Graph::add_class_objects() {
    std::map<ObjectIndex, std::vector<ObjectIndex>> classes_by_loader;
    for (const ClassRecord& record : dump_.census().tally.classes) {
        const ObjectIndex object = ids_.find(record.id);
        std::vector<ObjectIndex> held{ids_.find(record.super), ids_.find(record.loader),
                                      ids_.find(record.signers), ids_.find(record.domain)};
        for (const FieldRecord& field : record.statics) {
            if (field.type == ValueType::object) {
                held.push_back(ids_.find(field.value));
            }
        }
        // The slot before the first has never been set, so this has no slots yet.
        entries_[object] = {classes().of_classes(), true, ++used_slots_};
        extend(object, held);
        class_objects_[object] = classes().by_id(record.id);
    }
    for (const ClassRecord& record : dump_.census().tally.classes) {
        const ClassIndex type = classes().by_id(record.id);
        // A loader that lay after the cut may have been either kind, and a root loses nothing.
        if (const ObjectIndex loader = loader_of(type); is_built_in(loader)) {
            roots_.push_back({ids_.find(record.id), RootKind::boot_class});
        } else {
            kinds_[type].class_object = ids_.find(record.id);
            edges_ += classes()[type].objects;
            classes_by_loader[loader].push_back(kinds_[type].class_object);
        }
    }
    for (const auto& [loader, defined] : classes_by_loader) {
        extend(loader, defined);
    }
    for (const auto& [id, size] : dump_.own_sizes()) {
        own_sizes_[ids_.find(id)] = size;
        kinds_[class_of(ids_.find(id))].has_own_sizes = true;
    }
}

void Graph::add_roots() {
    ById<uint32_t> places_by_serial;
    for (const RootRecord& root : stacks_.roots) {
        const ObjectIndex object = root.kind == RootKind::thread ? ids_.find(root.id) : no_object;
        if (object != no_object && kind_of(object).shape == Shape::instance && !entries_[object].is_counted &&
            thread_places_.emplace(object, threads_.size()).second) {
            const auto trace = stacks_.traces.find(root.place);
            places_by_serial[root.thread] = threads_.size();
            threads_.push_back(
                {object, trace == stacks_.traces.end() ? std::span<const FrameIndex>{} : trace->second});
            roots_.push_back({object, root.kind});
        }
    }
    std::vector<std::vector<ObjectIndex>> locals(threads_.size());
    for (const RootRecord& root : stacks_.roots) {
        const ObjectIndex object = ids_.find(root.id);
        if (object == no_object || (root.kind == RootKind::thread && thread_places_.contains(object))) {
            continue;
        }
        if (const auto owner = places_by_serial.find(root.thread); owner != places_by_serial.end()) {
            locals[owner->second].push_back(object);
            threads_[owner->second].depths.push_back(root.place);
        } else {
            roots_.push_back({object, root.kind});
        }
    }
    for (size_t place = 0; place < threads_.size(); ++place) {
        extend(threads_[place].object, locals[place]);
    }
}

void Graph::extend(ObjectIndex object, const std::vector<ObjectIndex>& more) {
    const std::span<const ObjectIndex> own = slots(object);
    const uint64_t count = own.size() + more.size();
    if (used_slots_ + count + 1 > slot_room_) {
        throw dump_.changed();
    }
    slots_[used_slots_++] = count;
    entries_[object] = {class_of(object), true, used_slots_};
    std::ranges::copy(more, std::ranges::copy(own, &slots_[used_slots_]).out);
    used_slots_ += count;
    edges_ += more.size();
}

uint64_t Graph::own_size(ObjectIndex object) const {
    const auto found = own_sizes_.find(object);
    return found == own_sizes_.end() ? kind_of(object).instance_size : found->second;
}

uint32_t Graph::slot_of(ClassIndex type, std::string_view field, ClassIndex declared_by) const {
    uint32_t slot = 0;
    for (const Field& candidate : classes()[type].fields) {
        if (is_reference_field(candidate) && candidate.name == field &&
            (declared_by == no_class || candidate.declared_by == declared_by)) {
            return slot;
        }
        slot += is_reference_field(candidate) ? 1 : 0;
    }
    return no_slot;
}

ObjectIndex Graph::follow(ObjectIndex object, std::string_view field) const {
    const uint32_t slot =
        object == no_object || as_class(object) != no_class ? no_slot : slot_of(class_of(object), field);
    return slot == no_slot ? no_object : slots(object)[slot];
}

ClassIndex Graph::as_class(ObjectIndex object) const {
    const auto found =
        class_of(object) == classes().of_classes() ? class_objects_.find(object) : class_objects_.end();
    return found == class_objects_.end() ? no_class : found->second;
}

const Graph::Thread* Graph::as_thread(ObjectIndex object) const {
    const auto found = entries_[object].is_counted ? thread_places_.find(object) : thread_places_.end();
    return found == thread_places_.end() ? nullptr : &threads_[found->second];
}

ObjectIndex Graph::loader_of(ClassIndex type) const {
    const ClassRecord* record = classes()[type].record;
    const ObjectIndex loader = record == nullptr ? no_object : ids_.find(record->loader);
    return loader != no_object && kind_of(loader).shape == Shape::instance && as_class(loader) == no_class
               ? loader
               : no_object;
}

bool Graph::is_built_in(ObjectIndex loader) const {
    if (loader == no_object) {
        return true;
    }
    const std::string& name = classes()[class_of(loader)].name;
    return name.starts_with("jdk.internal.loader.ClassLoaders$") || name.starts_with("sun.misc.Launcher$");
}

}  // namespace perf_java::heap
