#include "heap/output/write.h"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>

#include "formats/svg/write.h"
#include "heap/findings/suspects.h"
#include "heap/output/json.h"
#include "heap/output/page.h"
#include "os/text.h"
#include "profile/comparison.h"

namespace perf_java::heap {
namespace {

/// What a page and a JSON have room for.
constexpr size_t ample_rows = 2'000;
constexpr size_t ample_nodes = 20'000;
/// More than there can be, and safe to multiply.
constexpr size_t all_rows = UINT32_MAX;

void add_stacks(Profile& profile, const Holder& holder, StackId stack) {
    if (const uint64_t own = holder.shallow_bytes + holder.omitted.bytes; own > 0) {
        profile.add({stack}, own);
    }
    for (const Holder& child : holder.children) {
        add_stacks(
            profile, child,
            profile.push(stack, profile.intern_frame(step_text(child.field, child.name), FrameKind::label)));
    }
}

/// Each holder is a frame, so that a frame's width is what it retains.
Profile profile_of(const Holder& holders) {
    Profile profile{{{"retained", "bytes"}}};
    add_stacks(profile, holders, empty_stack);
    return profile;
}

/// With no rows at all only the suspects are left, and names are short enough for those to fit.
std::string page_that_fits(const ReportSource& source, ReportOptions asked, const std::string& title) {
    constexpr size_t largest_page = 10'000'000;
    for (;; asked.rows /= 2, asked.nodes /= 2) {
        std::string page = heap_page(report_json(source(asked)), title);
        if (page.size() < largest_page || asked.nodes == 0) {
            return page;
        }
    }
}

void write_retained_graph(const HeapReport& report, const std::string& title, OutputFile& file) {
    const DumpFacts& dump = report.dump;
    write_svg(profile_of(report.holders),
              {.title = title.empty() ? "Retained Memory" : title,
               .subtitle = fmt::format("{}: {} in {} objects{}", dump.name, bytes_text(dump.bytes),
                                       with_commas(dump.objects),
                                       dump.is_cut ? ". The dump is cut, so these are lower bounds." : ""),
               .name_type = "Holder:",
               .palette = Palette::mem,
               .background = "grey",
               .inverted = true},
              file);
}

}  // namespace

HeapOutput heap_output(const std::string& path, std::string_view format_name) {
    struct Row {
        HeapFormat format;
        std::string_view name;
        std::string_view ending;
    };
    constexpr std::array formats{Row{HeapFormat::text, "text", ".txt"},
                                 Row{HeapFormat::json, "json", ".json"},
                                 Row{HeapFormat::html, "html", ".html"}, Row{HeapFormat::svg, "svg", ".svg"}};
    const auto* row = std::ranges::find_if(formats, [&](const Row& format) {
        return format_name.empty() ? is_stream_path(path) || boost::iends_with(path, format.ending)
                                   : format.name == format_name;
    });
    if (row == formats.end()) {
        throw format_name.empty()
            ? UsageError{fmt::format("The ending of {} names no format for a heap", path),
                         "Write .txt, .json, .html or .svg, or give --format."}
            : UsageError{fmt::format("There is no format '{}' for a heap", format_name),
                         "The formats are text, json, html and svg."};
    }
    check_writable(path);
    return {path, row->format};
}

uint64_t memory_for_outputs(const std::vector<HeapOutput>& outputs) {
    const bool is_ample = std::ranges::any_of(
        outputs, [](const HeapOutput& output) { return output.format != HeapFormat::text; });
    return is_ample ? 64 << 20 : 0;
}

void write_report(const ReportSource& source, const HeapOutput& output, const HeapWriteOptions& options) {
    const HeapView& view = *options.view;
    ReportOptions asked{ample_rows, ample_nodes, view.parts, options.class_name, options.shows_contents};
    const auto limit_to = [&](size_t usual) {
        asked.rows = asked.nodes = options.limit == 0 ? all_rows : options.limit.value_or(usual);
    };
    // The contents of strings and arrays are as secret as the dump.
    OutputFile file{output.path, options.shows_contents ? mode_t{0600} : mode_t{0666}};
    switch (output.format) {
        case HeapFormat::text:
            limit_to(view.usual_rows);
            file.write(view.text(source(asked)));
            break;
        case HeapFormat::json:
            // An array has no room to say what it left out.
            if (options.limit || view.name == "classes") {
                limit_to(all_rows);
            }
            asked.parts = view.members.empty() ? std::vector<Part>{} : view.parts;
            file.write(report_json(source(asked), view.members));
            break;
        case HeapFormat::html:
            asked.parts.clear();
            file.write(page_that_fits(source, asked, options.title));
            break;
        case HeapFormat::svg:
            asked.parts = {Part::holders};
            write_retained_graph(source(asked), options.title, file);
            break;
    }
    file.commit();
}

void write_growth(const Snapshot& before, const Snapshot& after, const HeapOutput& output,
                  const DiffOptions& options) {
    constexpr size_t usual_rows = 15;
    OutputFile file{output.path};
    if (output.format == HeapFormat::text) {
        file.write(growth_text(compare_heaps(before, after),
                               options.limit == 0 ? all_rows : options.limit.value_or(usual_rows)));
    } else if (output.format == HeapFormat::json) {
        file.write(growth_json(compare_heaps(before, after)));
    } else {
        if (!before.holders || !after.holders) {
            throw Error{fmt::format("{} would show holders, and {} gives only classes", output.path,
                                    (before.holders ? after : before).dump.name),
                        "Write .txt or .json."};
        }
        const auto side = [](const Snapshot& snapshot) {
            NamedProfile named{snapshot.dump.name, profile_of(snapshot.holders->rows(ample_nodes))};
            named.profile.info.warnings = snapshot.dump.warnings;
            return named;
        };
        output_for(output.path, output.format == HeapFormat::html ? "html" : "svg")
            .format->write_diff(exact_comparison(side(before), side(after)), {options.title, false}, file);
    }
    file.commit();
}

}  // namespace perf_java::heap
