#include "protocol/method_pattern.h"

#include <gmock/gmock.h>

#include <random>

#include "os/error.h"
#include "profile/pattern.h"

namespace perf_java::test {
namespace {

TEST(MethodPattern, MatchesAnyPartOfTheDottedName) {
    EXPECT_TRUE(MethodPattern{R"(^com\.shop\.Cart\.(?:add|total)$)"}.matches("com/shop/Cart", "total"));
    EXPECT_TRUE(MethodPattern{R"((?i)CART\$\d+\.<init>)"}.matches("com/shop/Cart$12", "<init>"));
    EXPECT_TRUE(MethodPattern{"größe"}.matches("A", "größe"));
    EXPECT_FALSE(MethodPattern{R"(Cart\.add\b)"}.matches("com/shop/Cart", "addAll"));
}

TEST(MethodPattern, RefusesWhatTheCLibraryWouldMisreadOrBlowUp) {
    for (const char* expression : {R"(\pL)", R"((a)\1)", "(?s)a", "[a", "((a{900}){900}){900}", R"([\]])"}) {
        EXPECT_NE(MethodPattern{expression}.problem(), "") << expression;
    }
}

TEST(MethodPattern, MeansWhatTheOtherFlagsExpressionsMean) {
    const std::vector<std::string> pieces{"a",     "b",     "1", ".",     R"(\.)",     R"(\$)", R"(\<)",
                                          R"(\d)", R"(\w)", "*", "+",     "?",         "|",     "(",
                                          "(?:",   ")",     "^", "$",     "{2}",       "{1,2}", "[",
                                          "[^",    "]",     "-", R"(\-)", "[:digit:]", R"(\b)"};
    std::mt19937 random{1};
    int compared = 0;
    for (int round = 0; round < 20'000; ++round) {
        std::string expression;
        for (size_t count = 1 + random() % 5; count > 0; --count) {
            expression += pieces[random() % pieces.size()];
        }
        std::optional<Pattern> usual;
        const MethodPattern ours{expression};
        if (!ours.problem().empty() || failure_of([&] { usual.emplace(expression, ""); })) {
            continue;
        }
        ++compared;
        for (const auto& [type, method] : {std::pair{"a", "b"}, {"ab$1", "<a>"}, {"bb", "a-11"}}) {
            ASSERT_EQ(ours.matches(type, method), usual->matches(std::string{type} + '.' + method))
                << expression << " on " << type;
        }
    }
    EXPECT_GT(compared, 5000);
}

}  // namespace
}  // namespace perf_java::test
