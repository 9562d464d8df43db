#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace perf_java {

/// A user's regular expression, in RE2's syntax. Matching takes time in proportion to the text.
class Pattern {
public:
    /// Throws UsageError, naming `flag`, if the expression is bad.
    Pattern(const std::string& expression, std::string_view flag);

    /// Whether it matches any part of `text`.
    bool matches(std::string_view text) const;

private:
    std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace perf_java
