#include "jit/map_lines.h"

#include <algorithm>
#include <charconv>

namespace perf_java {
namespace {

void append_decimal(std::string& text, uint32_t number) {
    char digits[10];
    text.append(digits, std::to_chars(digits, std::end(digits), number).ptr - digits);
}

void append_extent(std::string& text, uint64_t start, uint64_t size) {
    constexpr size_t most_digits = 16;
    char extent[2 * (most_digits + 1)];
    char* end = extent;
    for (const uint64_t number : {start, size}) {
        end = std::to_chars(end, end + most_digits, number, 16).ptr;
        *end++ = ' ';
    }
    text.append(extent, end - extent);
}

/// An empty chain stands for the code as a whole.
void append_chain_name(std::string& text, const Code& code, std::span<const CodePosition> chain,
                       const MapOptions& options) {
    if (code.is_stub()) {
        text += code.stub_name;
        // perf drops a name of under three bytes.
        if (code.stub_name.size() < 3) {
            text += "_stub";
        }
    } else if (chain.size() <= 1 || options.unfold == Unfold::none) {
        append_map_name(text, *code.methods[0], options);
    } else if (options.unfold == Unfold::all) {
        append_map_name(text, *code.methods[0], options);
        for (const CodePosition& position : chain.subspan(1)) {
            text += options.semicolons ? ";" : "->";
            append_map_name(text, *code.methods[position.method], options, true);
        }
    } else {
        append_map_name(text, *code.methods[chain.back().method], options, true);
        if (options.unfold == Unfold::leaf_in_root) {
            text += " in ";
            append_map_name(text, *code.methods[0], options);
        }
    }
}

bool have_equal_names(std::span<const CodePosition> left, std::span<const CodePosition> right,
                      Unfold unfold) {
    if (unfold == Unfold::all || left.size() == 1 || right.size() == 1) {
        return std::ranges::equal(left, right, {}, &CodePosition::method, &CodePosition::method);
    }
    return left.back().method == right.back().method;
}

}  // namespace

void append_map_name(std::string& text, const Method& method, const MapOptions& options, bool is_inlined) {
    std::string_view holder = method.class_signature;
    if (options.clean_class && holder.starts_with('L') && holder.ends_with(';')) {
        holder = holder.substr(1, holder.size() - 2);
    }
    text += holder;
    if (options.dotted_class) {
        std::replace(text.end() - holder.size(), text.end(), '/', '.');
    }
    text += "::";
    text += method.name;
    if (options.signatures) {
        text += method.signature;
    }
    if (options.source_position && !method.source_file.empty() && method.first_line != 0) {
        text += '(';
        text += method.source_file;
        text += ':';
        append_decimal(text, method.first_line);
        text += ')';
    }
    if (options.annotate) {
        text += is_inlined ? "_[i]" : "_[j]";
    }
}

std::string map_name_at(const Code& code, uint64_t address, const MapOptions& options) {
    std::string name;
    append_chain_name(name, code, code.chain_at(address), options);
    return name;
}

void append_map_lines(std::string& text, const Code& code, const MapOptions& options) {
    std::vector<CodePosition> chain;
    uint32_t begin = 0;
    const auto end_line = [&](uint32_t end) {
        append_extent(text, code.start + begin, end - begin);
        append_chain_name(text, code, chain, options);
        text += '\n';
        begin = end;
    };
    if (options.unfold != Unfold::none) {
        std::vector<CodePosition> next;
        for (size_t i = 0; i < code.ranges.size(); ++i) {
            code.chain_of(code.ranges[i].frame, next);
            if (i > 0 && !have_equal_names(chain, next, options.unfold)) {
                end_line(code.ranges[i - 1].end);
            }
            chain.swap(next);
        }
    }
    end_line(code.size);
}

}  // namespace perf_java
