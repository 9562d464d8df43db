#include "stacks/symbols/symbol_text.h"

#include <re2/re2.h>

#include <algorithm>

#include "attach/map/jcmd_map.h"
#include "jit/stub_name.h"
#include "os/text.h"
#include "profile/spelling.h"

namespace perf_java {
namespace {

constexpr size_t no_position = std::string_view::npos;

/// `holder` may have dots or slashes, and lacks the `L` and the `;` around it.
Method method_in(std::string_view holder, std::string_view name, Method details = {}) {
    details.class_signature = "L" + clean_name(holder) + ";";
    details.name = clean_name(name);
    return details;
}

bool is_runtime_stub(std::string_view name) {
    return name.starts_with("StubRoutines") || name.starts_with("SharedRuntime") ||
           name.starts_with("OptoRuntime") || name.starts_with("I2C/C2I") ||
           (name.find_first_of(".:") == no_position && !(name.starts_with('L') && contains(name, "/")));
}

/// Where the first name in a chain joined by `;` ends. `;` also ends a class, in
/// `LCart;::total(LItem;)LSum;`.
size_t semicolon_delimiter(std::string_view chain) {
    for (size_t at = chain.find("::"); at < chain.size(); ++at) {
        if (chain[at] == ';') {
            return at;
        }
        if (chain[at] == '(') {
            const size_t close = chain.find(')', at);
            const size_t type = close == no_position ? close : chain.find_first_not_of('[', close + 1);
            at = type != no_position && chain[type] == 'L' ? chain.find(';', type) : close;
            if (at == no_position) {
                break;
            }
        }
    }
    return no_position;
}

JitFrame parse_name_of_kind(std::string_view name, FrameKind usual_kind) {
    const std::optional<FrameKind> marked = take_kind_suffix(name);
    const FrameKind kind = marked.value_or(usual_kind);
    if (name == "Interpreter") {
        return {{.name = std::string{name}}, FrameKind::interpreted};
    }
    if (!marked && is_runtime_stub(name)) {
        // The JDK's own map has each version's names for the stubs.
        return {{.name = common_stub_name(name)}, FrameKind::stub};
    }
    Method method;
    const std::string_view bare = without_details(name, method);
    const bool has_signature = !method.signature.empty();
    // The first versions of perf-map-agent wrote `Lcom/shop/Cart;.total`.
    if (const size_t end = std::min(bare.find(";::"), bare.find(";."));
        end != no_position && bare.starts_with('L')) {
        return {method_in(bare.substr(1, end - 1), bare.substr(end + (bare[end + 1] == '.' ? 2 : 3)), method),
                kind, has_signature};
    }
    // Kotlin names an inner class after its method, which may have spaces.
    if (const size_t colons = bare.find("::");
        colons != no_position && (colons < bare.find(' ') || bare.find('$') < bare.find(' '))) {
        return {method_in(bare.substr(0, colons), bare.substr(colons + 2), method), kind, has_signature};
    }
    if (contains(bare, ":") || !contains(bare, ".")) {
        // Another runtime's map, such as Node's.
        return {{.name = std::string{name}}, kind};
    }
    method.name = bare.substr(0, bare.find('('));
    return {parse_external_name(bare).value_or(method), kind};
}

}  // namespace

std::string_view without_details(std::string_view name, Method& method) {
    if (const size_t open = name.rfind('('); open != no_position && name.ends_with(')')) {
        if (const auto [file, line] = split_source(name.substr(open + 1, name.size() - open - 2)); line > 0) {
            method.source_file = file;
            method.first_line = line;
            name = name.substr(0, open);
        }
    }
    // Kotlin allows parentheses in a name, so only what has the grammar of a descriptor (JVMS 4.3.3) is one.
    // Some maps cut long lines. What is left is a descriptor if it has a package, as no name has a slash.
    static const RE2 descriptor{R"((\((?:\[*(?:[BCDFIJSZ]|L[^;]+;))*\)\[*(?:[BCDFIJSZV]|L[^;]+;))"
                                R"(|\([BCDFIJSZ[)]*L\w+/[^(]*)$)",
                                RE2::Latin1};
    if (contains(name, "(") && RE2::PartialMatch({name.data(), name.size()}, descriptor, &method.signature)) {
        name.remove_suffix(method.signature.size());
    }
    return name;
}

void split_jit_symbol(std::string_view symbol, std::vector<JitName>& names) {
    const bool has_arrows = contains(symbol, "->");
    const size_t in =
        !has_arrows && contains(symbol, " in ") ? symbol.rfind(" in ", symbol.rfind("::")) : no_position;
    if (in != no_position && contains(symbol.substr(0, in), "::")) {
        names = {{symbol.substr(in + 4), JitName::outermost}, {symbol.substr(0, in), JitName::named_first}};
        return;
    }
    for (names.clear(); !symbol.empty();) {
        const size_t end =
            std::min(has_arrows ? symbol.find("->") : semicolon_delimiter(symbol), symbol.size());
        names.push_back({symbol.substr(0, end), names.empty() ? JitName::outermost : JitName::inner});
        symbol.remove_prefix(std::min(end + (has_arrows ? 2 : 1), symbol.size()));
    }
}

JitFrame parse_jit_name(JitName name) {
    JitFrame frame = parse_name_of_kind(
        name.text, name.place == JitName::outermost ? FrameKind::compiled : FrameKind::inlined);
    frame.kind = name.place == JitName::named_first ? FrameKind::inlined : frame.kind;
    return frame;
}

std::optional<Method> parse_folded_name(std::string_view name, bool is_known_java) {
    if (const size_t colons = name.find(":::"); colons != no_position) {
        std::string_view holder = name.substr(0, colons);
        // The script takes the L off only where there is a slash, and then only on some threads.
        if (holder.size() > 1 && holder[0] == 'L' && (!contains(holder, "/") || holder[1] >= 'a')) {
            const bool is_own_letter = !contains(holder, ".") && !contains(holder, "/") && holder[1] >= 'a';
            holder.remove_prefix(is_own_letter ? 0 : 1);
        }
        return method_in(holder, name.substr(colons + 3));
    }
    const size_t dot = name.rfind('.');
    const bool is_path_like = name.starts_with('/') || name.find_first_of(" :[`") != no_position;
    if (is_known_java && dot != no_position && contains(name.substr(0, dot), "/") && !is_path_like) {
        return method_in(name.substr(0, dot), name.substr(dot + 1));
    }
    return std::nullopt;
}

size_t arguments_start(std::string_view symbol) {
    if (const size_t receiver = symbol.find(".(");
        receiver != no_position && contains(symbol.substr(receiver), ").")) {
        return no_position;
    }
    size_t first_nested = no_position;
    int depth = 0;
    for (size_t at = 0; at < symbol.size(); ++at) {
        const char c = symbol[at];
        if (c == '(' && !symbol.substr(at).starts_with("(anonymous namespace)")) {
            if (depth == 0) {
                return at;
            }
            first_nested = std::min(first_nested, at);
        } else if ((c == '<' || c == '>' || c == '-') && symbol.substr(0, at).ends_with("operator")) {
            at += symbol.substr(at).starts_with("<=>")
                      ? 2
                      : at + 1 < symbol.size() && (symbol[at + 1] == c || symbol[at + 1] == '>');
        } else if (c == '<' || c == '{') {
            ++depth;
        } else if ((c == '}' || (c == '>' && !symbol.substr(0, at).ends_with('-'))) && depth > 0) {
            --depth;
        }
    }
    // Brackets that never close, as in a regular expression, were no brackets.
    return depth > 0 ? first_nested : no_position;
}

std::string_view without_symbol_version(std::string_view symbol) {
    const size_t at = symbol.find('@');
    if (at == no_position || at == 0) {
        return symbol;
    }
    const std::string_view version = symbol.substr(at + 1);
    const bool is_one_word = version.size() > 1 && version.find_first_of(" :/([") == no_position;
    const bool is_version =
        is_one_word &&
        (version[0] == '@' || (version[0] >= 'A' && version[0] <= 'Z' && contains(version, "_")));
    return is_version ? symbol.substr(0, at) : symbol;
}

std::string_view without_deleted(std::string_view module) {
    constexpr std::string_view deleted = " (deleted)";
    return module.ends_with(deleted) ? module.substr(0, module.size() - deleted.size()) : module;
}

std::pair<std::string_view, uint32_t> split_source(std::string_view source) {
    const size_t colon = source.rfind(':');
    const std::optional<uint32_t> line =
        colon == no_position ? std::nullopt : parse_integer<uint32_t>(source.substr(colon + 1));
    return {line ? source.substr(0, colon) : source, line.value_or(0)};
}

}  // namespace perf_java
