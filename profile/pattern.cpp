#include "profile/pattern.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "os/error.h"

namespace perf_java {

Pattern::Pattern(const std::string& expression, std::string_view flag)
    : compiled_{std::make_shared<re2::RE2>(expression, re2::RE2::Quiet)} {
    if (!compiled_->ok()) {
        throw UsageError{
            fmt::format("{} '{}' is not a regular expression: {}", flag, expression, compiled_->error()),
            "Write .* for any text, and put a backslash before ( ) [ ] * + ? $ to mean the character."};
    }
}

bool Pattern::matches(std::string_view text) const {
    return re2::RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

}  // namespace perf_java
