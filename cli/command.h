#pragma once

#include <map>
#include <string_view>

#include "os/flags.h"

namespace perf_java {

/// A subcommand of perf-java. Defining a constant of this type adds it to the program.
class Command {
public:
    using Body = int (*)(Arguments arguments);

    Command(std::string_view name, std::string_view summary, Body body) : summary{summary}, body{body} {
        all().emplace(name, this);
    }

    static std::map<std::string_view, const Command*>& all() {
        static std::map<std::string_view, const Command*> commands;
        return commands;
    }

    const std::string_view summary;
    const Body body;
};

}  // namespace perf_java
