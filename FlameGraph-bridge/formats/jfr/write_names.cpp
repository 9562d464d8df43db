#include "formats/jfr/write_names.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "formats/jfr/layout.h"
#include "profile/spelling.h"

namespace perf_java::jfr::writer {
namespace {

bool is_method_descriptor(std::string_view text) {
    static const RE2 grammar{R"(\((?:\[*(?:[BCDFIJSZ]|L[^;()]+;))*\)(?:V|\[*(?:[BCDFIJSZ]|L[^;()]+;)))",
                             RE2::Latin1};
    return RE2::FullMatch(text, grammar);
}

std::string with_slashes(std::string_view dotted) {
    std::string name{dotted};
    std::ranges::replace(name, '.', '/');
    return name;
}

/// Readers would take a name that begins with a bracket for an array's.
bool can_own_methods(std::string_view name) {
    return !name.empty() && !name.starts_with('[');
}

/// Without the descriptor.
std::optional<MethodName> java_method_of(const StackTables& tables, const Frame& frame) {
    if (const std::string_view owner = tables.text(frame.class_signature);
        frame.method != empty_text && owner.starts_with('L') && owner.ends_with(';')) {
        return MethodName{std::string{owner.substr(1, owner.size() - 2)},
                          std::string{tables.text(frame.method)}};
    }
    const std::string_view spelled = tables.text(frame.name);
    const size_t dot = spelled.rfind('.');
    if (dot == std::string_view::npos || dot + 1 == spelled.size()) {
        return std::nullopt;
    }
    const MethodName parts{with_slashes(spelled.substr(0, dot)), std::string{spelled.substr(dot + 1)}};
    const bool spells_it = readable_name({"L" + parts.owner + ";", parts.name}, true) == spelled;
    return spells_it ? std::optional{parts} : std::nullopt;
}

}  // namespace

MethodName method_name_of(const StackTables& tables, const Frame& frame) {
    if (auto method = is_java(frame.kind) ? java_method_of(tables, frame) : std::nullopt;
        method && can_own_methods(method->owner)) {
        const std::string_view descriptor = tables.text(frame.descriptor);
        method->descriptor = is_method_descriptor(descriptor) ? descriptor : unknown_descriptor;
        method->is_java = true;
        return *method;
    }
    const std::string_view module = tables.text(frame.module);
    const std::string_view library = module.substr(module.rfind('/') + 1);
    return {std::string{can_own_methods(library) && !is_java(frame.kind) ? library : ""},
            std::string{tables.text(frame.name)},
            std::string{std::ranges::find(other_frames, frame.kind, &OtherFrame::kind)->descriptor}};
}

bool is_class_frame(const StackTables& tables, const Frame& frame) {
    return frame.kind == FrameKind::label && frame.method == empty_text &&
           can_own_methods(tables.text(frame.name));
}

std::string internal_class_name(std::string_view spelled) {
    std::string dimensions;
    for (; spelled.ends_with("[]"); spelled.remove_suffix(2)) {
        dimensions += '[';
    }
    if (dimensions.empty()) {
        return with_slashes(spelled);
    }
    for (const char letter : std::string_view{"BCDFIJSZ"}) {
        if (readable_class_name({&letter, 1}) == spelled) {
            return dimensions + letter;
        }
    }
    return dimensions + 'L' + with_slashes(spelled) + ';';
}

std::string_view package_of(std::string_view internal_name) {
    std::string_view name = internal_name;
    size_t slash = name.rfind('/');
    // What follows a hidden class's name begins with a digit, as no Java name does.
    while (slash != std::string_view::npos &&
           (slash + 1 == name.size() || std::isdigit(static_cast<unsigned char>(name[slash + 1])) != 0)) {
        name = name.substr(0, slash);
        slash = name.rfind('/');
    }
    return slash == std::string_view::npos || name.starts_with('[') ? "" : name.substr(0, slash);
}

}  // namespace perf_java::jfr::writer
