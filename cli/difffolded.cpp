#include <algorithm>

#include "cli/command.h"
#include "cli/script_flags.h"
#include "formats/folded/write.h"
#include "os/error.h"
#include "profile/merge.h"

namespace perf_java {
namespace {

std::string with_masked_addresses(std::string_view name) {
    std::string masked;
    for (size_t start = name.find("0x"); start != std::string_view::npos; start = name.find("0x")) {
        const size_t end = std::min(name.find_first_not_of("0123456789abcdefABCDEF", start + 2), name.size());
        masked.append(name.substr(0, start + 2)).append(end > start + 2 ? "..." : "");
        name.remove_prefix(end);
    }
    return masked.append(name);
}

int difffolded(Arguments arguments) {
    bool normalize = false;
    bool masks_addresses = false;
    Flags flags{
        "perf-java difffolded [flags] BEFORE AFTER\n\n"
        "Joins two files of folded stacks into lines with two counts, as difffolded.pl does.\n"
        "`perf-java flamegraph` draws them."};
    flags.add("normalize,n", normalize, "Scale the first file's counts to the second's total.")
        .add("strip-hex,s", masks_addresses, "Turn each hex address into 0x...");
    const std::optional<std::vector<std::string>> paths = flags.parse(arguments);
    if (!paths) {
        return 0;
    }
    if (paths->size() != 2) {
        throw UsageError{"difffolded needs two files", "Usage: perf-java difffolded [-n] [-s] BEFORE AFTER"};
    }
    const ReadOptions options{.script = ScriptStyle{}};
    const NamedProfile before{paths->front(), read_and_warn({paths->front()}, options)};
    const NamedProfile after{paths->back(), read_and_warn({paths->back()}, options)};
    check_same_unit(before, after, "compare");

    Profile both = compared(before.profile, after.profile, normalize);
    for (FrameId id = 0; masks_addresses && id < both.frames().size(); ++id) {
        both.rename(id, with_masked_addresses(both.name(id)));
    }
    OutputFile output{"-"};
    write_folded(both, {.has_baseline = true}, output);
    output.commit();
    return 0;
}

const Command difffolded_command{"difffolded", "Join two folded files, as difffolded.pl does", difffolded};

}  // namespace
}  // namespace perf_java
