#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/stack_tables.h"
#include "stacks/symbols/native_inlines.h"
#include "stacks/symbols/symbol_text.h"

namespace perf_java {

/// The flags of `stackcollapse`, which rewrites perf's text as stackcollapse-perf.pl does, without taking it
/// apart: `com/shop/Cart:::total_[j]`. Such a name is final, with its suffix, and is not spelled again.
struct ScriptStyle {
    /// --kernel, --jit, --addrs, --inline, --context and --srcline.
    bool mark_kernel = false;
    bool mark_jit = false;
    bool addresses = false;
    bool native_inlines = false;
    bool inline_context = false;
    bool source_lines = false;
};

/// One frame, in the words of `perf script`.
struct SymbolText {
    /// Demangled, without "+0x1f". For JIT code, the name in the map. Empty if unknown.
    std::string_view symbol;
    /// A path, "[kernel.kallsyms]", "[vdso]" or "/tmp/perf-PID.map". Empty if unknown.
    std::string_view module;
    /// What `perf script` prints, which inside an ELF file is the offset in it.
    uint64_t address = 0;
    /// "file.c:12", if the input has it.
    std::string_view source;
    /// perf found the call in debug information and printed "(inlined)" in place of the module.
    bool is_inlined = false;
    /// Where in its file the function begins, or 0.
    uint64_t start = 0;
    /// A name from a kept recording, whose descriptor the user asked for.
    bool keeps_descriptor = false;
};

/// Turns perf's symbols into frames, so that perf.data and its text give the same stacks.
///
/// Each call parses and interns, so callers keep the result, by line or by address.
class SymbolFrames {
public:
    SymbolFrames(StackTables tables, const std::optional<ScriptStyle>& script)
        : tables_{std::move(tables)}, script_{script} {}

    /// Appends the frames, outermost first: several for an inline chain, and none for a row that the script
    /// style drops.
    void append_frames(const SymbolText& text, std::vector<FrameId>& frames);

    /// Whether two addresses in this symbol can give different frames.
    bool depends_on_address(const SymbolText& text) const;

    /// A method or, if it has no class, other code of a JVM. `frame` has its kind, line and bytecode index.
    FrameId jvm_frame(const Method& method, Frame frame);

private:
    void append_parsed(const SymbolText& text, FrameKind kind, std::vector<FrameId>& frames);
    void append_script(const SymbolText& text, FrameKind kind, std::vector<FrameId>& frames);
    FrameId script_frame(std::string_view piece, bool is_first, const SymbolText& text, FrameKind kind);
    std::optional<FrameId>& known_frame_of(JitName name);
    bool append_native_inlines(const SymbolText& text, std::vector<FrameId>& frames);
    bool expands_inlines(const SymbolText& text) const;

    StackTables tables_;
    std::optional<ScriptStyle> script_;
    NativeInlines native_inlines_;
    /// A method is inlined into many chains, and its name is taken apart once for each place.
    TextIndex jit_names_;
    std::vector<std::array<std::optional<FrameId>, JitName::place_count>> frames_of_jit_name_;
    std::vector<JitName> chain_;
};

/// Kernel, compiled (for any JIT's map) or native.
FrameKind module_kind(std::string_view module);

}  // namespace perf_java
