#pragma once

#include <gmock/gmock.h>

#include "os/output_file.h"
#include "os/text.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// What perf-java prints. It must succeed, with nothing on stderr.
inline std::string output_of(const Words& arguments, std::string_view input = {}) {
    const Finished finished = run_perf_java(arguments, input);
    EXPECT_EQ(finished.status, 0) << join(arguments, " ");
    EXPECT_EQ(finished.err, "") << join(arguments, " ");
    return finished.out;
}

/// What it says when it refuses: a line of cause and a line of fix, with nothing on stdout.
inline std::string refusal_of(const Words& arguments, std::string_view input = {}, int status = 1) {
    const Finished finished = run_perf_java(arguments, input);
    EXPECT_EQ(finished.status, status) << join(arguments, " ") << "\n" << finished.err;
    EXPECT_EQ(finished.out, "");
    EXPECT_THAT(finished.err, testing::MatchesRegex("error: [^\n]+\n  fix: [^\n]+\n"));
    return finished.err;
}

inline std::string misuse_of(const Words& arguments, std::string_view input = "a;b 1\n") {
    return refusal_of(arguments, input, 2);
}

/// The input as `report` folds it.
inline std::string folded_report(std::string_view input, const Words& flags = {}) {
    return output_of(Words{"report", "--format=folded"} + flags, input);
}

inline std::string replaced(std::string text, std::string_view part, std::string_view by) {
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + by.size())) {
        text.replace(at, part.size(), by);
    }
    return text;
}

inline std::string repeated(std::string_view text, size_t times) {
    std::string all;
    while (times-- > 0) {
        all += text;
    }
    return all;
}

inline std::string gzipped(std::string_view text) {
    return run_program({"gzip", "-1"}, text).out;
}

/// The value of an XPath expression, by a parser that is not ours. The document must be well-formed.
inline std::string xpath_of(const std::string& svg, const std::string& expression) {
    const Finished finished = run_program({"xmllint", "--nonet", "--xpath", expression, "-"}, svg);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.out.substr(0, finished.out.size() - (finished.out.ends_with('\n') ? 1 : 0));
}

/// Input files that last for one test.
class InputFiles : public TempFolder {
public:
    std::string add(const std::string& name, std::string_view content) const {
        write_file(*this / name, content);
        return *this / name;
    }
};

/// Ten samples of four threads, one a second, as `perf script` prints them.
inline std::string shop_text() {
    const std::string main = "\t    7f10 Lcom/shop/Shop;::main(Shop.java:5)+0x9 (/tmp/perf-40.map)\n";
    const std::string total =
        "\t    7f20 Lcom/shop/Cart;::total(Cart.java:20)->Lcom/shop/Item;::price(Item.java:7)+0x2c "
        "(/tmp/perf-40.map)\n";
    const std::string lambda =
        "\t    7f30 Lcom/shop/Shop$$Lambda$14.0x0000000800c03000;::run+0x1 (/tmp/perf-40.map)\n";
    const std::string clock = "\t    8a40 clock_gettime@@GLIBC_2.17+0x4 (/usr/lib/libc.so.6)\n";
    const std::string kernel = "\tffffffff81000130 do_syscall_64+0x7 ([kernel.kallsyms])\n";
    const std::string collect = "\t    9b50 G1ParScanThreadState::trim_queue+0x11 (/opt/jdk/libjvm.so)\n";
    const std::pair<const char*, std::string> samples[] = {{"main 40/41", total + main},
                                                           {"main 40/41", total + main},
                                                           {"main 40/41", total + main},
                                                           {"main 40/41", clock + main},
                                                           {"main 40/41", kernel + clock + main},
                                                           {"pool-1-thread-1 40/42", total + lambda},
                                                           {"pool-1-thread-1 40/42", total + lambda},
                                                           {"pool-1-thread-2 40/43", lambda},
                                                           {"GC Thread#0 40/44", collect},
                                                           {"main 40/41", main}};
    std::string text;
    int second = 100;
    for (const auto& [thread, rows] : samples) {
        text += thread + (" [001] " + std::to_string(second++)) + ".000000:   10000000 cpu-clock: \n" + rows +
                "\n";
    }
    return text;
}

}  // namespace perf_java::test
