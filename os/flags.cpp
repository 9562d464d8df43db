#include "os/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <cmath>
#include <functional>
#include <map>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace po = boost::program_options;
namespace {

void assign_flag(std::string& target, const std::string& text) {
    target = text;
}

void assign_flag(std::vector<std::string>& target, const std::string& text) {
    target.push_back(text);
}

template <typename Number>
    requires std::is_arithmetic_v<Number>
void assign_flag(Number& target, const std::string& text) {
    target = boost::lexical_cast<Number>(text);
    if (!std::isfinite(static_cast<double>(target))) {
        throw boost::bad_lexical_cast{};
    }
}

template <typename Value>
void assign_flag(std::optional<Value>& target, const std::string& text) {
    assign_flag(target.emplace(), text);
}

std::string long_flag_name(const std::string& name) {
    return name.substr(0, name.find(','));
}

/// The flag as in "-d, --duration TIME", and its help in a column beside it.
std::string flag_help_lines(const std::string& name, std::string_view value_name, std::string_view help) {
    constexpr size_t column = 26;
    constexpr size_t width = 100;
    const std::string letter = contains(name, ",") ? fmt::format("-{},", name.back()) : "";
    std::string lines;
    std::string line = fmt::format("  {:3} --{} {}", letter, long_flag_name(name), value_name);
    const auto end_line = [&] {
        lines += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
        line.clear();
    };
    if (line.size() >= column) {
        end_line();
    }
    for (const std::string_view word : split(help, " ")) {
        if (line.size() + 1 + word.size() > width) {
            end_line();
        }
        line = fmt::format("{:{}} {}", line, column, word);
    }
    end_line();
    return lines;
}

}  // namespace

struct Flags::Table {
    struct Section {
        std::string heading;
        std::string lines;
    };

    std::string introduction;
    std::vector<Section> sections{{"Flags"}};
    size_t current_section = 0;
    po::options_description described;
    std::map<std::string, std::function<void(const std::string&)>> setters;

    void print_help() const {
        fmt::print("{}\n", introduction);
        for (const auto& [heading, lines] : sections) {
            if (!lines.empty()) {
                fmt::print("\n{}:\n{}", heading, lines);
            }
        }
    }
};

Flags::Flags(std::string introduction) : table_{new Table{std::move(introduction)}} {
    table_->described.add_options()("help,h", "");
}

Flags::~Flags() = default;

Flags& Flags::under(const char* heading) {
    std::vector<Table::Section>& sections = table_->sections;
    table_->current_section =
        std::ranges::find(sections, heading, &Table::Section::heading) - sections.begin();
    if (table_->current_section == sections.size()) {
        sections.push_back({heading});
    }
    return *this;
}

Flags& Flags::add(const char* name, bool& target, const char* help) {
    table_->described.add_options()(name, "");
    table_->sections[table_->current_section].lines += flag_help_lines(name, "", help);
    table_->setters[long_flag_name(name)] = [&target](const std::string&) { target = true; };
    return *this;
}

template <typename Target>
Flags& Flags::add(const char* name, const char* value_name, Target& target, const char* help) {
    table_->described.add_options()(name, po::value<std::string>());
    table_->sections[table_->current_section].lines += flag_help_lines(name, value_name, help);
    table_->setters[long_flag_name(name)] = [&target](const std::string& text) { assign_flag(target, text); };
    return *this;
}

template Flags& Flags::add(const char*, const char*, std::string&, const char*);
template Flags& Flags::add(const char*, const char*, int&, const char*);
template Flags& Flags::add(const char*, const char*, double&, const char*);
template Flags& Flags::add(const char*, const char*, std::optional<std::string>&, const char*);
template Flags& Flags::add(const char*, const char*, std::optional<int>&, const char*);
template Flags& Flags::add(const char*, const char*, std::vector<std::string>&, const char*);

std::optional<std::vector<std::string>> Flags::parse(Arguments arguments) {
    const std::string see_help = "See --help.";
    std::vector<po::option> options;
    try {
        options = po::command_line_parser{std::vector<std::string>{arguments.begin(), arguments.end()}}
                      .options(table_->described)
                      .run()
                      .options;
    } catch (const po::error& error) {
        throw UsageError{error.what(), see_help};
    }
    std::vector<std::string> others;
    for (const po::option& option : options) {
        const std::string value = option.value.empty() ? "" : option.value.front();
        if (option.string_key == "help") {
            table_->print_help();
            return std::nullopt;
        }
        if (option.string_key.empty()) {
            others.push_back(value);
            continue;
        }
        try {
            table_->setters.at(option.string_key)(value);
        } catch (const boost::bad_lexical_cast&) {
            throw UsageError{
                fmt::format("--{} cannot take '{}': it needs a number", option.string_key, value), see_help};
        }
    }
    return others;
}

}  // namespace perf_java
