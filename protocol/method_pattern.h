#pragma once

#include <regex.h>

#include <clocale>
#include <string>
#include <string_view>

namespace perf_java {

/// `com.shop.Cart.total` for "com/shop/Cart" and "total". Without a method it is the class's name.
std::string dotted_name(std::string_view class_name, std::string_view method);

/// The expression of `--instrument`. The agent must match it as classes load, and has only the C library to
/// do so. So it is the part of RE2's syntax that can be said in POSIX's, and the rest is refused.
class MethodPattern {
public:
    explicit MethodPattern(std::string_view expression);
    MethodPattern(const MethodPattern&) = delete;
    MethodPattern& operator=(const MethodPattern&) = delete;
    ~MethodPattern();

    /// Empty if the expression can be used.
    const std::string& problem() const { return problem_; }

    /// Whether it matches any part of the `dotted_name`. For any thread.
    bool matches(std::string_view class_name, std::string_view method) const;

private:
    /// The JVM sets its user's locale, in which ranges such as a-z mean something else.
    locale_t c_locale_ = newlocale(LC_ALL_MASK, "C", nullptr);
    regex_t compiled_{};
    std::string problem_;
};

}  // namespace perf_java
