#include <map>

#include "formats/readers.h"
#include "profile/spelling.h"
#include "tests/end_to_end/record/scoring.h"
#include "tests/support/needs.h"

namespace perf_java::test {

namespace {

/// By the thread's name: "Class.method:line", newest first.
using Dump = std::map<std::string, Words>;

/// A thread dump leaves out the frames that the JDK has marked as hidden.
bool is_hidden(std::string_view name) {
    return contains(name, "$$Lambda") || contains(name, "LambdaForm$") || name == "java.lang.Thread.runWith";
}

Dump dump_of_jcmd(const std::string& text) {
    Dump dump;
    std::string thread;
    for (const std::string_view line : split(text, "\n")) {
        if (line.starts_with('"')) {
            thread = line.substr(1, line.find('"', 1) - 1);
        } else if (const std::string_view name = line.substr(0, line.find('('));
                   line.starts_with("\tat ") && thread.starts_with("parked-") && !is_hidden(name.substr(4))) {
            const size_t colon = line.rfind(':');
            dump[thread].push_back(fmt::format(
                "{}:{}", name.substr(4),
                colon == std::string::npos ? "0" : line.substr(colon + 1, line.size() - colon - 2)));
        }
    }
    return dump;
}

Dump dump_of_profile(const std::string& path) {
    Input input{path};
    const Profile profile = read_pprof(input, {}).tracks[0];
    Dump dump;
    for (const Sample& sample : profile.samples()) {
        Words frames;
        for (const FrameId frame : profile.frames_of(sample.stack)) {
            if (is_java(profile.frames()[frame].kind) && !is_hidden(profile.name(frame))) {
                frames.insert(frames.begin(),
                              fmt::format("{}:{}", profile.name(frame), profile.frames()[frame].line));
            }
        }
        if (const std::string thread = thread_label(profile, sample.thread); thread.starts_with("parked-")) {
            EXPECT_EQ(dump.try_emplace(thread, frames).first->second, frames) << thread << " has two stacks";
        }
    }
    return dump;
}

EVERY_RELEASE_SUITE(ThreadDump);

TEST_P(ThreadDump, HasTheSameMethodsAndLinesAsOurStacks) {
    const Workload jvm{jdk(), {"-Xbatch", "Parked"}};
    const TempFolder folder;
    const Dump truth = dump_of_jcmd(run_program({jdk().tool("jcmd"), jvm.pid_text(), "Thread.print"}).out);
    ASSERT_EQ(truth.size(), 6);
    ASSERT_TRUE(ended_well(run_perf_java({"record", jvm.pid_text(), "-e", "wall", "-d", "0.5", "-o",
                                          folder / "x.pb.gz", "-o", folder / "x.folded", "--annotate"})));
    EXPECT_EQ(dump_of_profile(folder / "x.pb.gz"), truth);
    EXPECT_GT(Folded{read_file(folder / "x.folded")}.count("Parked.pass_[i]"), 0);
}

}  // namespace

}  // namespace perf_java::test
