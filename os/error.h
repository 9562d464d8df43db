#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace perf_java {

/// The one error type: a cause and a fix, one line each. Thrown where the cause is known.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& cause, std::string fix = {})
        : std::runtime_error{cause}, fix_{std::move(fix)} {}

    const std::string& fix() const { return fix_; }

private:
    std::string fix_;
};

/// An error in the command line, which exits with 2.
class UsageError : public Error {
public:
    using Error::Error;
};

/// "WHAT: text of errno". Without `fix`, the usual one for that errno is given.
Error errno_error(std::string_view what, std::string fix = {});

/// What `step` throws, or nothing.
template <typename Step>
std::optional<Error> failure_of(Step step) {
    try {
        step();
        return std::nullopt;
    } catch (const Error& error) {
        return error;
    }
}

/// Any exception as a cause and a fix. The standard library's own words for a shortage name neither.
Error as_error(const std::exception& failure);

/// Runs a program's body, prints what it throws, and returns the exit status.
int report_errors(const std::function<int()>& body);

}  // namespace perf_java
