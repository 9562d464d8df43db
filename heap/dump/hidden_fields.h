#pragma once

#include "heap/dump/class_table.h"
#include "heap/dump/field_layout.h"

/// What a dump does not tell of the JDK's classes: the fields that HotSpot adds to them, and their padding.
namespace perf_java::heap {

/// For Layout::release. A dump does not name its JDK, but the fields of the core classes date it.
int release_of(const Census& census, const ClassTable& classes);

/// The fields in the record of `type`, which must have one, and the hidden ones.
OwnFields own_fields(const HeapClass& type, const Census& census, const Layout& layout);

/// Whether it is in a package whose classes a later JDK may give hidden fields or padding.
bool may_hide_fields(const HeapClass& type);

}  // namespace perf_java::heap
