#include "cli/top/screen.h"

#include <unistd.h>

#include <clocale>
#include <cwchar>
#include <map>

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace perf_java {
namespace {

/// Exactly `width` columns. What the locale cannot show is "?".
std::wstring fitted_to_columns(std::string_view text, int width) {
    std::wstring line;
    while (!text.empty()) {
        std::mbstate_t state{};
        wchar_t character = 0;
        size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
        if (length == 0 || length > text.size()) {
            length = 1;
            character = L'?';
        }
        character = wcwidth(character) < 0 ? L'?' : character;
        if (wcwidth(character) > width) {
            break;
        }
        line += character;
        width -= wcwidth(character);
        text.remove_prefix(length);
    }
    return line.append(width, L' ');
}

/// In the order of `TopLine::Style`.
constexpr attr_t attributes_of_style[] = {A_NORMAL, A_BOLD, A_BOLD | A_UNDERLINE, A_REVERSE};

}  // namespace

std::unique_ptr<Screen> Screen::open() {
    if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
        return nullptr;
    }
    std::setlocale(LC_CTYPE, "");
    SCREEN* terminal = newterm(nullptr, stdout, stdin);
    if (terminal == nullptr) {
        return nullptr;
    }
    auto opened = std::make_unique<Screen>(terminal);
    if (tigetstr("cup") == nullptr) {
        return nullptr;
    }
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(50);
    curs_set(0);
    return opened;
}

Screen::~Screen() {
    endwin();
    delscreen(terminal_);
}

void Screen::draw(TopView& view) {
    int row = 0;
    for (const TopLine& line : view.lines(COLS, LINES)) {
        attr_set(attributes_of_style[static_cast<size_t>(line.style)], 0, nullptr);
        mvaddwstr(row++, 0, fitted_to_columns(line.text, COLS).c_str());
    }
    refresh();
}

std::optional<std::string> Screen::next_key() {
    static const std::map<int, std::string> names{{KEY_UP, "Up"},        {KEY_DOWN, "Down"},
                                                  {KEY_PPAGE, "PageUp"}, {KEY_NPAGE, "PageDown"},
                                                  {KEY_HOME, "Home"},    {KEY_END, "End"},
                                                  {KEY_ENTER, "Enter"},  {'\n', "Enter"},
                                                  {'\033', "Escape"},    {KEY_BACKSPACE, "Backspace"},
                                                  {'\b', "Backspace"},   {'\177', "Backspace"}};
    const int key = getch();
    if (key == ERR) {
        return std::nullopt;
    }
    if (const auto named = names.find(key); named != names.end()) {
        return named->second;
    }
    if (key == '\f') {
        clearok(curscr, true);
    }
    return key >= KEY_MIN ? "" : std::string(1, static_cast<char>(key));
}

}  // namespace perf_java
