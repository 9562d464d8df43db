#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/top/top_view.h"

struct screen;

namespace perf_java {

/// The whole terminal, through ncurses, for as long as this object lives.
class Screen {
public:
    /// Null unless stdin and stdout are a terminal that can place its cursor.
    static std::unique_ptr<Screen> open();
    explicit Screen(::screen* terminal) : terminal_{terminal} {}
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    void draw(TopView& view);
    /// A key as `TopView::press` names it, or "" for what only needs a new drawing. Never waits.
    std::optional<std::string> next_key();

private:
    ::screen* terminal_;
};

}  // namespace perf_java
