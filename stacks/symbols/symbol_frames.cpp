#include "stacks/symbols/symbol_frames.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/text.h"
#include "profile/spelling.h"

namespace perf_java {
namespace {

constexpr std::string_view unknown_to_perf = "[unknown]";

std::string_view last_path_part(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

SymbolText with_plain_unknowns(SymbolText text) {
    text.symbol = text.symbol == unknown_to_perf ? "" : text.symbol;
    text.module = text.module == unknown_to_perf ? "" : without_deleted(text.module);
    return text;
}

/// `Lcom/shop/Cart;::total`, and not Node's `LazyCompile:~run /app/main.js`.
bool starts_with_java_package(std::string_view name) {
    const size_t slash = name.find('/');
    return name.starts_with('L') && slash != std::string_view::npos && name.find_first_of(" :;") > slash;
}

/// No quotes, and no semicolon, which would split the frame.
std::string script_text(std::string name) {
    std::erase_if(name, [](char c) { return c == '"' || c == '\''; });
    std::ranges::replace(name, ';', ':');
    return name;
}

/// Without its arguments too. The script also cuts a Kotlin name at its parenthesis, and so merges methods.
std::string script_name(std::string_view symbol, bool keeps_descriptor = false) {
    const size_t arguments = arguments_start(symbol);
    if (arguments != std::string_view::npos && (keeps_descriptor || contains(symbol, ";::"))) {
        Method details;
        take_kind_suffix(symbol);
        const std::string bare{without_details(symbol, details)};
        return script_text(keeps_descriptor ? bare + details.signature : bare);
    }
    // The JDK's own map has each half of an emoji apart.
    return script_text(contains(symbol, "\xed\xa0") ? clean_name(symbol.substr(0, arguments))
                                                    : std::string{symbol.substr(0, arguments)});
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

void SymbolFrames::append_frames(const SymbolText& given, std::vector<FrameId>& frames) {
    const SymbolText text = with_plain_unknowns(given);
    // Text without the module column still shows what is Java.
    const bool is_bare_java = text.module.empty() && contains(text.symbol, ";::");
    const FrameKind kind = is_bare_java ? FrameKind::compiled : module_kind(text.module);
    if (!script_) {
        append_parsed(text, kind, frames);
    } else if (!expands_inlines(text) || !append_native_inlines(text, frames)) {
        append_script(text, kind, frames);
    }
}

bool SymbolFrames::depends_on_address(const SymbolText& given) const {
    const SymbolText text = with_plain_unknowns(given);
    return expands_inlines(text) || (script_ && script_->addresses && text.symbol.empty());
}

bool SymbolFrames::expands_inlines(const SymbolText& text) const {
    return script_ && script_->native_inlines && text.module.starts_with('/') &&
           module_kind(text.module) == FrameKind::native;
}

FrameId SymbolFrames::jvm_frame(const Method& method, Frame frame) {
    const bool is_method = !method.class_signature.empty();
    if (script_ && frame.kind != FrameKind::label) {
        const std::string name = is_java(frame.kind)
                                     ? script_text(is_method ? readable_name(method, true) : method.name)
                                     : script_name(method.name);
        return tables_.intern_frame(name + (frame.kind == FrameKind::inlined ? "_[i]"
                                            : script_->mark_jit              ? "_[j]"
                                                                             : ""),
                                    frame.kind);
    }
    frame.name = is_method ? empty_text : tables_.intern(method.name);
    return tables_.intern(
        is_method ? method : Method{.signature = method.signature, .source_file = method.source_file}, frame);
}

std::optional<FrameId>& SymbolFrames::known_frame_of(JitName name) {
    const auto [id, is_new] = jit_names_.intern(name.text);
    return (is_new ? frames_of_jit_name_.emplace_back() : frames_of_jit_name_[id])[name.place];
}

void SymbolFrames::append_parsed(const SymbolText& text, FrameKind kind, std::vector<FrameId>& frames) {
    if (kind == FrameKind::compiled && !text.symbol.empty()) {
        split_jit_symbol(text.symbol, chain_);
        for (const JitName name : chain_) {
            std::optional<FrameId>& known = known_frame_of(name);
            if (!known) {
                const JitFrame frame = parse_jit_name(name);
                known = jvm_frame(frame.method, {.kind = frame.kind,
                                                 .line = frame.method.first_line,
                                                 .parts_overloads = frame.has_signature});
            }
            frames.push_back(*known);
        }
        return;
    }
    // perf's stand-in for user frames that the kernel deferred and never gave.
    if (text.symbol == "(cookie)") {
        frames.push_back(tables_.intern_frame(truncated_frame_name, FrameKind::label));
        return;
    }
    Frame frame{.kind = kind, .module = tables_.intern(text.module), .address = text.start};
    if (!trim(text.symbol).empty()) {
        frame.name = tables_.intern(readable_native_name(text.symbol));
    } else if (kind == FrameKind::compiled || text.module.empty()) {
        // A map's name holds the pid, which would keep two runs from comparing.
        frame = {tables_.intern(unknown_to_perf)};
    } else {
        const std::string_view file = last_path_part(text.module);
        frame.name = tables_.intern(file.starts_with('[') ? std::string{file} : fmt::format("[{}]", file));
    }
    if (const auto [file, line] = split_source(text.source); line > 0) {
        frame.file = tables_.intern(file);
        frame.line = line;
    }
    frames.push_back(tables_.intern(frame));
}

void SymbolFrames::append_script(const SymbolText& text, FrameKind kind, std::vector<FrameId>& frames) {
    // Old versions of perf end a stack with a row for the process.
    if (text.symbol.starts_with('(') && arguments_start(text.symbol) == 0) {
        return;
    }
    const std::string_view file = text.module.empty() ? "unknown" : last_path_part(text.module);
    const std::string unknown = !text.symbol.empty() ? ""
                                : script_->addresses ? fmt::format("[{} <{:x}>]", file, text.address)
                                                     : fmt::format("[{}]", file);
    const bool is_plain_jit = kind == FrameKind::compiled && text.source.empty() && !text.keeps_descriptor;

    std::string_view rest = text.symbol.empty() ? unknown : text.symbol;
    for (bool is_first = true; !rest.empty(); is_first = false) {
        const size_t end = std::min(kind == FrameKind::compiled ? rest.find("->") : rest.size(), rest.size());
        const std::string_view piece = rest.substr(0, end);
        rest.remove_prefix(std::min(end + 2, rest.size()));
        std::optional<FrameId> not_kept;
        std::optional<FrameId>& known =
            is_plain_jit ? known_frame_of({piece, is_first ? JitName::outermost : JitName::inner}) : not_kept;
        if (!known) {
            known = script_frame(piece, is_first, text, kind);
        }
        frames.push_back(*known);
    }
}

FrameId SymbolFrames::script_frame(std::string_view piece, bool is_first, const SymbolText& text,
                                   FrameKind kind) {
    const bool is_marked = kind == FrameKind::kernel ? script_->mark_kernel : script_->mark_jit;
    if (kind == FrameKind::compiled && starts_with_java_package(piece)) {
        piece.remove_prefix(1);
    }
    std::string name = script_name(piece, text.keeps_descriptor);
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
    return tables_.intern_frame(name, piece_kind);
}

bool SymbolFrames::append_native_inlines(const SymbolText& text, std::vector<FrameId>& frames) {
    const std::vector<NativeCall> calls = native_inlines_.calls_at(std::string{text.module}, text.address);
    for (const NativeCall& call : calls) {
        const std::string context =
            script_->inline_context ? fmt::format(":{}:{}", call.file, call.line) : "";
        frames.push_back(tables_.intern_frame(script_name(call.function) + context, FrameKind::native));
    }
    return !calls.empty();
}

}  // namespace perf_java
