#include "os/status.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <string>

#include "os/text.h"

namespace perf_java {
namespace {

constexpr std::string_view erase_line = "\r\033[K";
std::atomic<bool> progress_is_shown = false;

void print_line(std::string_view prefix, std::string_view text) {
    clear_progress();
    std::fputs((std::string{prefix} + printable(text) + '\n').c_str(), stderr);
}

}  // namespace

void print_status(std::string_view line) {
    print_line("", line);
}

void print_note(std::string_view line) {
    print_line("note: ", line);
}

void print_warning(std::string_view line) {
    print_line("warning: ", line);
}

void print_error(std::string_view cause, std::string_view fix) {
    print_line("error: ", cause);
    if (!fix.empty()) {
        print_line("  fix: ", fix);
    }
}

void show_progress(std::string_view line) {
    if (isatty(STDERR_FILENO) != 0) {
        std::fputs((std::string{erase_line} + printable(line)).c_str(), stderr);
        progress_is_shown = true;
    }
}

void clear_progress() {
    if (progress_is_shown.exchange(false)) {
        std::fwrite(erase_line.data(), 1, erase_line.size(), stderr);
    }
}

}  // namespace perf_java
