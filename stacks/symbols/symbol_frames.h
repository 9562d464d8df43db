#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

class NativeInlines;

enum class Spelling : uint8_t {
    /// `com.shop.Cart.total`, with the kind, module and source line as data.
    readable,
    /// As stackcollapse-perf.pl has it: `com/shop/Cart:::total_[j]`. Here the suffixes are part of the name.
    script,
};

struct Naming {
    Spelling spelling = Spelling::readable;
    /// Readable: lambdas and hidden classes keep their counters and addresses.
    bool raw_names = false;
    /// Script: the flags --kernel, --jit, --addrs, --inline and --context.
    bool mark_kernel = false;
    bool mark_jit = false;
    bool addresses = false;
    bool native_inlines = false;
    bool inline_context = false;
};

/// One frame, in the words of `perf script`.
struct FrameText {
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
};

/// Turns perf's symbols into a Profile's frames, so that perf.data and its text give the same stacks.
///
/// Each call parses and interns, so callers keep the result, by line or by address.
class FrameNamer {
public:
    FrameNamer(Profile& profile, const Naming& naming);
    ~FrameNamer();

    /// Appends the frames, outermost first: several for an inline chain, and none for a row that the script
    /// spelling drops.
    void append_frames(const FrameText& text, std::vector<FrameId>& frames);

    /// Whether two addresses in this symbol can give different frames.
    bool depends_on_address(const FrameText& text) const;

    /// A Java method whose readable name is known already.
    FrameId java_frame(std::string_view name, FrameKind kind, std::string_view file = {}, uint32_t line = 0);

private:
    void append_readable(const FrameText& text, FrameKind kind, std::vector<FrameId>& frames);
    void append_script(const FrameText& text, FrameKind kind, std::vector<FrameId>& frames);
    bool append_native_inlines(const FrameText& text, std::vector<FrameId>& frames);
    bool expands_inlines(const FrameText& text) const;

    Profile& profile_;
    Naming naming_;
    std::unique_ptr<NativeInlines> native_inlines_;
};

/// Kernel, compiled (for any JIT's map) or native.
FrameKind module_kind(std::string_view module);

}  // namespace perf_java
