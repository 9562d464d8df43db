#pragma once

#include "heap/dump/class_table.h"
#include "heap/dump/layout.h"

namespace perf_java::heap {

/// Finds the layout, and sets the `instance_size` and the `bytes` of every class.
Layout measure(const Census& census, ClassTable& classes);

/// The size of a class's own object, which holds its static fields.
uint64_t class_object_size(const ClassRecord& record, const Census& census, const ClassTable& classes,
                           const Layout& layout);

/// The size of a jdk.internal.vm.StackChunk whose field `size` is `words`.
uint64_t stack_chunk_size(const HeapClass& type, uint32_t words, const Layout& layout);

}  // namespace perf_java::heap
