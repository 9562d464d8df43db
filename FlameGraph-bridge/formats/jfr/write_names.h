#pragma once

#include <string>
#include <string_view>

#include "profile/stack_tables.h"

namespace perf_java::jfr::writer {

/// A frame as JFR names it: "com/shop/Cart", "total" and "(I)J".
struct MethodName {
    std::string owner;
    std::string name;
    std::string descriptor;
    /// Otherwise it is one of `other_frames`, and its owner is a library or empty.
    bool is_java = false;

    auto operator<=>(const MethodName&) const = default;
};

/// For a spelled frame. A Java frame that has only a name, as from a pprof file, is taken apart if the parts
/// spell that name again. The descriptor is well-formed, since the JDK's tools end on one that is not.
MethodName method_name_of(const StackTables& tables, const Frame& frame);

/// Whether a spelled frame can be the class that ends the stack of an allocation, a lock or a throw.
bool is_class_frame(const StackTables& tables, const Frame& frame);

/// `java.lang.String` as "java/lang/String", and `int[][]` as "[[I".
std::string internal_class_name(std::string_view spelled);

/// "com/shop" for "com/shop/Cart" and for "com/shop/Cart$$Lambda/0x1234". Empty for an array.
std::string_view package_of(std::string_view internal_name);

}  // namespace perf_java::jfr::writer
