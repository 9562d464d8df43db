#pragma once

#include "heap/dump/layout.h"

namespace perf_java::heap {

/// Fields as HotSpot sorts them before it places them.
struct FieldCounts {
    /// Of the primitives of 8, 4, 2 and 1 bytes.
    std::array<uint32_t, 4> primitives{};
    uint32_t references = 0;

    void add(ValueType type);
    uint64_t bytes(const Layout& layout) const;
};

/// The instance fields that one class adds to those of its superclass.
struct OwnFields {
    FieldCounts plain;
    /// Those with @Contended. No class of the JDK has two groups of them, or a superclass with one.
    FieldCounts contended;
    /// The class itself has @Contended.
    bool is_contended = false;
    /// Before JDK 15, HotSpot has fixed offsets for the references of a few classes, and puts them first.
    bool has_fixed_offsets = false;
};

/// The room that the fields of a class and of its superclasses take.
struct Extent {
    /// The header included. An instance's size is this, aligned.
    uint64_t size = 0;
    /// From JDK 15 on: where the last field ends if it or a superclass has padding, and else 0.
    uint64_t padded_from = 0;
    bool ends_with_reference = false;
};

/// The extent of a class whose superclass has `super`. That of java.lang.Object is the header.
Extent extended(const Extent& super, const OwnFields& fields, const Layout& layout);

/// What static fields add to the object of their class.
uint64_t size_of_statics(const FieldCounts& statics, const Layout& layout);

}  // namespace perf_java::heap
