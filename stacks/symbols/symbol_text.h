#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "jit/method.h"
#include "profile/frame.h"

/// Takes apart the symbols that perf maps and demanglers write.
namespace perf_java {

/// One method or stub in a perf map's name.
struct JitFrame {
    /// Without a class, `method.name` is all that is known: a stub's name, or that of another runtime's code.
    Method method;
    FrameKind kind = FrameKind::compiled;
    /// The map was made with `msig`.
    bool has_signature = false;
};

/// Takes the descriptor and the source position off the end of a map's name, and puts them in `method`.
std::string_view without_details(std::string_view name, Method& method);

/// The part of a map's name that stands for one frame.
struct JitName {
    enum Place : uint8_t {
        outermost,
        inner,
        /// The `A` of `A in B`, which is inlined whatever its suffix says.
        named_first,
    };
    static constexpr size_t place_count = named_first + 1;

    std::string_view text;
    Place place = outermost;
};

/// Sets `names`, outermost first. With `parse_jit_name` it knows every format of perf-map-agent's and the
/// JDK's own.
void split_jit_symbol(std::string_view symbol, std::vector<JitName>& names);
JitFrame parse_jit_name(JitName name);

/// The method that folded text calls `Lcom/shop/Cart:::total` or `com/shop/Cart.total`, if it is in either
/// form.
std::optional<Method> parse_folded_name(std::string_view name, bool is_known_java);

/// Where a demangled name's argument list starts, or npos. Parentheses inside `<>` or `{}`, those of
/// `(anonymous namespace)` and those of a Go method, `http.(*Client).Do`, start none.
size_t arguments_start(std::string_view symbol);

/// `clock_gettime` for `clock_gettime@@GLIBC_2.17`. Any other `@`, as in `@plt` or `Cart@1b6d`, stays.
std::string_view without_symbol_version(std::string_view symbol);

/// Without the " (deleted)" that the kernel adds to the path of a file that has been removed.
std::string_view without_deleted(std::string_view module);

/// Splits "file.c:12". The line is 0 if there is none.
std::pair<std::string_view, uint32_t> split_source(std::string_view source);

}  // namespace perf_java
