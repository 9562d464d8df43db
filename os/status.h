#pragma once

#include <string_view>

/// Lines for the user, on stderr. All text passes through `printable`, so names cannot steer a terminal.
namespace perf_java {

void print_status(std::string_view line);
void print_note(std::string_view line);
void print_warning(std::string_view line);
void print_error(std::string_view cause, std::string_view fix);

/// Shows a line that the next one replaces. Does nothing off a terminal.
void show_progress(std::string_view line);
void clear_progress();

}  // namespace perf_java
