#include "profile/spelling.h"

#include <fmt/core.h>

#include <algorithm>

namespace perf_java {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

constexpr std::pair<std::string_view, FrameKind> kind_suffixes[] = {
    {"_[j]", FrameKind::compiled}, {"_[i]", FrameKind::inlined}, {"_[0]", FrameKind::interpreted},
    {"_[k]", FrameKind::kernel},   {"_[w]", FrameKind::waker},   {"_[1]", FrameKind::compiled},
};

size_t run_length(std::string_view text, size_t start, std::string_view characters) {
    return std::min(text.find_first_not_of(characters, start), text.size()) - std::min(start, text.size());
}

/// The length of the per-run part with which `rest` starts, or 0. No Java identifier starts with a digit, so
/// digits after a separator are the JVM's: an address since JDK 11 or so, and an identity hash before.
size_t per_run_length(std::string_view before, std::string_view rest) {
    if (rest[0] == '$' && before.ends_with("$$Lambda")) {
        const size_t digits = run_length(rest, 1, decimal_digits);
        return digits == 0 ? 0 : 1 + digits;
    }
    if (rest[0] != '/' && rest[0] != '.' && rest[0] != '+') {
        return 0;
    }
    if (rest.substr(1).starts_with("0x")) {
        const size_t digits = run_length(rest, 3, "0123456789abcdef");
        return digits >= 8 ? 3 + digits : 0;
    }
    // The search is bounded, so that a long name takes linear time.
    before.remove_prefix(before.size() - std::min<size_t>(before.size(), 64));
    const std::string_view simple_name = before.substr(before.find_last_of("./") + 1);
    if (rest[0] == '+' || !(before.ends_with("$$Lambda") || simple_name.starts_with("LambdaForm$"))) {
        return 0;
    }
    const size_t digits = run_length(rest, 1, decimal_digits);
    return digits == 0 ? 0 : 1 + digits;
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

std::string tidy_java_name(std::string_view name) {
    if (name.find("Lambda") == std::string_view::npos && name.find("0x") == std::string_view::npos) {
        return std::string{name};
    }
    std::string tidy;
    while (!name.empty()) {
        const size_t length = tidy.empty() ? 0 : per_run_length(tidy, name);
        if (length == 0) {
            tidy += name[0];
        }
        name.remove_prefix(std::max<size_t>(length, 1));
    }
    return tidy;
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

std::string thread_label(const Profile& profile, ThreadId thread) {
    const Thread& known = profile.threads()[thread];
    if (known.name != empty_text) {
        return std::string{profile.text(known.name)};
    }
    return known.tid < 0 ? "[unknown thread]" : fmt::format("[tid {}]", known.tid);
}

}  // namespace perf_java
