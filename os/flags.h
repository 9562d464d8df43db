#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace perf_java {

using Arguments = std::span<const std::string>;

/// A command's flags, on Boost.Program_options, whose heavy headers stay in one file.
///
/// A name is "long" or "long,s". Flags take `--flag=value`, `--flag value` and any unique prefix.
class Flags {
public:
    /// The help is `introduction`, which has the usage, examples and a description, and then the flags.
    explicit Flags(std::string introduction);
    ~Flags();

    /// The help lists the flags that are added next under this heading. Headings keep the order of their
    /// first use.
    Flags& under(const char* heading);

    Flags& add(const char* name, bool& target, const char* help);
    /// `Target` is std::string, int, double, an optional string or int, or a vector of strings for a flag
    /// that may be repeated. It keeps its value when the flag is absent.
    template <typename Target>
    Flags& add(const char* name, const char* value_name, Target& target, const char* help);

    /// Sets the targets and gives the other arguments. Gives nothing after printing the help for `--help`.
    /// Of a repeated flag with one value, the last counts. Throws UsageError.
    std::optional<std::vector<std::string>> parse(Arguments arguments);

private:
    struct Table;
    std::unique_ptr<Table> table_;
};

}  // namespace perf_java
