#include "tests/end_to_end/attach/target.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/mappings.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java::test {
namespace {

testing::AssertionResult ended_with(const Finished& run, int status, const std::string& said) {
    return testing::AssertionResult{run.status == status && contains(run.out + run.err, said)}
           << "exit status " << run.status << "\n"
           << run.out << run.err;
}

}  // namespace

const OpenCopy& open_copy() {
    static const OpenCopy copy;
    return copy;
}

Target::Target(const Words& flags, const Words& wrapper, const Jdk& jdk, const Words& program)
    : Background{wrapper + open_copy().java(jdk, flags + program), {.folder = open_copy().path()}} {
    wait_for_output("ready");
    jvm_pid_ = innermost_process(pid());
    jvm_files_.emplace(jvm_pid_);
}

Target::~Target() {
    if (is_alive()) {
        kill(jvm_pid_, SIGKILL);
        child().signal(SIGCONT);
        child().wait();
    }
}

Finished Target::map(const Words& flags, const Words& wrapper) const {
    return launch(Words{jvm()} + flags, wrapper);
}

void Target::expect_unharmed() {
    EXPECT_TRUE(is_alive()) << output();
    EXPECT_THAT(output(),
                AllOf(Not(HasSubstr("thread dump")), Not(HasSubstr("[error]")), Not(HasSubstr("Exception"))));
}

bool Target::has_thread(const std::string& name) const {
    return has_thread_named(jvm_pid_, name);
}

int Target::agent_copies() const {
    return std::ranges::count_if(read_mappings(jvm_pid_).value(), [](const Mapping& mapping) {
        return mapping.executable &&
               (contains(mapping.path, "perf-java-agent") || contains(mapping.path, "libperfmap"));
    });
}

void Target::stop() const {
    kill(jvm_pid_, SIGSTOP);
    const auto all_threads_stopped = [&] {
        return run_program({"ps", "-L", "-o", "state=", "-p", jvm()}).out.find_first_not_of("T\n") ==
               std::string::npos;
    };
    EXPECT_TRUE(eventually(all_threads_stopped));
}

Finished launch(const Words& arguments, const Words& wrapper) {
    return run_program(wrapper + Words{open_copy() / "perf-java-map", "--timeout=90"} + arguments);
}

struct stat status_of_path(const std::string& path) {
    struct stat status{};
    lstat(path.c_str(), &status);
    return status;
}

bool exists(const std::string& path) {
    return status_of_path(path).st_mode != 0;
}

testing::AssertionResult succeeded(const Finished& run, const std::string& said) {
    return ended_with(run, 0, said);
}

testing::AssertionResult failed(const Finished& run, const std::string& said, int status) {
    return ended_with(run, status, said);
}

testing::AssertionResult is_map(const std::string& path, const std::string& name) {
    const std::string map = S_ISREG(status_of_path(path).st_mode) ? read_file(path) : "";
    uint64_t end = 0;
    for (const std::string_view line : split(map, "\n")) {
        const std::vector<std::string_view> words = split(line, " ");
        const auto start = parse_integer<uint64_t>(words.at(0), 16);
        const auto size = parse_integer<uint64_t>(words.at(1), 16);
        if (!start || !size || *start < end || words.size() < 3) {
            return testing::AssertionFailure() << path << " has the line " << line;
        }
        end = *start + *size;
    }
    return testing::AssertionResult{map.ends_with('\n') && contains(map, name)}
           << path << " has " << map.size() << " bytes, and should name " << name;
}

}  // namespace perf_java::test
