// A size comes from the class's fields, the hidden ones included. Since our list of those ages, and flags
// such as -XX:-EnableContended change them, it is checked against the least distance from an instance to the
// next object.
//
// A smaller distance is proof, because objects do not overlap. A larger one may be a gap: ZGC and Shenandoah
// dump in the order of references, and JDK 28 leaves dead space out. So it counts only for a class of the JDK
// that may hide fields, in a heap that is otherwise packed, and if several instances agree.
#include "heap/dump/instance_sizes.h"

#include "heap/dump/hidden_fields.h"

namespace perf_java::heap {
namespace {

struct Distance {
    uint64_t bytes = 0;
    /// Several instances have it, and they are most.
    bool is_agreed = false;
};

std::optional<Distance> least_distance(const HeapClass& type, const Tally& tally) {
    const auto found = tally.instances.find(type.id);
    if (!tally.has_addresses() || found == tally.instances.end() || found->second.at_least_distance == 0) {
        return std::nullopt;
    }
    const InstanceTally& instances = found->second;
    // The objects of classes lie among the others in the heap, but not in the file.
    const auto next = std::ranges::upper_bound(tally.classes, instances.witness, {}, &ClassRecord::id);
    if (next != tally.classes.end() && next->id - instances.witness < instances.least_distance) {
        return Distance{next->id - instances.witness};
    }
    return Distance{instances.least_distance,
                    instances.at_least_distance >= 4 && instances.at_least_distance > instances.count / 2};
}

/// The classes that have a record, each after its superclass.
std::vector<ClassIndex> superclasses_first(const ClassTable& classes) {
    std::vector<ClassIndex> order;
    std::vector<bool> is_listed(classes.size());
    for (ClassIndex index = 0; index < classes.size(); ++index) {
        const auto listed = std::ssize(order);
        for (ClassIndex type = index; type != no_class && !is_listed[type] && classes[type].record != nullptr;
             type = classes[type].super) {
            is_listed[type] = true;
            order.push_back(type);
        }
        std::reverse(order.begin() + listed, order.end());
    }
    return order;
}

enum class Gaps : uint8_t { are_possible, are_unlikely };

class Sizer {
public:
    Sizer(const Census& census, const ClassTable& classes, const Layout& layout, Gaps gaps)
        : census_{census}, classes_{classes}, layout_{layout}, gaps_{gaps} {}

    InstanceSizes run() && {
        for (const ClassIndex index : superclasses_first(classes_)) {
            size_by_fields(index);
        }
        for (ClassIndex index = 0; index < classes_.size(); ++index) {
            const auto found = census_.tally.instances.find(classes_[index].id);
            if (found != census_.tally.instances.end() && found->second.most_values_size > 0 &&
                classes_[index].fields.empty()) {
                size_by_values(index, found->second);
            }
        }
        return std::move(result_);
    }

private:
    /// More than a class of the JDK has ever hidden, which is three paddings.
    static constexpr uint64_t most_hidden_bytes = 512;

    void size_by_fields(ClassIndex index) {
        const HeapClass& type = classes_[index];
        Extent& extent = extents_[index];
        extent = extended(type.super == no_class ? Extent{layout_.header_size} : extents_[type.super],
                          own_fields(type, census_, layout_), layout_);
        uint64_t size = layout_.aligned(extent.size);
        if (const std::optional<Distance> distance = least_distance(type, census_.tally)) {
            ++result_.measured;
            result_.confirmed += distance->bytes == size ? 1 : 0;
            if (distance->bytes < size && distance->bytes >= least_size(type)) {
                size = distance->bytes;
            } else if (distance->bytes > size && distance->bytes <= size + most_hidden_bytes &&
                       distance->is_agreed && gaps_ == Gaps::are_unlikely && may_hide_fields(type)) {
                // Its subclasses grow with it.
                extent.size += distance->bytes - size;
                extent.padded_from += extent.padded_from == 0 ? 0 : distance->bytes - size;
                size = distance->bytes;
            }
        }
        result_.sizes[index] = size;
    }

    uint64_t least_size(const HeapClass& type) const {
        uint64_t size = layout_.header_size;
        for (const Field& field : type.fields) {
            size += layout_.size_of(field.type);
        }
        return size;
    }

    /// For instances whose fields are unknown. Their values are too large by as much as ids exceed
    /// references.
    void size_by_values(ClassIndex index, const InstanceTally& instances) {
        const uint64_t size = layout_.aligned(layout_.header_size + instances.most_values_size);
        const std::optional<Distance> distance = least_distance(classes_[index], census_.tally);
        const bool is_closer = distance && distance->bytes < size &&
                               distance->bytes >= layout_.header_size + instances.most_values_size / 2;
        result_.sizes[index] = is_closer ? distance->bytes : size;
    }

    const Census& census_;
    const ClassTable& classes_;
    const Layout& layout_;
    const Gaps gaps_;
    std::vector<Extent> extents_ = std::vector<Extent>(classes_.size());
    InstanceSizes result_{std::vector<uint32_t>(classes_.size(), layout_.aligned(layout_.header_size))};
};

}  // namespace

InstanceSizes instance_sizes(const Census& census, const ClassTable& classes, const Layout& layout) {
    InstanceSizes sizes = Sizer{census, classes, layout, Gaps::are_possible}.run();
    const bool is_packed = sizes.confirmed * 10 >= sizes.measured * 9;
    if (is_packed && sizes.confirmed < sizes.measured) {
        sizes.sizes = Sizer{census, classes, layout, Gaps::are_unlikely}.run().sizes;
    }
    return sizes;
}

}  // namespace perf_java::heap
