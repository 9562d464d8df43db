#include "cli/top/screen.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <map>

#include "os/error.h"
#include "os/fd.h"

namespace perf_java {
namespace {

/// The alternate screen, with no cursor and no wrapping. So a row with wide letters cannot spill into the
/// next.
constexpr std::string_view enter_full_screen = "\033[?1049h\033[?25l\033[?7l";
/// On a terminal without an alternate screen, the shell goes on in the last row.
constexpr std::string_view leave_full_screen = "\033[m\033[999H\033[K\033[?7h\033[?25h\033[?1049l";
constexpr std::string_view clear_screen = "\033[m\033[2J";

/// In the order of `TopLine::Style`: plain, bold, bold and underlined, and reversed.
constexpr std::string_view attributes_of_style[] = {"0", "0;1", "0;1;4", "0;7"};

/// Set by a SIGTSTP from another process.
volatile std::sig_atomic_t is_told_to_stop = 0;

/// A terminal that has hung up takes nothing, and the recording still has to end in order.
void send_to_terminal(std::string_view bytes) {
    failure_of([&] { write_all(STDOUT_FILENO, bytes, "the terminal"); });
}

std::string_view first_characters(std::string_view utf8, size_t count) {
    size_t end = 0;
    while (end < utf8.size() && ((utf8[end] & 0xc0) == 0x80 || count-- > 0)) {
        ++end;
    }
    return utf8.substr(0, end);
}

/// Only the terminal knows how wide each letter is. So the row is filled first, and the text goes over that.
std::string drawing_of_row(size_t row, const TopLine& line, size_t columns) {
    const bool shows_blanks = line.style == TopLine::Style::heading || line.style == TopLine::Style::selected;
    return fmt::format(
        "\033[{}H\033[{}m{}\r{}", row + 1, attributes_of_style[static_cast<size_t>(line.style)],
        shows_blanks ? std::string(columns, ' ') : "\033[K", first_characters(line.text, columns));
}

/// `sequence` is what follows "ESC [" or "ESC O". Home and End differ between xterm, the VT220 and rxvt.
std::string key_of_sequence(std::string_view sequence) {
    static const std::map<std::string_view, std::string> names{
        {"A", "Up"},    {"B", "Down"}, {"5~", "PageUp"}, {"6~", "PageDown"}, {"H", "Home"}, {"1~", "Home"},
        {"7~", "Home"}, {"F", "End"},  {"4~", "End"},    {"8~", "End"},      {"M", "Enter"}};
    const auto named = names.find(sequence);
    return named != names.end() ? named->second : "";
}

}  // namespace

std::unique_ptr<Screen> Screen::open() {
    const char* setting = std::getenv("TERM");
    const std::string_view kind = setting != nullptr ? setting : "";
    if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0 || kind.empty() || kind == "dumb" ||
        kind == "unknown") {
        return nullptr;
    }
    return std::make_unique<Screen>();
}

Screen::Screen() {
    take_terminal();
}

Screen::~Screen() {
    give_terminal_back();
}

Screen::Size Screen::size_of_terminal() {
    winsize size{};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_col > 0 && size.ws_row > 0 ? Size{size.ws_col, size.ws_row} : Size{80, 24};
}

void Screen::take_terminal() {
    // In the background this stops us until we are in front, where the settings are no longer the shell's
    // own.
    tcdrain(STDIN_FILENO);
    tcgetattr(STDIN_FILENO, &users_settings_);
    termios settings = users_settings_;
    settings.c_lflag &= ~(ICANON | ECHO);
    settings.c_cc[VMIN] = 0;
    settings.c_cc[VTIME] = 0;
    // Ctrl-Z comes as a key, so that the terminal can be given back first.
    settings.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    std::signal(SIGTSTP, [](int) { is_told_to_stop = 1; });
    send_to_terminal(enter_full_screen);
    shown_.clear();
}

void Screen::give_terminal_back() const {
    send_to_terminal(leave_full_screen);
    tcsetattr(STDIN_FILENO, TCSANOW, &users_settings_);
    std::signal(SIGTSTP, SIG_DFL);
}

void Screen::suspend(pid_t processes) {
    give_terminal_back();
    kill(processes, SIGTSTP);
    take_terminal();
}

void Screen::draw(TopView& view) {
    if (const Size size = size_of_terminal(); size != size_) {
        size_ = size;
        shown_.clear();
    }
    std::string changes{shown_.empty() ? clear_screen : ""};
    std::vector<TopLine> lines = view.lines(size_.columns, size_.rows);
    lines.resize(size_.rows);
    shown_.resize(size_.rows);
    for (size_t row = 0; row < size_.rows; ++row) {
        if (std::string drawing = drawing_of_row(row, lines[row], size_.columns); drawing != shown_[row]) {
            changes += drawing;
            shown_[row] = std::move(drawing);
        }
    }
    send_to_terminal(changes);
}

bool Screen::read_input(int milliseconds) {
    std::array<char, 256> bytes;
    const ssize_t size = wait_readable(STDIN_FILENO, std::chrono::milliseconds{milliseconds})
                             ? read(STDIN_FILENO, bytes.data(), bytes.size())
                             : 0;
    input_.append(bytes.data(), std::max<ssize_t>(size, 0));
    return size > 0;
}

/// After an ESC. If nothing follows at once, it was the key itself.
std::string Screen::take_escape_sequence() {
    constexpr int longest_gap_ms = 50;
    if ((input_.empty() && !read_input(longest_gap_ms)) || (input_[0] != '[' && input_[0] != 'O')) {
        return "Escape";
    }
    size_t last = 1;
    while ((last < input_.size() || read_input(longest_gap_ms)) && input_[last] < '@') {
        ++last;
    }
    std::string key = key_of_sequence(input_.substr(1, last));
    input_.erase(0, last + 1);
    return key;
}

std::optional<std::string> Screen::next_key() {
    if (is_told_to_stop != 0) {
        is_told_to_stop = 0;
        suspend(getpid());
        return "";
    }
    if (input_.empty() && !read_input(0)) {
        if (const Size size = size_of_terminal(); size != size_) {
            size_ = size;
            shown_.clear();
            return "";
        }
        return std::nullopt;
    }
    const char key = input_.front();
    input_.erase(0, 1);
    switch (key) {
        case '\033':
            return take_escape_sequence();
        case '\r':
        case '\n':
            return "Enter";
        case '\b':
        case '\177':
            return "Backspace";
        case CTRL('L'):
            shown_.clear();
            return "";
        case CTRL('Z'):
            suspend(0);
            return "";
        default:
            return std::string(1, key);
    }
}

}  // namespace perf_java
