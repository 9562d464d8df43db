// DTrace prints each stack as indented rows, leaf first, and then its count on a line of its own:
//
//       libc.so`read+0x2
//       0x7f3a10002000
//         12
#include <fmt/core.h>

#include <algorithm>

#include "formats/line_reader.h"
#include "formats/readers.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/text_index.h"
#include "stacks/symbols/symbol_table.h"
#include "stacks/symbols/symbol_text.h"

namespace perf_java {
namespace {

SymbolTable read_address_map(const std::string& path) {
    SymbolTable map = parse_jit_map(read_file(path));
    if (map.symbols().empty()) {
        throw Error{fmt::format("{} is no perf map", path), "Its lines must be START SIZE NAME, in hex."};
    }
    return map;
}

/// The frames of one row: "libjvm.so`Thread::call_run()+0x1f", an address, or a map's name.
std::vector<FrameId> dtrace_frames(std::string_view row, const SymbolTable& map, const ReadOptions& options,
                                   Profile& profile, SymbolFrames& symbols) {
    // DTrace prints the addresses of JIT code bare.
    const auto address = row.starts_with("0x") ? parse_integer<uint64_t>(row.substr(2), 16) : std::nullopt;
    const Symbol* mapped = address ? map.find(*address) : nullptr;
    const std::string_view name = mapped != nullptr ? mapped->name : row;
    std::string_view symbol = name.substr(0, name.rfind("+0x"));
    const size_t tick = symbol.find('`');
    std::vector<FrameId> frames;
    if (name != row || (tick == std::string_view::npos && contains(symbol, "::"))) {
        symbols.append_frames({.symbol = symbol, .module = "[JIT]"}, frames);
        return frames;
    }
    if (contains(symbol, "::")) {
        symbol = symbol.substr(0, arguments_start(symbol));
    }
    const std::string_view module = symbol.substr(0, tick == std::string_view::npos ? 0 : tick);
    const bool is_kernel = module == "unix" || module == "genunix" || module == "kernel" ||
                           module == "mach_kernel" || module.starts_with("kernel.") ||
                           module_kind(module) == FrameKind::kernel;
    const FrameKind kind = is_kernel        ? FrameKind::kernel
                           : module.empty() ? FrameKind::label
                                            : FrameKind::native;
    const std::string spelled =
        fmt::format("{}{}", symbol.empty() ? "-" : symbol,
                    is_kernel && options.script && options.script->mark_kernel ? "_[k]" : "");
    return {profile.intern(
        Frame{.name = profile.intern(spelled), .kind = kind, .module = profile.intern(module)})};
}

}  // namespace

Recording read_dtrace(Input& input, const ReadOptions& options) {
    Profile profile{{{"samples", "samples"}}, std::min(options.detail, Detail::order)};
    SymbolFrames symbols{profile, options.script};
    const SymbolTable map = options.map_path.empty() ? SymbolTable{} : read_address_map(options.map_path);
    TextIndex known_rows;
    std::vector<std::vector<FrameId>> frames_of_row;
    // Leaf first.
    std::vector<uint32_t> rows;
    bool follows_column_names = false;

    LineReader lines{input};
    while (const std::optional<std::string_view> line = lines.next()) {
        const std::string_view row = trim(*line);
        if (row.empty() || row == "^C" || row == "#" || row.starts_with("# ")) {
            continue;
        }
        const bool is_probe_line =
            std::exchange(follows_column_names, row.starts_with("CPU ") && row.ends_with("FUNCTION:NAME"));
        if (is_probe_line || follows_column_names || row.starts_with("dtrace: description ")) {
            continue;
        }
        if (const std::optional<uint64_t> count = parse_integer<uint64_t>(row)) {
            StackId stack = empty_stack;
            for (; !rows.empty(); rows.pop_back()) {
                for (const FrameId frame : frames_of_row[rows.back()]) {
                    stack = profile.push(stack, frame);
                    profile.info.unnamed_frames += profile.name(frame).starts_with("0x") ? *count : 0;
                }
            }
            profile.add({stack}, *count);
        } else if (row.size() == line->size() && !contains(row, "`") && !contains(row, "::") &&
                   !row.starts_with("0x")) {
            // DTrace indents its frames, and not its messages.
            lines.reject();
        } else {
            const auto [id, is_new] = known_rows.intern(row);
            if (is_new) {
                frames_of_row.push_back(dtrace_frames(row, map, options, profile, symbols));
            }
            rows.push_back(id);
            lines.check_depth(rows.size());
        }
    }
    if (profile.total() == 0) {
        lines.throw_no_samples("DTrace stacks");
    }
    if (!rows.empty()) {
        profile.info.warnings.push_back(
            fmt::format("{} ends inside a stack, which is left out.", input.name()));
    }
    lines.add_warnings(profile.info);
    return Recording{std::move(profile)};
}

}  // namespace perf_java
