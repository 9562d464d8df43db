#include "record/hprof/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "os/error.h"
#include "os/text.h"

namespace perf_java::hprof {
namespace {

/// The place of each option that is `y` or `n`. Null for those that were for Solaris or for debugging HPROF.
const std::map<std::string_view, bool Options::*> yes_or_no_options{{"monitor", &Options::monitor},
                                                                    {"lineno", &Options::lineno},
                                                                    {"thread", &Options::thread},
                                                                    {"doe", &Options::dumps_on_exit},
                                                                    {"force", &Options::force},
                                                                    {"verbose", &Options::verbose},
                                                                    {"primfields", &Options::primfields},
                                                                    {"primarrays", &Options::primarrays},
                                                                    {"msa", nullptr},
                                                                    {"gc_okay", nullptr},
                                                                    {"coredump", nullptr},
                                                                    {"errorexit", nullptr},
                                                                    {"pause", nullptr},
                                                                    {"debug", nullptr},
                                                                    {"precrash", nullptr},
                                                                    {"X", nullptr}};

struct OptionSetting {
    std::string_view name;
    std::string_view value;

    [[noreturn]] void refuse(std::string_view wanted) const {
        throw Error{fmt::format("{} must be {}", name, wanted)};
    }

    void require_one_of(std::string_view choices) const {
        if (std::ranges::count(split(choices, "|"), value) == 0) {
            refuse(choices);
        }
    }

    int32_t whole_number(int32_t least) const {
        const std::optional<int32_t> number = parse_integer<int32_t>(value);
        if (!number || *number < least) {
            refuse(fmt::format("a whole number, {} or more", least));
        }
        return *number;
    }

    double share() const {
        double number = 0;
        const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
        if (error != std::errc{} || end != value.end() || !std::isfinite(number) || number < 0) {
            refuse("a number, 0 or more");
        }
        return number;
    }

    NetAddress address() const {
        const size_t colon = value.rfind(':');
        std::string_view host = value.substr(0, colon);
        if (host.starts_with('[') && host.ends_with(']')) {
            host = host.substr(1, host.size() - 2);
        }
        const auto port =
            colon != value.npos ? parse_integer<uint16_t>(value.substr(colon + 1)) : std::nullopt;
        if (host.empty() || port.value_or(0) == 0) {
            refuse("HOST:PORT");
        }
        return {std::string{host}, *port};
    }
};

void set_destination(const OptionSetting& setting, Options& options) {
    if (!options.file.empty() || options.net) {
        throw Error{"There can be only one file or net"};
    }
    if (setting.name == "net") {
        options.net = setting.address();
    } else if (options.file = setting.value; options.file.empty()) {
        setting.refuse("a path");
    }
}

void apply_setting(const OptionSetting& setting, Options& options) {
    const auto [name, value] = setting;
    if (const auto found = yes_or_no_options.find(name); found != yes_or_no_options.end()) {
        setting.require_one_of("y|n");
        if (found->second != nullptr) {
            options.*found->second = value == "y";
        }
    } else if (name == "heap") {
        setting.require_one_of("dump|sites|all");
        options.heap_dump |= value != "sites";
        options.heap_sites |= value != "dump";
    } else if (name == "cpu") {
        setting.require_one_of("y|samples|times|old");
        options.cpu_samples |= value == "samples" || value == "y";
        options.cpu_times |= value == "times" || value == "old";
        options.cpu_old |= value == "old";
    } else if (name == "format") {
        setting.require_one_of("a|b");
        options.is_binary = value == "b";
    } else if (name == "file" || name == "net") {
        set_destination(setting, options);
    } else if (name == "depth") {
        options.depth = setting.whole_number(0);
    } else if (name == "interval") {
        options.interval = std::chrono::milliseconds{setting.whole_number(1)};
    } else if (name == "cutoff") {
        options.cutoff = setting.share();
    } else if (name != "logflags" && name != "debugflags") {
        throw Error{fmt::format("Unknown option: {}", name)};
    }
}

void fill_in_defaults(Options& options) {
    if (options.is_binary && (options.monitor || options.cpu_times)) {
        throw Error{
            fmt::format("format=b has no place for {}", options.monitor ? "monitor=y" : "cpu=times|old")};
    }
    if (!options.heap_sites && !options.heap_dump && !options.cpu_samples && !options.cpu_times &&
        !options.monitor) {
        options.heap_sites = options.heap_dump = true;
    }
    if (options.file.empty() && !options.net) {
        options.file = options.is_binary ? "java.hprof" : "java.hprof.txt";
    }
}

}  // namespace

Options parse_options(std::string_view text, std::string_view from_environment) {
    if (text == "help") {
        return {.wants_help = true};
    }
    const std::string all =
        fmt::format("{}{}{}", text, text.empty() || from_environment.empty() ? "" : ",", from_environment);
    Options options;
    const std::optional<Error> mistake = failure_of([&] {
        for (const std::string_view word : split(all, ",")) {
            const size_t equals = std::min(word.find('='), word.size());
            apply_setting({word.substr(0, equals), word.substr(std::min(equals + 1, word.size()))}, options);
        }
        fill_in_defaults(options);
    });
    if (mistake) {
        throw Error{fmt::format("hprof option error: {} ({})", mistake->what(), all),
                    "-agentlib:hprof=help lists the options."};
    }
    return options;
}

std::string_view options_help() {
    return R"(Usage: java -agentlib:hprof[=NAME=VALUE,...] ...
       java -Xrunhprof[:NAME=VALUE,...] ...

perf-java's stand-in for HPROF. It dumps when the JVM exits, and on each SIGQUIT.

Option                 Default         Meaning
heap=dump|sites|all    all, if alone   The live objects; what each stack allocated; both
cpu=samples|times|old  off             Samples of CPU time; calls and their times; those by caller
monitor=y|n            n               Waits, contended locks and their owners
format=a|b             a               Text or binary
file=PATH              java.hprof.txt  Where to write; java.hprof for binary
net=HOST:PORT          off             Send the output there instead
depth=N                4               The frames in a trace
interval=MS            10              The CPU time between a thread's samples
cutoff=SHARE           0.0001          Leave out the rows with less
lineno=y|n             y               Lines in traces
thread=y|n             n               Keep each thread's traces apart
doe=y|n                y               Dump on exit
force=y|n              y               Replace a file that is there; n puts the pid in the name
verbose=y|n            y               Announce each dump on stderr

What _JAVA_HPROF_OPTIONS holds is added at the end.

Example: java -agentlib:hprof=cpu=samples,depth=20 -jar app.jar
         perf-java report java.hprof.txt -o app.html
)";
}

}  // namespace perf_java::hprof
