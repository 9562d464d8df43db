#include "protocol/method_pattern.h"

#include <algorithm>

#include "jit/method.h"

namespace perf_java {
namespace {

constexpr size_t longest_method_pattern = 2000;
/// The C library writes `x{9}` out, and in the JVM's memory.
constexpr size_t most_written_out = 20'000;

bool is_letter_or_digit(char letter) {
    return (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/// Turns RE2's syntax into POSIX's extended one, in which a backslash means nothing between brackets.
class PosixTranslation {
public:
    explicit PosixTranslation(std::string_view expression) : rest_{expression} {
        flags |= take("(?i)") ? REG_ICASE : 0;
        while (!rest_.empty() && problem.empty()) {
            translate_next();
        }
    }

    std::string text;
    int flags = REG_EXTENDED | REG_NOSUB;
    std::string problem;

private:
    bool take(std::string_view start) {
        const bool is_there = rest_.starts_with(start);
        rest_.remove_prefix(is_there ? start.size() : 0);
        return is_there;
    }

    char take_letter() {
        const char letter = rest_.empty() ? '\0' : rest_.front();
        rest_.remove_prefix(rest_.empty() ? 0 : 1);
        return letter;
    }

    void translate_next() {
        if (take("(?:")) {
            text += '(';
        } else if (take("(?")) {
            problem = "of the groups that begin with (? it takes only (?: and a leading (?i)";
        } else if (take("\\b")) {
            text += "\\b";
        } else if (take("[")) {
            translate_brackets();
        } else if (rest_.starts_with('\\')) {
            const std::string members = take_member();
            const bool is_special =
                std::string_view{"^.[$()|*+?{\\"}.find(members[0]) != std::string_view::npos;
            text += members.size() > 1 ? '[' + members + ']' : is_special ? '\\' + members : members;
        } else {
            const char letter = take_letter();
            text += letter;
            if (letter == '{') {
                count_repeats();
            }
            // Whether a repeat is lazy does not change whether there is a match.
            if (std::string_view{"*+?}"}.find(letter) != std::string_view::npos) {
                take("?");
            }
        }
    }

    void count_repeats() {
        size_t most = 0;
        size_t number = 0;
        for (const char letter : rest_.substr(0, rest_.find('}'))) {
            number = letter == ',' ? 0 : std::min(number * 10 + (letter - '0'), most_written_out);
            most = std::max(most, number);
        }
        repeats_ = std::min(repeats_ * std::max<size_t>(most, 1), most_written_out + 1);
        if (repeats_ * text.size() > most_written_out) {
            problem = "its counts in { } are too large";
        }
    }

    /// One character, or the ranges of a class.
    std::string take_member() {
        if (take("\\d")) {
            return "0-9";
        }
        if (take("\\w")) {
            return "0-9A-Z_a-z";
        }
        const bool is_escaped = take("\\");
        const char letter = take_letter();
        if (letter == '\0' || (is_escaped && is_letter_or_digit(letter))) {
            problem = "a backslash must come before d, w, b or a sign";
        }
        return {letter};
    }

    void translate_brackets() {
        text += take("^") ? "[^" : "[";
        std::string members;
        std::string last;
        for (bool is_first = true; problem.empty() && (is_first || !take("]")); is_first = false) {
            if (rest_.empty()) {
                problem = "a [ is not closed";
            } else if (const size_t end = rest_.find(":]");
                       rest_.starts_with("[:") && end != std::string_view::npos) {
                members += rest_.substr(0, end + 2);
                rest_.remove_prefix(end + 2);
            } else if (take("\\-") || ((is_first || rest_.starts_with("-]")) && take("-"))) {
                last = "-";
            } else if (const std::string member = take_member();
                       member == "]" || member == "[" || member == "^") {
                problem = "it takes no [, ] or ^ inside brackets";
            } else {
                members += member;
            }
        }
        text += members + last + ']';
    }

    std::string_view rest_;
    size_t repeats_ = 1;
};

}  // namespace

std::string dotted_name(std::string_view class_name, std::string_view method) {
    std::string name = clean_name(class_name);
    std::ranges::replace(name, '/', '.');
    return method.empty() ? name : name + '.' + clean_name(method);
}

MethodPattern::MethodPattern(std::string_view expression) {
    const PosixTranslation posix{expression.substr(0, longest_method_pattern)};
    problem_ = expression.size() > longest_method_pattern ? "it is longer than 2,000 bytes"
               : c_locale_ == nullptr                     ? "there is no memory for it"
                                                          : posix.problem;
    if (!problem_.empty()) {
        return;
    }
    locale_t before = uselocale(c_locale_);
    char cause[100] = "";
    if (const int error = regcomp(&compiled_, posix.text.c_str(), posix.flags); error != 0) {
        regerror(error, &compiled_, cause, sizeof cause);
    }
    uselocale(before);
    problem_ = cause;
}

MethodPattern::~MethodPattern() {
    if (problem_.empty()) {
        regfree(&compiled_);
    }
    if (c_locale_ != nullptr) {
        freelocale(c_locale_);
    }
}

bool MethodPattern::matches(std::string_view class_name, std::string_view method) const {
    const std::string name = dotted_name(class_name, method);
    locale_t before = uselocale(c_locale_);
    const bool is_match = problem_.empty() && regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0;
    uselocale(before);
    return is_match;
}

}  // namespace perf_java
