#include "tests/support/folded.h"

#include "os/text.h"

namespace perf_java::test {

Folded::Folded(std::string_view text) {
    for (const std::string_view line : split(text, "\n")) {
        const size_t space = line.rfind(' ');
        lines_.push_back(
            {std::string{line.substr(0, space)}, std::stod(std::string{line.substr(space + 1)})});
    }
}

double Folded::count(std::string_view part) const {
    return count_if([&](const std::string& stack) { return contains(stack, part); });
}

double Folded::count_if(const std::function<bool(const std::string&)>& matches) const {
    double sum = 0;
    for (const Line& line : lines_) {
        sum += matches(line.stack) ? line.count : 0;
    }
    return sum;
}

}  // namespace perf_java::test
