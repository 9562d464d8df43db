#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/script_flags.h"
#include "formats/folded/write.h"
#include "os/short_run.h"
#include "profile/spelling.h"

namespace perf_java {
namespace {

/// `name`, `name-PID` or `name-PID/TID`, with `?` for an id that the input lacks.
std::string collapsed_root(const Profile& profile, ThreadId id, bool with_pid, bool with_tid) {
    const Thread& thread = profile.threads()[id];
    std::string root = thread.is_virtual ? thread_label(profile, id) : std::string{profile.text(thread.name)};
    std::ranges::replace(root, ' ', '_');
    const auto spell = [](int64_t number) { return number < 0 ? "?" : std::to_string(number); };
    if (id != 0 && (with_pid || with_tid)) {
        root += fmt::format("-{}{}", spell(thread.pid), with_tid ? "/" + spell(thread.tid) : "");
    }
    return root;
}

/// The periods or the samples, whichever is wanted. Input that lacks it gives what it has.
size_t collapsed_metric(const Profile& profile, bool counts_samples) {
    const auto found = std::ranges::find_if(profile.metrics(), [&](const Metric& metric) {
        return (metric.unit == "samples") == counts_samples;
    });
    return found == profile.metrics().end() ? 0 : found - profile.metrics().begin();
}

constexpr const char* stackcollapse_help = R"(Usage: perf-java stackcollapse [flags] [FILE]...

Examples:
  perf-java stackcollapse perf.data > out.folded
  perf-java stackcollapse --all perf-script.txt | perf-java flamegraph --colors java > out.svg

Folds the text of `perf script`, a perf.data or DTrace stacks into one line for each stack, as
stackcollapse-perf.pl and stackcollapse.pl do. With no file, it reads stdin.)";

int stackcollapse(Arguments arguments) {
    ReadOptions options;
    ScriptStyle& style = options.script.emplace();
    bool with_pid = false;
    bool with_tid = false;
    bool marks_all = false;
    bool counts_samples = false;
    Flags flags{stackcollapse_help};
    flags.under("What to count")
        .add("event-filter", "EVENT", options.event, "Keep this event (default: the first).")
        .add("samples", counts_samples, "Count samples in place of their periods.");
    flags.under("Frames and threads")
        .add("pid", with_pid, "Put the pid after each thread's name.")
        .add("tid", with_tid, "Put the pid and the thread's id after each thread's name.")
        .add("kernel", style.mark_kernel, "Mark kernel frames with _[k].")
        .add("jit", style.mark_jit, "Mark JIT-compiled frames with _[j].")
        .add("all", marks_all, "Mark both kernel frames and JIT-compiled frames.")
        .add("addrs", style.addresses, "Show the addresses that have no name.")
        .add("inline", style.native_inlines, "Expand inlined native calls, from debug information.")
        .add("context", style.inline_context, "With --inline, add the source file and line.")
        .add("srcline", style.source_lines, "Add the rows of `perf script -F +srcline` to the names.")
        .add("map", "FILE", options.map_path, "Name the addresses in DTrace stacks from this perf map.");
    const std::vector<std::string> paths = parse_script_flags(flags, arguments);
    style.mark_kernel |= marks_all;
    style.mark_jit |= marks_all;

    tune_malloc_for_short_run();
    const Profile profile = read_and_warn(paths, options);

    OutputFile output{"-"};
    write_folded(
        profile,
        {.metric = collapsed_metric(profile, counts_samples),
         .thread_root = [&](ThreadId id) { return collapsed_root(profile, id, with_pid, with_tid); }},
        output);
    output.commit();
    return 0;
}

const Command stackcollapse_command{"stackcollapse", stackcollapse};

}  // namespace
}  // namespace perf_java
