#pragma once

#include <map>
#include <string_view>

#include "os/error.h"
#include "os/flags.h"

namespace perf_java {

/// A subcommand of perf-java. Defining a constant of this type adds it to the program. Those that are for
/// users also have a line in the overview in main.cpp.
class Command {
public:
    using Body = int (*)(Arguments arguments);

    Command(std::string_view name, Body body) : body{body} { all().emplace(name, this); }

    static std::map<std::string_view, const Command*>& all() {
        static std::map<std::string_view, const Command*> commands;
        return commands;
    }

    const Body body;
};

/// Ends the command with success.
struct HelpWasShown {};

/// Sets the flags' targets, and gives the other arguments. Throws UsageError, or HelpWasShown after `--help`.
inline std::vector<std::string> parse_flags(Flags& flags, Arguments arguments) {
    const std::optional<std::vector<std::string>> others = flags.parse(arguments);
    return others ? *others : throw HelpWasShown{};
}

inline std::string only_jvm_name(const std::vector<std::string>& arguments) {
    if (arguments.size() != 1) {
        throw UsageError{"Name one JVM, by its pid, main class or jar", "`perf-java list` shows the JVMs."};
    }
    return arguments.front();
}

}  // namespace perf_java
