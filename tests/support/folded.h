#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace perf_java::test {

/// Folded text, read with none of the product's code.
class Folded {
public:
    struct Line {
        std::string stack;
        double count;
    };

    explicit Folded(std::string_view text);

    const std::vector<Line>& lines() const { return lines_; }
    double total() const { return count(""); }
    /// The sum over the stacks that contain `part`, such as "Split.heavy;Split.spin".
    double count(std::string_view part) const;
    double count_if(const std::function<bool(const std::string& stack)>& matches) const;

private:
    std::vector<Line> lines_;
};

}  // namespace perf_java::test
