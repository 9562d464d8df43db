#pragma once

#include <string>

#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {

/// A command in a real terminal, on a tmux server of its own. The screen stays after the command ends.
class Terminal {
public:
    explicit Terminal(const Words& command, int columns = 120, int rows = 30);
    ~Terminal();

    std::string screen() const { return tmux({"capture-pane", "-p"}); }
    /// Throws, with the screen, if `text` does not appear.
    void wait_for_text(std::string_view text) const;
    /// Takes tmux's key names, such as "q", "Enter" or "C-c".
    void press(const Words& keys) const { tmux(Words{"send-keys"} + keys); }
    void resize(int columns, int rows) const;
    /// Waits for the command's end.
    int exit_status() const;

private:
    std::string tmux(const Words& arguments) const;

    TempFolder folder_;
};

}  // namespace perf_java::test
