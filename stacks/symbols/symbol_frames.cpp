#include "stacks/symbols/symbol_frames.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "jit/stub_name.h"
#include "os/text.h"
#include "profile/spelling.h"
#include "stacks/symbols/native_inlines.h"
#include "stacks/symbols/symbol_text.h"

namespace perf_java {
namespace {

constexpr std::string_view unknown_to_perf = "[unknown]";

std::string_view last_path_part(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string_view without_deleted(std::string_view module) {
    constexpr std::string_view deleted = " (deleted)";
    return module.ends_with(deleted) ? module.substr(0, module.size() - deleted.size()) : module;
}

FrameText with_plain_unknowns(FrameText text) {
    text.symbol = text.symbol == unknown_to_perf ? "" : text.symbol;
    text.module = text.module == unknown_to_perf ? "" : without_deleted(text.module);
    return text;
}

/// `Lcom/shop/Cart;::total`, and not Node's `LazyCompile:~run /app/main.js`.
bool starts_with_java_package(std::string_view name) {
    const size_t slash = name.find('/');
    return name.starts_with('L') && slash != std::string_view::npos && name.find_first_of(" :;") > slash;
}

/// No argument list, no quotes, and no semicolon, which would split the frame.
std::string script_name(std::string_view symbol) {
    std::string name{symbol.substr(0, arguments_start(symbol))};
    std::erase_if(name, [](char c) { return c == '"' || c == '\''; });
    std::ranges::replace(name, ';', ':');
    return name;
}

std::string_view readable_native_name(std::string_view symbol) {
    symbol = without_symbol_version(symbol);
    size_t end = arguments_start(symbol);
    if (symbol.substr(0, end).ends_with("operator") && end != std::string_view::npos &&
        symbol.substr(end).starts_with("()")) {
        end += 2;
    }
    return end == 0 ? symbol : trim(symbol.substr(0, end));
}

}  // namespace

FrameKind module_kind(std::string_view module) {
    module = without_deleted(module);
    const std::string_view file = last_path_part(module);
    if ((file.starts_with("perf-") && file.ends_with(".map")) ||
        (file.starts_with("jitted-") && file.ends_with(".so")) || module.starts_with("[JIT]")) {
        return FrameKind::compiled;
    }
    if (module.starts_with('[')) {
        for (const char* user : {"[unknown", "[vdso", "[vsyscall", "[heap]", "[stack", "[anon", "[uprobes"}) {
            if (module.starts_with(user)) {
                return FrameKind::native;
            }
        }
        return FrameKind::kernel;
    }
    const bool is_kernel = file.ends_with("vmlinux") || file.starts_with("vmlinux-") ||
                           file.starts_with("vmlinux.") || file.ends_with(".ko") || contains(file, ".ko.");
    return is_kernel ? FrameKind::kernel : FrameKind::native;
}

FrameNamer::FrameNamer(Profile& profile, const Naming& naming)
    : profile_{profile}, naming_{naming}, native_inlines_{std::make_unique<NativeInlines>()} {}

FrameNamer::~FrameNamer() = default;

void FrameNamer::append_frames(const FrameText& given, std::vector<FrameId>& frames) {
    const FrameText text = with_plain_unknowns(given);
    // Text without the module column still shows what is Java.
    const bool is_bare_java = text.module.empty() && contains(text.symbol, ";::");
    const FrameKind kind = is_bare_java ? FrameKind::compiled : module_kind(text.module);
    if (naming_.spelling == Spelling::readable) {
        append_readable(text, kind, frames);
    } else if (!expands_inlines(text) || !append_native_inlines(text, frames)) {
        append_script(text, kind, frames);
    }
}

bool FrameNamer::depends_on_address(const FrameText& given) const {
    const FrameText text = with_plain_unknowns(given);
    return expands_inlines(text) || (naming_.addresses && text.symbol.empty());
}

bool FrameNamer::expands_inlines(const FrameText& text) const {
    return naming_.native_inlines && text.module.starts_with('/') &&
           module_kind(text.module) == FrameKind::native;
}

FrameId FrameNamer::java_frame(std::string_view name, FrameKind kind, std::string_view file, uint32_t line) {
    std::string spelled;
    if (naming_.spelling == Spelling::script) {
        const bool is_marked = kind == FrameKind::inlined || naming_.mark_jit;
        spelled = script_name(name).append(!is_marked ? "" : kind == FrameKind::inlined ? "_[i]" : "_[j]");
    } else {
        spelled = naming_.raw_names ? std::string{name} : tidy_java_name(name);
    }
    return profile_.intern(Frame{profile_.intern(spelled), kind, profile_.intern(file), line});
}

void FrameNamer::append_readable(const FrameText& text, FrameKind kind, std::vector<FrameId>& frames) {
    if (kind == FrameKind::compiled && !text.symbol.empty()) {
        for (const JitFrame& frame : parse_jit_symbol(text.symbol)) {
            // The JDK's own map has each version's names for the stubs.
            const std::string name =
                frame.kind == FrameKind::stub ? common_stub_name(frame.name) : frame.name;
            frames.push_back(java_frame(name, frame.kind, frame.file, frame.line));
        }
        return;
    }
    // perf's stand-in for user frames that the kernel deferred and never gave.
    if (text.symbol == "(cookie)") {
        frames.push_back(profile_.intern_frame(truncated_frame_name, FrameKind::label));
        return;
    }
    Frame frame{.kind = kind, .module = profile_.intern(text.module)};
    if (!trim(text.symbol).empty()) {
        frame.name = profile_.intern(readable_native_name(text.symbol));
    } else if (kind == FrameKind::compiled || text.module.empty()) {
        // A map's name holds the pid, which would keep two runs from comparing.
        frame = {profile_.intern(unknown_to_perf)};
    } else {
        const std::string_view file = last_path_part(text.module);
        frame.name = profile_.intern(file.starts_with('[') ? std::string{file} : fmt::format("[{}]", file));
    }
    if (const auto [file, line] = split_source(text.source); line > 0) {
        frame.file = profile_.intern(file);
        frame.line = line;
    }
    frames.push_back(profile_.intern(frame));
}

void FrameNamer::append_script(const FrameText& text, FrameKind kind, std::vector<FrameId>& frames) {
    // Old versions of perf end a stack with a row for the process.
    if (text.symbol.starts_with('(') && arguments_start(text.symbol) == 0) {
        return;
    }
    const std::string_view file = text.module.empty() ? "unknown" : last_path_part(text.module);
    const std::string unknown =
        naming_.addresses ? fmt::format("[{} <{:x}>]", file, text.address) : fmt::format("[{}]", file);
    const bool is_marked = kind == FrameKind::kernel ? naming_.mark_kernel : naming_.mark_jit;

    std::string_view rest = text.symbol.empty() ? unknown : text.symbol;
    for (bool is_first = true; !rest.empty(); is_first = false) {
        const size_t end = std::min(kind == FrameKind::compiled ? rest.find("->") : rest.size(), rest.size());
        std::string_view piece = rest.substr(0, end);
        rest.remove_prefix(std::min(end + 2, rest.size()));
        if (kind == FrameKind::compiled && starts_with_java_package(piece)) {
            piece.remove_prefix(1);
        }
        std::string name = script_name(piece);
        std::string_view bare = name;
        const std::optional<FrameKind> own_kind = take_kind_suffix(bare);
        const FrameKind piece_kind = is_first ? own_kind.value_or(kind) : FrameKind::inlined;
        if (own_kind == FrameKind::interpreted) {
            // flamegraph.pl has no such kind, and would show the suffix.
            name = std::string{bare}.append(is_marked ? "_[j]" : "");
        } else if (!own_kind && (is_marked || !is_first)) {
            name += kind_suffix(piece_kind);
        }
        if (!text.source.empty() && !text.symbol.empty()) {
            name.append(":").append(text.source);
        }
        frames.push_back(profile_.intern_frame(name, piece_kind));
    }
}

bool FrameNamer::append_native_inlines(const FrameText& text, std::vector<FrameId>& frames) {
    const std::vector<NativeCall> calls = native_inlines_->calls_at(std::string{text.module}, text.address);
    for (const NativeCall& call : calls) {
        const std::string context = naming_.inline_context ? fmt::format(":{}:{}", call.file, call.line) : "";
        frames.push_back(profile_.intern_frame(script_name(call.function) + context, FrameKind::native));
    }
    return !calls.empty();
}

}  // namespace perf_java
