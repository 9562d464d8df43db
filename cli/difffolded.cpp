#include <re2/re2.h>

#include "cli/command.h"
#include "cli/script_flags.h"
#include "formats/folded/write.h"
#include "os/error.h"
#include "profile/merge.h"

namespace perf_java {
namespace {

std::string with_masked_addresses(std::string name) {
    static const RE2 address{"0x[0-9a-fA-F]+", RE2::Latin1};
    RE2::GlobalReplace(&name, address, "0x...");
    return name;
}

constexpr const char* difffolded_help = R"(Usage: perf-java difffolded [flags] BEFORE AFTER

Examples:
  perf-java difffolded -n before.folded after.folded | perf-java flamegraph > change.svg

Joins two files of folded stacks into lines with two counts, as difffolded.pl does.
`perf-java flamegraph` draws the result.)";

int difffolded(Arguments arguments) {
    bool normalize = false;
    bool masks_addresses = false;
    Flags flags{difffolded_help};
    flags.add("normalize,n", normalize, "Scale the first file's counts to the second's total.")
        .add("strip-hex,s", masks_addresses, "Replace each hex address in a name with '0x...'.");
    const std::vector<std::string> paths = parse_flags(flags, arguments);
    if (paths.size() != 2) {
        throw UsageError{"difffolded needs two files", "Usage: perf-java difffolded [-n] [-s] BEFORE AFTER"};
    }
    const ReadOptions options{.script = ScriptStyle{}};
    const NamedProfile before{paths.front(), read_and_warn({paths.front()}, options)};
    const NamedProfile after{paths.back(), read_and_warn({paths.back()}, options)};
    check_same_unit(before, after, "compare");

    Profile both = compared(before.profile, after.profile, normalize);
    for (FrameId id = 0; masks_addresses && id < both.frames().size(); ++id) {
        both.rename(id, with_masked_addresses(std::string{both.name(id)}));
    }
    OutputFile output{"-"};
    write_folded(both, {.has_baseline = true}, output);
    output.commit();
    return 0;
}

const Command difffolded_command{"difffolded", difffolded};

}  // namespace
}  // namespace perf_java
