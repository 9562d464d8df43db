#include <fmt/core.h>

#include <algorithm>

#include "formats/readers.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

struct ForeignFormat {
    /// The file starts with one of these.
    std::vector<std::string_view> starts;
    const char* name;
    const char* fix;
    /// Or one of its first lines does, after any spaces.
    std::vector<std::string_view> line_starts;
};

constexpr const char* use_the_recording = "Give the recording that it was made from, or keep one as .pb.gz.";
constexpr const char* record_anew = "It holds no samples. Record some with `perf-java record PID`.";
constexpr const char* use_perf_script = "Give the perf.data itself, or the output of `perf script`.";

}  // namespace

void refuse_foreign_format(std::string_view head, std::string_view input_name) {
    using namespace std::string_view_literals;
    const ForeignFormat formats[] = {
        {{"\xff\xfe", "\xfe\xff"}, "UTF-16 text", "Convert it: iconv -f UTF-16 -t UTF-8."},
        {{"\x04\x22\x4d\x18"}, "compressed with LZ4", "Unpack it first: lz4 -dc FILE | perf-java report -."},
        {{"JAVA PROFILE 1.0.1\0"sv, "JAVA PROFILE 1.0.2\0"sv, "JAVA PROFILE 1.0.3\0"sv},
         "a binary HPROF file",
         "`perf-java heap FILE` reads a heap dump. For samples or sites, have the agent write text, with "
         "format=a."},
        {{"\177ELF", "\xca\xfe\xba\xbe"}, "a program", "Give a recording, such as perf.data."},
        {{"PK\3\4"}, "a zip archive", "Unpack it first."},
        {{"\x28\xb5\x2f\xfd"},
         "compressed with zstd",
         "Unpack it first: zstd -dc FILE | perf-java report -."},
        {{"\3757zXZ"}, "compressed with xz", "Unpack it first: xz -dc FILE | perf-java report -."},
        {{"BZh91AY"}, "compressed with bzip2", "Unpack it first: bzip2 -dc FILE | perf-java report -."},
        {{"%PDF-"}, "a PDF", use_the_recording},
        {{"<?xml", "<svg"}, "an SVG or other XML", use_the_recording},
        {{"<!DOCTYPE", "<!doctype", "<html"}, "a web page", use_the_recording},
        {{"{\"", "[{", "{\n", "{\r\n", "[\n", "[\r\n"}, "JSON", use_the_recording},
        {{"DTiJ", "JiTD"}, "a jitdump", "Give the perf.data that was recorded beside it."},
        {{"\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"sv, "--- contention", "--- heapz", "--- threadz", "--- mutex",
          "heap profile:", "goroutine profile:", "threadcreate profile:"},
         "a profile in pprof's legacy format",
         "Convert it: go tool pprof -proto FILE > FILE.pb.gz."},
        {{"# callgrind format"},
         "a Callgrind profile",
         "Open it with callgrind_annotate or KCachegrind.",
         {"creator: callgrind"}},
        {{}, "async-profiler's text summary", "Have it write -o collapsed.", {"--- Execution profile ---"}},
        {{}, "the text of `jfr print`", "Give the .jfr itself.", {"jdk.ExecutionSample {"}},
        {{}, "the text of `perf report`", use_perf_script, {"# Overhead ", "# Children "}},
        {{}, "the text of `perf stat`", record_anew, {"Performance counter stats for"}},
        {{}, "a thread dump", record_anew, {"Full thread dump "}},
        {{}, "a class histogram", record_anew, {"num     #instances"}},
        {{}, "a JVM's crash report", record_anew, {"# A fatal error has been detected"}},
    };
    const std::vector<std::string_view> lines = split(head, "\n");
    const std::string_view unmarked = head.substr(head.starts_with("\xef\xbb\xbf") ? 3 : 0);
    const auto starts_a_line = [&](std::string_view start) {
        return std::any_of(lines.begin(), lines.begin() + std::min<size_t>(lines.size(), 40),
                           [&](auto line) { return trim(line).starts_with(start); });
    };
    for (const ForeignFormat& format : formats) {
        if (std::ranges::any_of(format.starts, [&](auto start) { return unmarked.starts_with(start); }) ||
            std::ranges::any_of(format.line_starts, starts_a_line)) {
            throw Error{fmt::format("Cannot read {}, which is {}", input_name, format.name), format.fix};
        }
    }
}

}  // namespace perf_java
