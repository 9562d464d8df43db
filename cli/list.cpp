#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "attach/load/attach.h"
#include "cli/command.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java {
namespace {

struct ListedJvm {
    Jvm jvm;
    std::optional<Error> obstacle;
};

void print_jvm_table(const std::vector<ListedJvm>& jvms) {
    using Row = std::array<std::string, 6>;
    const auto cell = [](const std::string& text) { return text.empty() ? "-" : printable(text); };
    std::vector<Row> rows{{"PID", "USER", "JDK", "CONTAINER", "ATTACH", "MAIN"}};
    for (const auto& [jvm, obstacle] : jvms) {
        const char* attach = obstacle ? "no" : jvm.flags.dynamic_agent_loading == false ? "no agents" : "yes";
        rows.push_back({std::to_string(jvm.pid), cell(user_name(jvm.uid)), cell(jvm.release),
                        cell(jvm.container), attach, cell(jvm.main_class)});
    }
    std::array<size_t, 5> widths{};
    for (const Row& row : rows) {
        for (size_t i = 0; i < widths.size(); ++i) {
            widths[i] = std::max(widths[i], row[i].size());
        }
    }
    for (const Row& row : rows) {
        for (size_t i = 0; i < widths.size(); ++i) {
            fmt::print("{:<{}}  ", row[i], widths[i]);
        }
        fmt::print("{}\n", row.back());
    }
    std::fflush(stdout);
    for (const ListedJvm& listed : jvms) {
        if (listed.obstacle) {
            print_note(listed.obstacle->what());
        }
    }
}

void print_jvms_as_json(const std::vector<ListedJvm>& jvms) {
    using Json = nlohmann::ordered_json;
    const auto text_or_null = [](const std::string& text) {
        return text.empty() ? Json{} : Json(printable(text));
    };
    Json list = Json::array();
    for (const auto& [jvm, obstacle] : jvms) {
        list.push_back({{"pid", jvm.pid},
                        {"nspid", jvm.nspid},
                        {"uid", jvm.uid},
                        {"user", text_or_null(user_name(jvm.uid))},
                        {"version", jvm.version == 0 ? Json{} : Json(jvm.version)},
                        {"release", text_or_null(jvm.release)},
                        {"container", text_or_null(jvm.container)},
                        {"main_class", text_or_null(jvm.main_class)},
                        {"attachable", !obstacle},
                        {"obstacle", text_or_null(obstacle ? obstacle->what() : "")},
                        {"accepts_agents", !obstacle && jvm.flags.dynamic_agent_loading != false},
                        {"agent_loaded", jvm.agent_is_loaded}});
    }
    fmt::print("{}\n", list.dump(2));
}

constexpr const char* list_help = R"(Usage: perf-java list [--json]

Examples:
  perf-java list         # your own JVMs or, as root, all on this host
  perf-java list --json  # the same, for a program

Lists the JVMs that you may profile, with their pids, users, JDKs and containers. It sends no signal
and loads nothing into them.)";

int list_jvms(Arguments arguments) {
    bool as_json = false;
    Flags flags{list_help};
    flags.under("Output").add("json", as_json, "Print a JSON array in place of the table.");
    if (const std::vector<std::string> others = parse_flags(flags, arguments); !others.empty()) {
        throw UsageError{fmt::format("list cannot take '{}'", others.front()),
                         "Usage: perf-java list [--json]"};
    }
    std::vector<ListedJvm> jvms;
    for (const Jvm& jvm : all_jvms()) {
        jvms.push_back({jvm, attach_obstacle(jvm)});
    }
    as_json ? print_jvms_as_json(jvms) : print_jvm_table(jvms);
    if (geteuid() != 0 && !as_json) {
        print_note("These are your own JVMs. Root sees those of all users.");
    }
    return 0;
}

const Command list_command{"list", list_jvms};

}  // namespace
}  // namespace perf_java
