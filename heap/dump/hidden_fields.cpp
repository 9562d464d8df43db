#include "heap/dump/hidden_fields.h"

#include "os/text.h"

namespace perf_java::heap {
namespace {

struct Releases {
    int first = 0;
    int last = INT32_MAX;

    bool have(int release) const { return release >= first && release <= last; }
};

/// A field that came with a release.
struct Landmark {
    int release = 0;
    std::string_view class_name;
    std::string_view field;
};

constexpr std::array landmarks{
    Landmark{28, "java.lang.reflect.Field", "flags"},
    Landmark{27, "java.lang.VirtualThread", "notifyAllAfterTerminate"},
    Landmark{26, "java.lang.Class", "classFileAccessFlags"},
    Landmark{25, "java.lang.Class", "primitive"},
    Landmark{24, "java.lang.VirtualThread", "onWaitingList"},
    Landmark{19, "java.lang.Thread", "holder"},
    Landmark{15, "java.lang.Class", "classData"},
    Landmark{11, "java.lang.ClassLoader", "nameAndId"},
    Landmark{10, "java.lang.invoke.MemberName", "method"},
    Landmark{9, "java.lang.Class", "module"},
    Landmark{8, "java.lang.Thread", "threadLocalRandomSeed"},
    Landmark{5, "java.lang.Thread", "priority"},
};

/// From the *_INJECTED_FIELDS of classfile/javaClasses.hpp, as the serviceability agent lists them.
struct Injection {
    std::string_view class_name;
    /// As in a signature, with P for a native pointer.
    std::string_view types;
    Releases releases;
    /// A Java field that does this job in some releases.
    std::string_view unless;
};

constexpr std::array injections{
    Injection{"java.lang.Class", "PPII", {5}},
    Injection{"java.lang.Class", "L", {8}, "protectionDomain"},
    Injection{"java.lang.Class", "L", {8}, "signers"},
    // The lock of its initialisation, and the name of its source file.
    Injection{"java.lang.Class", "L", {8, 8}},
    Injection{"java.lang.Class", "L", {19}},
    Injection{"java.lang.Class", "L", {11}},
    Injection{"java.lang.ClassLoader", "P", {8}},
    Injection{"java.lang.InternalError", "Z", {15}},
    Injection{"java.lang.Module", "P", {9}},
    Injection{"java.lang.StackFrameInfo", "S", {9}},
    Injection{"java.lang.String", "Z", {15}},
    Injection{"java.lang.Thread", "PIZS", {19}},
    // A Java field, which the old agent is not shown.
    Injection{"java.lang.Throwable", "L", {5}, "backtrace"},
    Injection{"java.lang.VirtualThread", "P", {24}},
    Injection{"java.lang.invoke.CallSite", "PJ", {9}, "context"},
    Injection{"java.lang.invoke.MemberName", "P", {8}},
    Injection{"java.lang.invoke.MemberName", "PL", {8}, "method"},
    Injection{"java.lang.invoke.MethodHandleNatives$CallSiteContext", "P", {9}},
    Injection{"java.lang.invoke.MethodHandleNatives$CallSiteContext", "J", {15}},
    Injection{"java.lang.invoke.ResolvedMethodName", "P", {9}},
    Injection{"java.lang.invoke.ResolvedMethodName", "L", {9}, "vmholder"},
    Injection{"java.lang.reflect.Field", "I", {27}},
    Injection{"jdk.internal.reflect.ConstantPool", "L", {26}, "constantPoolOop"},
    Injection{"jdk.internal.vm.StackChunk", "LZPI", {19}},
    Injection{"jdk.internal.vm.StackChunk", "Z", {24}},
    Injection{"jdk.internal.vm.StackChunk", "ZZ", {26}},
};

/// Where the JDK has @Contended.
struct Padding {
    std::string_view class_name;
    Releases releases;
    /// Empty if it is on the class.
    std::string_view fields;
};

constexpr std::array paddings{
    Padding{"java.lang.Thread",
            {8, 18},
            "threadLocalRandomSeed threadLocalRandomProbe threadLocalRandomSecondarySeed"},
    Padding{"java.util.concurrent.ConcurrentHashMap$CounterCell", {8}},
    Padding{"java.util.concurrent.Exchanger$Node", {8, 23}},
    Padding{"java.util.concurrent.Exchanger$Slot", {24}},
    Padding{"java.util.concurrent.ForkJoinPool", {8, 8}},
    Padding{"java.util.concurrent.ForkJoinPool", {9, 18}, "ctl"},
    Padding{"java.util.concurrent.ForkJoinPool", {19}, "ctl parallelism"},
    Padding{"java.util.concurrent.ForkJoinPool$WorkQueue", {8, 14}},
    Padding{"java.util.concurrent.ForkJoinPool$WorkQueue", {15, 18}, "top source nsteals"},
    Padding{"java.util.concurrent.ForkJoinPool$WorkQueue", {19, 23}, "top access phase source nsteals"},
    Padding{
        "java.util.concurrent.ForkJoinPool$WorkQueue", {24}, "top phase stackPred source nsteals parking"},
    Padding{"java.util.concurrent.SubmissionPublisher$BufferedSubscription", {9}},
    Padding{"java.util.concurrent.SubmissionPublisher$BufferedSubscription", {10}, "demand waiting"},
    Padding{"java.util.concurrent.atomic.Striped64$Cell", {8}},
};

bool declares(const ClassRecord& record, std::string_view field, const Census& census) {
    return std::ranges::any_of(record.fields,
                               [&](const FieldRecord& own) { return census.symbol(own.name) == field; });
}

ValueType injected_type(char letter, const Layout& layout) {
    switch (letter) {
        case 'L':
            return ValueType::object;
        case 'P':
            return layout.pointer_size == 8 ? ValueType::int64 : ValueType::int32;
        case 'J':
            return ValueType::int64;
        case 'I':
            return ValueType::int32;
        case 'S':
            return ValueType::int16;
        default:
            return ValueType::boolean;
    }
}

}  // namespace

int release_of(const Census& census, const ClassTable& classes) {
    for (const Landmark& landmark : landmarks) {
        const ClassIndex index = classes.by_name(landmark.class_name);
        if (index != no_class && classes[index].record != nullptr &&
            declares(*classes[index].record, landmark.field, census)) {
            return landmark.release;
        }
    }
    return 0;
}

OwnFields own_fields(const HeapClass& type, const Census& census, const Layout& layout) {
    OwnFields fields;
    std::vector<std::string_view> contended;
    if (type.record->loader == 0) {
        const auto applies = [&](const auto& row) {
            return row.class_name == type.name && row.releases.have(layout.release);
        };
        for (const Injection& row : injections) {
            if (applies(row) && (row.unless.empty() || !declares(*type.record, row.unless, census))) {
                for (const char letter : row.types) {
                    fields.plain.add(injected_type(letter, layout));
                }
            }
        }
        for (const Padding& row : paddings) {
            if (applies(row) && row.fields.empty()) {
                fields.is_contended = true;
            } else if (applies(row)) {
                contended = split(row.fields, " ");
            }
        }
        // The others have no long beside other fields, so their order costs nothing.
        fields.has_fixed_offsets = type.name == "java.lang.Class" || type.name == "java.lang.ClassLoader";
    }
    for (const FieldRecord& field : type.record->fields) {
        const bool is_contended =
            !contended.empty() && std::ranges::count(contended, census.symbol(field.name)) > 0;
        (is_contended ? fields.contended : fields.plain).add(field.type);
    }
    return fields;
}

bool may_hide_fields(const HeapClass& type) {
    return type.record != nullptr && type.record->loader == 0 &&
           (type.name.starts_with("java.lang.") || type.name.starts_with("java.util.concurrent."));
}

}  // namespace perf_java::heap
