#include <gmock/gmock.h>
#include <sys/stat.h>

#include "os/output_file.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {

namespace {

int check_of(const std::string& folder, const std::string& header) {
    const TempFolder checkout;
    mkdir((checkout / folder).c_str(), 0700);
    write_file(checkout / folder + "/x.cpp", "#include \"" + header + "\"\n");
    return run_program({in_checkout("tests/check-includes"), folder + "/x.cpp"}, {},
                       {.folder = checkout.path()})
        .status;
}

TEST(IncludeCheck, PassesOnlyWhatPointsDownTheLayout) {
    EXPECT_EQ(check_of("record", "formats/format.h"), 0);
    EXPECT_EQ(check_of("agent", "protocol/messages.h"), 0);
    for (const auto& [folder, header] : {std::pair{"stacks", "formats/perf_data/records.h"},
                                         {"record", "cli/command.h"},
                                         {"profile", "../cli/command.h"},
                                         {"agent", "os/fd.h"},
                                         {"jit", "os/fd.h"},
                                         {"attach", "agent/core/java.h"},
                                         {"util", "os/fd.h"}}) {
        EXPECT_EQ(check_of(folder, header), 1) << folder << " " << header;
    }
}

}  // namespace

}  // namespace perf_java::test
