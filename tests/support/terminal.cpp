#include "tests/support/terminal.h"

#include <fmt/core.h>

#include "os/error.h"
#include "os/text.h"

namespace perf_java::test {

Terminal::Terminal(const Words& command, int columns, int rows) {
    // The shell outlives Ctrl-C, so as to keep the status and the screen.
    const std::string script = R"(trap : INT; "$@"; echo $? > "$0"; exec sleep 600)";
    tmux(Words{"new-session", "-d", "-x", std::to_string(columns), "-y", std::to_string(rows), "sh", "-c",
               script, folder_ / "status"} +
         command);
}

Terminal::~Terminal() {
    run_program({"tmux", "-S", folder_ / "socket", "kill-server"});
}

void Terminal::wait_for_text(std::string_view text) const {
    if (!eventually([&] { return contains(screen(), text); })) {
        throw Error{fmt::format("'{}' never appeared on this screen:\n{}", text, screen())};
    }
}

void Terminal::resize(int columns, int rows) const {
    tmux({"resize-window", "-x", std::to_string(columns), "-y", std::to_string(rows)});
}

int Terminal::exit_status() const {
    const auto status = [&] {
        return parse_integer<int>(trim(try_read_file(folder_ / "status").value_or("")));
    };
    if (!eventually([&] { return status().has_value(); })) {
        throw Error{fmt::format("The command did not end. The screen:\n{}", screen())};
    }
    return *status();
}

std::string Terminal::tmux(const Words& arguments) const {
    const Finished finished =
        run_program(Words{"tmux", "-u", "-f", "/dev/null", "-S", folder_ / "socket"} + arguments, {},
                    {.environment = {"LC_ALL=C.UTF-8"}});
    if (finished.status != 0) {
        throw Error{"tmux failed: " + finished.err};
    }
    return finished.out;
}

}  // namespace perf_java::test
