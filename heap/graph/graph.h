#pragma once

#include "heap/dump/stacks.h"
#include "heap/graph/big_array.h"
#include "heap/graph/id_index.h"

namespace perf_java::heap {

/// How an object is held, from the strongest. `finalizing` is through a final or a phantom reference.
enum class Strength : uint8_t { strong, soft, weak, finalizing, unreachable };
constexpr size_t strength_count = 5;

constexpr uint32_t no_slot = UINT32_MAX;

/// The objects of a dump and their references, in 8 bytes an object and 4 a reference.
///
/// Every field or element that can refer to an object has a slot, null or not, so a slot's place tells its
/// name. The slots of
/// - an instance are its reference fields, in the order of `HeapClass::fields`;
/// - a thread go on with its locals, and those of a class loader with its classes;
/// - a class are `ClassSlot`, and then its static references.
class Graph {
public:
    enum ClassSlot : uint32_t { super_slot, loader_slot, signers_slot, domain_slot, first_static_slot };

    struct Root {
        ObjectIndex object = no_object;
        /// `boot_class` stands for every class whose loader lives as long as the JVM.
        RootKind kind = RootKind::unknown;
    };

    struct Thread {
        ObjectIndex object = no_object;
        /// The innermost first.
        std::span<const FrameIndex> frames;
        /// For each slot after its fields, the depth of the frame that has this local, or RootRecord::none.
        std::vector<uint32_t> depths;
    };

    /// What a walk needs to know of each class, in a few bytes.
    struct Kind {
        uint32_t instance_size = 0;
        uint32_t fields = 0;
        /// Its instances keep this alive. `no_object` if the class is a root anyway.
        ObjectIndex class_object = no_object;
        /// In a java.lang.ref.Reference, the one slot that is not strong.
        uint32_t referent_slot = no_slot;
        Strength referent_strength = Strength::strong;
        /// 0 for an instance.
        uint8_t element_size = 0;
        Shape shape = Shape::instance;
        bool has_own_sizes = false;
    };

    /// Reads the dump twice more. It must outlive this.
    explicit Graph(const Dump& dump);
    /// How many slots the graph of a dump will have.
    static uint64_t count_slots(const Dump& dump);

    const Dump& dump() const { return dump_; }
    const ClassTable& classes() const { return dump_.classes(); }
    const IdIndex& ids() const { return ids_; }
    /// The objects are 1 to this.
    ObjectIndex size() const { return dump_.objects(); }
    /// The slots that are not null, and the objects that keep their class alive.
    uint64_t edges() const { return edges_; }
    /// Classes first, then threads.
    const std::vector<Root>& roots() const { return roots_; }
    const std::vector<Thread>& threads() const { return threads_; }
    const FrameRecord& frame(FrameIndex index) const { return stacks_.frames[index]; }

    ClassIndex class_of(ObjectIndex object) const { return entries_[object].type; }
    const Kind& kind_of(ObjectIndex object) const { return kinds_[class_of(object)]; }
    [[gnu::always_inline]] std::span<const ObjectIndex> slots(ObjectIndex object) const {
        const Entry entry = entries_[object];
        const Kind& kind = kinds_[entry.type];
        if (kind.shape == Shape::primitive_array) {
            return {};
        }
        return {&slots_[entry.place], entry.is_counted ? slots_[entry.place - 1] : kind.fields};
    }
    uint32_t array_length(ObjectIndex array) const {
        return kind_of(array).shape == Shape::primitive_array ? entries_[array].place : slots(array).size();
    }
    uint64_t shallow_size(ObjectIndex object) const {
        const Kind& kind = kind_of(object);
        return kind.element_size != 0 ? dump_.layout().array_size(kind.element_size, array_length(object))
               : kind.has_own_sizes   ? own_size(object)
                                      : kind.instance_size;
    }
    void prefetch(ObjectIndex object) const { fetch_early(&entries_[object]); }

    /// The slot of a reference field in the instances of a class, or `no_slot`. `declared_by` looks past
    /// a subclass's field of the same name.
    uint32_t slot_of(ClassIndex type, std::string_view field, ClassIndex declared_by = no_class) const;
    /// What an object's field refers to. `no_object` has no fields. Slow: look the slot up once for many.
    ObjectIndex follow(ObjectIndex object, std::string_view field) const;
    /// The class that an object is, or `no_class`.
    ClassIndex as_class(ObjectIndex object) const;
    /// Null unless the object is a live thread.
    const Thread* as_thread(ObjectIndex object) const;
    /// `no_object` for the boot loader.
    ObjectIndex loader_of(ClassIndex type) const;
    /// Whether it is the boot, the platform or the application's loader, which are never collected.
    bool is_built_in(ObjectIndex loader) const;

private:
    class Filler;

    struct Entry {
        uint64_t type : 23;
        /// The number of its slots is in the slot before them.
        uint64_t is_counted : 1;
        /// Its first slot, or the length of a primitive array.
        uint64_t place : 40;
    };

    void describe_classes();
    void add_class_objects();
    void add_roots();
    /// Gives the object these slots after those that it has.
    void extend(ObjectIndex object, const std::vector<ObjectIndex>& more);
    uint64_t own_size(ObjectIndex object) const;

    const Dump& dump_;
    Stacks stacks_;
    IdIndex ids_;
    std::vector<Kind> kinds_;
    BigArray<Entry> entries_;
    BigArray<ObjectIndex> slots_;
    uint64_t slot_room_ = 0;
    uint64_t used_slots_ = 0;
    uint64_t edges_ = 0;
    std::vector<Root> roots_;
    std::vector<Thread> threads_;
    /// By ObjectIndex.
    ById<uint64_t> own_sizes_;
    ById<ClassIndex> class_objects_;
    ById<uint32_t> thread_places_;
};

}  // namespace perf_java::heap
