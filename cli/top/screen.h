#pragma once

#include <termios.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/top/top_view.h"

namespace perf_java {

/// The whole terminal, for as long as this object lives.
///
/// It writes UTF-8, and those sequences of the VT100 and xterm that all terminals of today have. curses would
/// need a terminfo database and a locale, and many containers have neither.
class Screen {
public:
    /// Null unless stdin and stdout are a terminal, and TERM is set and not "dumb".
    static std::unique_ptr<Screen> open();
    Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    void draw(TopView& view);
    /// A key as `TopView::press` names it, or "" for what only needs a new drawing. It waits for no key.
    std::optional<std::string> next_key();

private:
    struct Size {
        size_t columns = 0;
        size_t rows = 0;
        bool operator==(const Size&) const = default;
    };

    static Size size_of_terminal();
    void take_terminal();
    void give_terminal_back() const;
    /// Stops those processes, as `kill` counts them, with the terminal given back meanwhile.
    void suspend(pid_t processes);
    bool read_input(int milliseconds);
    std::string take_escape_sequence();

    termios users_settings_{};
    Size size_;
    /// What drew each row. Empty when the screen is to be cleared first.
    std::vector<std::string> shown_;
    std::string input_;
};

}  // namespace perf_java
