#include "profile/spelling.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "jit/map_lines.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

constexpr std::pair<std::string_view, FrameKind> kind_suffixes[] = {
    {"_[j]", FrameKind::compiled}, {"_[i]", FrameKind::inlined}, {"_[0]", FrameKind::interpreted},
    {"_[k]", FrameKind::kernel},   {"_[w]", FrameKind::waker},   {"_[1]", FrameKind::compiled},
};

struct JvmThread {
    /// As some JDK has it, without a number at its end.
    std::string_view name;
    std::string_view common_name = name;
};

/// Where older JDKs cut a pool's numbers off, the common name has none.
constexpr JvmThread jvm_threads[] = {
    {"VM Periodic Task Thread"},
    {"C1 CompilerThread"},
    {"C2 CompilerThread"},
    {"JVMCI CompilerThread"},
    {"JVMCI-native CompilerThread"},
    {"Signal Dispatcher"},
    {"Reference Handler"},
    {"Monitor Deflation Thread"},
    {"Notification Thread"},
    {"StringDedupThread"},
    {"Native Heap Trimmer"},
    {"JFR Sampler Thread"},
    {"JFR Thread Sampler", "JFR Sampler Thread"},
    {"JFR CPU Sampler Thread"},
    {"ParGC Thread#", "GC Thread#"},
    {"G1 Refine Control"},
    {"G1 Refinement Workers#", "G1 Refine#"},
    {"G1 Marker#", "G1 Conc#"},
    {"G1 Young RemSet Sampling", "G1 Service"},
    {"Shenandoah GC Threads#", "Shenandoah GC Threads"},
    {"Shenandoah Control Thread"},
    {"Shenandoah Regulator Thread"},
    {"Shenandoah Uncommit Thread"},
    {"ShenWorker#", "Shenandoah GC Threads"},
    {"ShenControl", "Shenandoah Control Thread"},
    {"ShenRegulator", "Shenandoah Regulator Thread"},
    {"ShenUncommit", "Shenandoah Uncommit Thread"},
    {"Safepoint Cleanup Thread#", "Safepoint Cleanup Thread"},
};

std::string_view primitive_name(char letter) {
    constexpr std::string_view letters = "BCDFIJSZV";
    constexpr std::string_view names[] = {"byte", "char",  "double",  "float", "int",
                                          "long", "short", "boolean", "void"};
    const size_t index = letters.find(letter);
    return index == std::string_view::npos ? std::string_view{} : names[index];
}

/// Drops what differs from run to run: `Cart$$Lambda$14/0x0000000800c03000.run` becomes `Cart$$Lambda.run`.
std::string tidied(std::string name) {
    if (!contains(name, "$") && !contains(name, "0x") && !contains(name, "Generated") &&
        !contains(name, "Proxy")) {
        return name;
    }
    // A match is replaced by its group, which is the part that stays. No Java identifier starts with a digit,
    // so digits after a separator are the JVM's.
    static const RE2 per_run{
        R"re(\b[/.+]0x[0-9a-f]{8,})re"                                             // hidden classes
        R"re(|(\$\$Lambda)(?:\$\d+)?(?:[/.]\d+\b)?|(LambdaForm\$\w+)[/.]\d+\b)re"  // the same up to JDK 10
        R"re(|(\$Proxy|\bjdk[./](?:proxy|MHProxy)|\bGenerated(?:Method|(?:Serialization)?Constructor)Accessor)\d+\b)re"
        R"re(|(\$\$\w*(?:CGLIB|ByGuice)(?:\$\$FastClass)?)\$\$[0-9a-f]+(?:_\d+)?\b|(\bCGLIB\$\w+)\$\d+\b)re"
        R"re(|(\$(?:ByteBuddy|MockitoMock|auxiliary|accessor|original|Hibernate[A-Z][A-Za-z]+))\$[[:alnum:]]{8,})re"
        R"re(|(_\$\$_(?:jvst|javassist))[0-9a-f_]+\b)re",
        RE2::Latin1};
    RE2::GlobalReplace(&name, per_run, R"(\1\2\3\4\5\6\7)");
    return name;
}

}  // namespace

std::string_view kind_suffix(FrameKind kind) {
    for (const auto& [suffix, its_kind] : kind_suffixes) {
        if (kind == its_kind) {
            return suffix;
        }
    }
    return {};
}

std::optional<FrameKind> take_kind_suffix(std::string_view& name) {
    for (const auto& [suffix, kind] : kind_suffixes) {
        if (name.ends_with(suffix)) {
            name.remove_suffix(suffix.size());
            return kind;
        }
    }
    return std::nullopt;
}

std::string readable_class_name(std::string_view class_signature, bool raw) {
    const size_t dimensions = std::min(class_signature.find_first_not_of('['), class_signature.size());
    std::string_view element = class_signature.substr(dimensions);
    if (element.starts_with('L') && element.ends_with(';')) {
        element = element.substr(1, element.size() - 2);
    } else if (element.size() == 1 && !primitive_name(element[0]).empty()) {
        element = primitive_name(element[0]);
    }
    std::string name{element};
    std::ranges::replace(name, '/', '.');
    // A hidden class ends in its address, which Java itself puts after a slash. Up to JDK 10 it ends in a
    // hash.
    if (const size_t last = name.rfind('.');
        last != std::string::npos && contains(decimal_digits, {&name[last + 1], 1}) &&
        name.find_first_not_of("0123456789abcdefx", last + 1) == std::string::npos) {
        name[last] = name.compare(last + 1, 2, "0x") == 0 ? '/' : '.';
        name.resize(raw ? name.size() : last);
    }
    for (size_t i = 0; i < dimensions; ++i) {
        name += "[]";
    }
    return raw ? name : tidied(std::move(name));
}

std::string readable_name(const Method& method, bool raw) {
    return readable_class_name(method.class_signature, raw) + '.' + (raw ? method.name : tidied(method.name));
}

std::string spelled_name(const StackTables& tables, const Frame& frame, const Spelling& spelling) {
    std::string name;
    if (frame.class_signature == empty_text) {
        name = tables.text(frame.name);
    } else if (frame.method == empty_text) {
        return readable_class_name(tables.text(frame.class_signature), spelling.raw);
    } else if (std::optional<MapOptions> options = spelling.map) {
        // A frame's kind is data, which each format shows in its own way.
        options->annotate = false;
        append_map_name(name, tables.method_of(frame), *options);
    } else {
        return readable_name(tables.method_of(frame), spelling.raw);
    }
    return !spelling.raw && (is_java(frame.kind) || frame.kind == FrameKind::label) ? tidied(std::move(name))
                                                                                    : name;
}

void spell(StackTables tables, const Spelling& spelling, const StackTables* other) {
    std::map<std::string, std::set<std::string_view>> descriptors;
    for (const StackTables* side : {&std::as_const(tables), other}) {
        for (const Frame& frame : side != nullptr ? side->frames() : std::span<const Frame>{}) {
            if (frame.parts_overloads) {
                descriptors[spelled_name(*side, frame, spelling)].insert(side->text(frame.descriptor));
            }
        }
    }
    for (FrameId id = 0; id < tables.frames().size(); ++id) {
        const Frame& frame = tables.frames()[id];
        std::string name = spelled_name(tables, frame, spelling);
        if (frame.parts_overloads && descriptors[name].size() > 1) {
            name += tables.text(frame.descriptor);
        }
        tables.rename(id, name);
    }
}

std::string name_with_descriptor(const StackTables& tables, const Frame& frame) {
    const std::string_view name = tables.text(frame.name);
    const std::string_view descriptor = tables.text(frame.descriptor);
    return std::string{name}.append(contains(name, descriptor) ? "" : descriptor);
}

std::string jvm_thread_name(std::string_view kernel_name) {
    const std::string_view number = kernel_name.substr(kernel_name.find_last_not_of("0123456789") + 1);
    for (const auto& [name, common_name] : jvm_threads) {
        if (is_kernel_name_of(kernel_name, std::string{name}.append(number))) {
            return std::string{common_name}.append(common_name.ends_with('#') ? number : "");
        }
    }
    return std::string{kernel_name};
}

std::string thread_group_name(std::string_view name) {
    const size_t last = name.find_last_of(decimal_digits);
    if (last == std::string_view::npos) {
        return std::string{name};
    }
    const size_t first = name.find_last_not_of(decimal_digits, last) + 1;
    // The digit of "C2 CompilerThre" or "G1 Service" numbers nothing.
    const bool is_in_word = first == 1 && name.substr(last + 1).starts_with(' ');
    return is_in_word ? std::string{name}
                      : fmt::format("{}*{}", name.substr(0, first), name.substr(last + 1));
}

std::string jvm_suffix(const Profile& profile, ThreadId thread) {
    const std::vector<RecordedJvm>& jvms = profile.info.jvms;
    const auto jvm = std::ranges::find(jvms, profile.threads()[thread].pid, &RecordedJvm::pid);
    return jvms.size() > 1 && jvm != jvms.end()
               ? fmt::format(" ({} {})", jvm->command.empty() ? "JVM" : jvm->command, jvm->pid)
               : "";
}

std::string thread_id_text(const Thread& thread) {
    return thread.tid < 0 ? "" : fmt::format("{}{}", thread.is_virtual ? "#" : "", thread.tid);
}

std::string thread_label(const Profile& profile, ThreadId thread) {
    const Thread& known = profile.threads()[thread];
    const std::string name = known.name != empty_text ? std::string{profile.text(known.name)}
                             : known.is_virtual       ? "[virtual thread]"
                             : known.tid < 0          ? "[unknown thread]"
                                                      : fmt::format("[tid {}]", known.tid);
    return name + jvm_suffix(profile, thread);
}

}  // namespace perf_java
