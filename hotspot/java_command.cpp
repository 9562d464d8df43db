#include "hotspot/java_command.h"

#include <algorithm>

#include "os/text.h"

namespace perf_java {
namespace {

using Strings = std::vector<std::string>;

constexpr std::string_view white_space = " \t\r\n\f";

/// Appends the character that a backslash before `at` escapes, and returns the last position that it used. A
/// backslash at the end of a line joins the next line.
size_t take_escape(std::string_view text, size_t at, std::string& word) {
    if (text[at] == '\n' || text[at] == '\r') {
        return std::min(text.find_first_not_of(white_space, at), text.size()) - 1;
    }
    const size_t control = std::string_view{"nrtf"}.find(text[at]);
    word += control == std::string_view::npos ? text[at] : "\n\r\t\f"[control];
    return at;
}

/// Splits at white space outside quotes. In a file, `#` starts a comment, quotes hold escapes, and a line's
/// end closes a quote (nextToken in the launcher's libjli/args.c).
Strings option_words(std::string_view text, bool is_file) {
    Strings words;
    bool is_in_word = false;
    char quote = 0;
    for (size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        quote = is_file && (c == '\n' || c == '\r') ? '\0' : quote;
        if (quote == 0 && (contains(white_space, {&c, 1}) || (c == '#' && is_file))) {
            i = c == '#' ? std::min(text.find('\n', i), text.size()) : i;
            is_in_word = false;
            continue;
        }
        if (!is_in_word) {
            words.emplace_back();
            is_in_word = true;
        }
        if (is_file && quote != 0 && c == '\\' && i + 1 < text.size()) {
            i = take_escape(text, i + 1, words.back());
        } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
            quote = quote == 0 ? c : '\0';
        } else {
            words.back() += c;
        }
    }
    return words;
}

Strings variable_words(const Strings& environment, const std::string& name) {
    const auto found = std::ranges::find_if(
        environment, [&](const std::string& variable) { return variable.starts_with(name + "="); });
    return found == environment.end() ? Strings{} : option_words(found->substr(name.size() + 1), false);
}

void append_words(Strings& words, const Strings& more) {
    words.insert(words.end(), more.begin(), more.end());
}

bool takes_a_value(std::string_view option) {
    static const auto names = split(
        "-cp -classpath --class-path -p --module-path --upgrade-module-path --add-modules --limit-modules "
        "--add-exports --add-opens --add-reads --patch-module --enable-native-access --source",
        " ");
    return std::ranges::find(names, option) != names.end();
}

/// The options of the `java` launcher end at the main class, and so does its reading of @FILE
/// (checkArg in libjli/args.c).
void take_launcher_words(const Strings& words, const OptionsFileReader& read, JavaCommand& command) {
    bool is_value = false;
    bool lacks_a_file = false;
    for (const std::string& given : words) {
        const Strings expanded =
            given.starts_with('@') ? option_words(read(given.substr(1)), true) : Strings{given};
        lacks_a_file |= expanded.empty();
        command.has_argument_file |= given.starts_with('@');
        for (const std::string& word : expanded) {
            if (!is_value && (!word.starts_with('-') || word.starts_with("--module="))) {
                // If the main class was in a file that cannot be read, this is an argument of the program.
                command.main_class =
                    lacks_a_file ? "" : word.substr(word.starts_with('-') ? word.find('=') + 1 : 0);
                return;
            }
            if (!is_value) {
                command.options.push_back(word);
            }
            is_value = !is_value && takes_a_value(word);
        }
    }
}

/// A -XX:Flags file has lines such as "+PreserveFramePointer", and any other source overrides it.
Strings with_options_files(const Strings& options, const OptionsFileReader& read) {
    Strings from_flags_file;
    Strings others;
    for (const std::string& option : options) {
        const std::string value = option.substr(option.find('=') + 1);
        if (option.starts_with("-XX:VMOptionsFile=")) {
            append_words(others, option_words(read(value), false));
        } else if (option.starts_with("-XX:Flags=")) {
            for (const std::string& flag : option_words(read(value), true)) {
                from_flags_file.push_back("-XX:" + flag);
            }
        } else {
            others.push_back(option);
        }
    }
    append_words(from_flags_file, others);
    return from_flags_file;
}

}  // namespace

JavaCommand parse_java_command(const Strings& arguments, const Strings& environment,
                               const OptionsFileReader& read_options_file) {
    // The target controls its command line, so only a few of the files that it names are read.
    int files_left = 16;
    const auto read = [&](const std::string& path) {
        return files_left-- > 0 ? read_options_file(path) : "";
    };

    JavaCommand command{variable_words(environment, "JAVA_TOOL_OPTIONS")};
    Strings words = variable_words(environment, "JDK_JAVA_OPTIONS");
    words.insert(words.end(), arguments.begin() + (arguments.empty() ? 0 : 1), arguments.end());
    if (!arguments.empty() && ("/" + arguments[0]).ends_with("/java")) {
        take_launcher_words(words, read, command);
    } else {
        // Other launchers have rules of their own. javac and its like take -J-Xrs, and jsvc takes -Xrs.
        for (const std::string& word : words) {
            command.options.push_back(word.substr(word.starts_with("-J-") ? 2 : 0));
        }
    }
    append_words(command.options, variable_words(environment, "_JAVA_OPTIONS"));
    command.options = with_options_files(command.options, read);
    return command;
}

std::string name_of_command(const Strings& arguments, const OptionsFileReader& read_options_file) {
    const std::string main_class = parse_java_command(arguments, {}, read_options_file).main_class;
    return !main_class.empty() || arguments.empty()
               ? main_class
               : arguments.front().substr(arguments.front().rfind('/') + 1);
}

bool names_main_class(std::string_view name, std::string_view main_class) {
    const std::string_view file = main_class.substr(main_class.rfind('/') + 1);
    const bool is_file = file.ends_with(".jar") || file.ends_with(".war") || file.ends_with(".java");
    const std::string_view bare =
        is_file ? file.substr(0, file.rfind('.')) : file.substr(file.rfind('.') + 1);
    return !name.empty() && (name == main_class || name == file || name == bare);
}

}  // namespace perf_java
