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
    /// `usage` follows "Usage: " in the help, and may go on with a description.
    explicit Flags(std::string usage);
    ~Flags();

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
