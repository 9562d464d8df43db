#include <cstdlib>
#include <nlohmann/json.hpp>

#include "formats/folded/write.h"
#include "formats/perf_data/read.h"
#include "formats/read_profiles.h"
#include "formats/svg/write.h"
#include "formats/writers.h"
#include "os/child.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/comparison.h"
#include "profile/filter.h"

namespace perf_java {
namespace {

void require(bool condition) {
    if (!condition) {
        std::abort();
    }
}

/// A refusal is as good as a result.
void unless_refused(const std::function<void()>& step) {
    try {
        step();
    } catch (const Error&) {
        return;
    }
}

void require_printable(std::string_view text) {
    for (const std::string_view line : split(text, "\n")) {
        require(printable(line) == line);
    }
}

std::string written_by(const std::function<void(OutputFile&)>& write) {
    const Fd file = memory_file();
    OutputFile output{"/dev/fd/" + std::to_string(file.get())};
    write(output);
    output.commit();
    return memory_file_content(file);
}

void write_every_way(const Profile& profile, size_t choices) {
    const auto chosen = [&](int bit) { return (choices >> bit & 1) != 0; };
    const TreeOptions tree{.has_baseline = profile.metrics().back().name == "before",
                           .thread_root = tree_options(profile, {.threads = chosen(0)}).thread_root,
                           .annotate = chosen(1),
                           .reverse = chosen(2)};
    require_printable(written_by([&](OutputFile& file) { write_folded(profile, tree, file); }));

    SvgOptions svg{.tree = tree, .palette = static_cast<Palette>(choices % 8)};
    svg.tree.keep_order = chosen(3);
    svg.encoding = chosen(4) ? "ISO-8859-1" : "UTF-8";
    svg.comparison = chosen(5) ? SvgComparison::by_total : SvgComparison::by_self;
    const std::string picture = written_by([&](OutputFile& file) { write_svg(profile, svg, file); });
    require_printable(picture);
    require(picture.find("<script") == picture.rfind("<script"));

    for (const View view : {View::summary, View::hot, View::tree, View::callers, View::threads, View::lines,
                            View::sites, View::calls}) {
        const WriteOptions options{.threads = chosen(0), .annotate = chosen(1), .view = {.view = view}};
        unless_refused([&] {
            require_printable(
                written_by([&](OutputFile& file) { write_text({&profile, 1}, options, file); }));
            require(nlohmann::json::accept(
                written_by([&](OutputFile& file) { write_json({&profile, 1}, options, file); })));
        });
    }
}

Profile read_bytes(std::string_view bytes, size_t choices) {
    const auto chosen = [&](int bit) { return (choices >> bit & 1) != 0; };
    Input input{memory_file(bytes), "input"};
    const ScriptStyle style{.mark_kernel = chosen(10),
                            .mark_jit = chosen(10),
                            .addresses = chosen(11),
                            .source_lines = chosen(12)};
    // HPROF's text has several.
    constexpr std::array events{"cpu", "calls", "alloc", "lock"};
    Profile profile = read_profile(input, {.detail = chosen(8) ? Detail::times : Detail::totals,
                                           .event = chosen(16) ? events.at(choices >> 17 & 3) : "",
                                           .script = chosen(9) ? std::optional{style} : std::nullopt,
                                           .counts = static_cast<FoldedCounts>(choices >> 13 & 3)});
    spell(profile, {.raw = chosen(15)});
    return profile;
}

void fuzz_text(std::string_view bytes) {
    const size_t choices = std::hash<std::string_view>{}(bytes);
    unless_refused([&] { parse_name_attributes(bytes, "input"); });
    unless_refused([&] { parse_palette_map(bytes, "input"); });
    unless_refused([&] {
        std::vector<NamedProfile> parts;
        parts.push_back({"whole", read_bytes(bytes, choices)});
        const Profile& whole = parts[0].profile;
        write_every_way(whole, choices);
        if (const std::optional<Profile> grouped = filtered(whole, {.group_threads = true})) {
            require(grouped->total() == whole.total());
        }
        NamedProfile half{"half", read_bytes(bytes.substr(0, bytes.size() / 2), choices)};
        require_printable(written_by([&](OutputFile& file) {
            const DiffOptions options{
                .normalize = choices % 3 != 0, .shows_all = choices % 2 == 0, .fail_above = 10};
            const Comparison comparison = compare_runs(parts, {&half, 1});
            write_text_diff(comparison, options, file);
            write_json_diff(comparison, options, file);
        }));
        write_every_way(compared(whole, half.profile, choices % 3 != 0, 2), choices);
        parts.push_back(std::move(half));
        write_every_way(merged(std::move(parts)), choices);
    });
}

}  // namespace
}  // namespace perf_java

/// Any text is refused or read. What was read can be filtered, merged, compared and written in every way,
/// and no output holds a control byte, bad UTF-8 or a second script.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string_view bytes{reinterpret_cast<const char*>(data), size};
    if (!perf_java::looks_like_perf_data(bytes)) {
        perf_java::fuzz_text(bytes);
    }
    return 0;
}
