#include "record/hprof/options.h"

#include <gmock/gmock.h>

#include "os/error.h"

namespace perf_java::hprof {
namespace {

TEST(HprofOptions, TheHeapIsTheDefaultOnlyIfNothingElseIsAskedFor) {
    const Options none = parse_options("");
    EXPECT_TRUE(none.heap_dump && none.heap_sites);
    EXPECT_EQ(none.file, "java.hprof.txt");
    EXPECT_EQ(parse_options("format=b,monitor=n").file, "java.hprof");
    EXPECT_TRUE(parse_options("monitor=n").heap_sites);
    for (const char* text : {"cpu=y", "cpu=times", "cpu=old", "monitor=y"}) {
        EXPECT_FALSE(parse_options(text).heap_dump || parse_options(text).heap_sites) << text;
    }
}

TEST(HprofOptions, RepeatsAddUpAndTheEnvironmentComesLast) {
    const Options options = parse_options("cpu=samples,cpu=times,heap=sites,depth=9,msa=y,logflags=4,",
                                          "depth=0,cutoff=1e-2,interval=25,doe=n,net=[::1]:80");
    EXPECT_TRUE(options.cpu_samples && options.cpu_times && options.heap_sites);
    EXPECT_FALSE(options.cpu_old || options.heap_dump || options.dumps_on_exit);
    EXPECT_EQ(options.depth, 0);
    EXPECT_EQ(options.cutoff, 0.01);
    EXPECT_EQ(options.interval.count(), 25);
    EXPECT_EQ(options.net->host, "::1");
    EXPECT_EQ(options.net->port, 80);
    EXPECT_EQ(options.file, "");
}

TEST(HprofOptions, AMistakeIsNamedWithAllTheOptions) {
    const std::pair<std::string, std::string> mistakes[] = {
        {"foo=1", "Unknown option: foo"},
        {"help,cpu=y", "Unknown option: help"},
        {"cpu", "cpu must be y|samples|times|old"},
        {"heap=off", "heap must be dump|sites|all"},
        {"thread=yes", "thread must be y|n"},
        {"depth=-1", "depth must be a whole number, 0 or more"},
        {"interval=0", "interval must be a whole number, 1 or more"},
        {"cutoff=nan", "cutoff must be a number, 0 or more"},
        {"file=", "file must be a path"},
        {"net=host", "net must be HOST:PORT"},
        {"net=host:65536", "net must be HOST:PORT"},
        {"file=a,file=b", "There can be only one file or net"},
        {"format=b,monitor=y", "format=b has no place for monitor=y"},
        {"cpu=old,format=b", "format=b has no place for cpu=times|old"}};
    for (const auto& mistake : mistakes) {
        EXPECT_EQ(failure_of([&] { parse_options(mistake.first); }).value_or(Error{""}).what(),
                  "hprof option error: " + mistake.second + " (" + mistake.first + ")");
    }
}

}  // namespace
}  // namespace perf_java::hprof
