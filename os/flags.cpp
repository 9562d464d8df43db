#include "os/flags.h"

#include <fmt/core.h>

#include <boost/program_options.hpp>
#include <cmath>
#include <functional>
#include <map>
#include <sstream>

#include "os/error.h"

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

}  // namespace

struct Flags::Table {
    std::string usage;
    po::options_description described{"Flags", 100};
    std::map<std::string, std::function<void(const std::string&)>> setters;
};

Flags::Flags(std::string usage) : table_{new Table{std::move(usage)}} {
    table_->described.add_options()("help,h", "Show this help.");
}

Flags::~Flags() = default;

Flags& Flags::add(const char* name, bool& target, const char* help) {
    table_->described.add_options()(name, help);
    table_->setters[long_flag_name(name)] = [&target](const std::string&) { target = true; };
    return *this;
}

template <typename Target>
Flags& Flags::add(const char* name, const char* value_name, Target& target, const char* help) {
    table_->described.add_options()(name, po::value<std::string>()->value_name(value_name), help);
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
            std::ostringstream flags;
            flags << table_->described;
            fmt::print("Usage: {}\n\n{}", table_->usage, flags.str());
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
