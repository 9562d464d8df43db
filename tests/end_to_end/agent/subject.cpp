#include "tests/end_to_end/agent/subject.h"

#include "attach/load/agent_requests.h"
#include "attach/load/attach.h"
#include "os/error.h"
#include "os/folder_entries.h"
#include "os/output_file.h"

namespace perf_java::test {

const Words checked_jvm_flags{"-Xcheck:jni",
                              "-Xbatch",
                              "-Xmx128m",
                              "-XX:+PreserveFramePointer",
                              "-XX:+IgnoreUnrecognizedVMOptions",
                              "-XX:+EnableDynamicAgentLoading"};

const Words inlined_program{"-XX:CompileCommand=quiet",
                            "-XX:CompileCommand=dontinline,com.ex.Inlined::root",
                            "-XX:CompileCommand=dontinline,com.ex.Inlined::callers",
                            "-XX:CompileCommand=dontinline,com.ex.Inlined::left",
                            "-XX:CompileCommand=dontinline,com.ex.Inlined::right",
                            "com.ex.Inlined"};

std::string agent_flag(const std::string& options) {
    return "-agentpath:" + built("libperfmap.so") + (options.empty() ? "" : "=" + options);
}

Subject::Subject(const Jdk& jdk, const Words& arguments, const Words& wrapper)
    : Workload{jdk, checked_jvm_flags + arguments, wrapper} {}

Subject::~Subject() {
    EXPECT_THAT(output(), Not(testing::ContainsRegex("WARNING|Warning|FATAL|fatal error|Exception")));
}

void Subject::run(const std::string& job) {
    const size_t before = output().size();
    type(job + '\n');
    const auto is_done = [&] { return contains(output().substr(before), job + " done\n"); };
    if (!eventually([&] { return is_done() || !is_alive(); }) || !is_done()) {
        throw Error{"The job " + job + " never ended. The JVM printed:\n" + output()};
    }
}

std::string Subject::map(const Words& flags) const {
    output_of(Words{built("perf-java-map"), pid_text(), "--via=agent", "--timeout=90"} + flags);
    return read_file(map_path());
}

std::string Subject::listed_map(const std::string& options) const {
    std::string map = request_map(connect_to(*this), options, patience);
    write_file(map_path(), map);
    return map;
}

std::string Subject::record(const Words& flags, const std::string& job) {
    const Fd out = memory_file();
    Background recorder{Words{built("perf-java"), "record", pid_text(), "-o", "-"} + flags,
                        {.fds = {{1, out.get()}}}};
    recorder.wait_for_output("Recording");
    run(job);
    recorder.child().signal(SIGINT);
    EXPECT_EQ(recorder.child().wait(), 0) << recorder.output();
    EXPECT_THAT(recorder.output(), Not(HasSubstr("no collection")));
    return memory_file_content(out);
}

int Subject::load(const std::string& options, const std::string& library) const {
    return run_program({"jattach", pid_text(), "load", library, "true", options}).status;
}

bool Subject::agent_goes_idle() const {
    const std::string tasks = "/proc/" + pid_text() + "/task/";
    return eventually([&] {
        return std::ranges::none_of(folder_entries(tasks), [&](const std::string& tid) {
            return try_read_file(tasks + tid + "/comm") == "perf-java agent\n";
        });
    });
}

Fd connect_to(const Subject& jvm) {
    return connect_agent(find_jvm(jvm.pid_text()), AttachJob::watch, Deadline{patience});
}

void record_with_perf(pid_t pid, const std::string& data_path, const std::function<void()>& work) {
    Background perf{{"perf",
                     "record",
                     "-q",
                     "-g",
                     "--user-callchains",
                     "-e",
                     "cpu-clock:u",
                     "-F",
                     "1999",
                     "-k",
                     "CLOCK_MONOTONIC",
                     "--no-buildid",
                     "--no-bpf-event",
                     "-o",
                     data_path,
                     "-p",
                     std::to_string(pid),
                     "--",
                     "sh",
                     "-c",
                     "echo started; read -r end"}};
    perf.wait_for_output("started");
    work();
    perf.type("\n");
    EXPECT_EQ(perf.child().wait(), 0) << perf.output();
}

std::string output_of(const Words& command, const ChildOptions& options) {
    const Finished run = run_program(command, {}, options);
    if (run.status != 0) {
        throw Error{join(command, " ") + " failed:\n" + run.out + run.err};
    }
    return run.out;
}

std::vector<MapLine> lines_of_map(const std::string& map) {
    EXPECT_TRUE(map.ends_with('\n'));
    std::vector<MapLine> lines;
    uint64_t end = 0;
    for (const std::string_view line : split(map, "\n")) {
        const size_t first = line.find(' ');
        const size_t second = line.find(' ', first + 1);
        const MapLine& added = lines.emplace_back(
            MapLine{parse_integer<uint64_t>(line.substr(0, first), 16).value(),
                    parse_integer<uint64_t>(line.substr(first + 1, second - first - 1), 16).value(),
                    std::string{line.substr(second + 1)}});
        EXPECT_TRUE(added.start >= end && added.size > 0 && added.name.size() >= 3 && printable(line) == line)
            << line;
        end = added.start + added.size;
    }
    return lines;
}

Journal journal_at(const std::string& path) {
    Journal journal;
    EXPECT_NE(journal.read(try_read_file(path).value_or("")), JournalStatus::damaged);
    return journal;
}

std::string other_version_of_agent(const TempFolder& folder) {
    const std::string path = folder / "libother.so";
    write_all(open_file(path, O_WRONLY | O_CREAT).get(),
              output_of({"sed", "s/perf_java_agent_1/perf_java_agent_0/g", built("libperfmap.so")}), path);
    return path;
}

}  // namespace perf_java::test
