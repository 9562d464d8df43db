#include "tests/end_to_end/hprof/profiled.h"

#include <fmt/core.h>

#include <sstream>

#include "os/error.h"
#include "os/folder_entries.h"
#include "os/text.h"

namespace perf_java::test {

Words profiled_command(const Jdk& jdk, const std::string& options, const Words& arguments) {
    return Words{"env", "--default-signal", "LD_LIBRARY_PATH=" + built("")} +
           java_command(jdk, Words{"-agentlib:hprof=" + options} + arguments);
}

std::string profile_of_run(const Words& command) {
    const TempFolder folder;
    const Finished run = run_program(command, "", {.folder = folder.path()});
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.err, testing::MatchesRegex("Dumping [^\n]* done.\n"));
    return read_file(folder / "java.hprof.txt");
}

uint64_t ProfileSection::count_with(std::string_view text) const {
    uint64_t count = 0;
    for (const ProfileRow& row : rows) {
        count += contains(row.trace, text) ? row.count : 0;
    }
    return count;
}

std::vector<ProfileSection> sections_titled(const std::string& profile, const std::string& title) {
    const std::string opening = title + " BEGIN (total = ";
    std::vector<ProfileSection> sections;
    std::map<int, std::string> traces;
    std::string* trace = nullptr;
    bool is_inside = false;
    std::istringstream lines{profile.substr(profile.find("\n--------\n"))};
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("TRACE ")) {
            trace = &traces[std::stoi(line.substr(6))];
        } else if (!line.starts_with('\t')) {
            trace = nullptr;
        }
        if (trace != nullptr) {
            *trace += line + '\n';
        } else if (line.starts_with(opening)) {
            sections.push_back({std::stoull(line.substr(opening.size()))});
            is_inside = true;
        } else if (line == title + " END") {
            is_inside = false;
        } else if (is_inside && !line.starts_with("rank")) {
            const std::vector<std::string_view> views = split(line, " ");
            const Words words{views.begin(), views.end()};
            sections.back().rows.push_back({std::stod(words.at(1)), std::stoull(words.at(3)), words.at(5),
                                            traces.at(std::stoi(words.at(4)))});
        }
    }
    return is_inside ? throw Error{title + " has no end"} : sections;
}

std::string id_of_thread(const std::string& profile, const std::string& name) {
    const size_t end = profile.find(", name=\"" + name + '"');
    return end != std::string::npos ? profile.substr(end - 6, 6) : throw Error{"There is no thread " + name};
}

pid_t server_of(pid_t jvm) {
    const std::string arguments = fmt::format("{0}hprof-server{0}{1}{0}", '\0', jvm);
    for (const std::string& pid : folder_entries("/proc")) {
        if (contains(try_read_file("/proc/" + pid + "/cmdline").value_or(""), arguments)) {
            return std::stoi(pid);
        }
    }
    return 0;
}

ProfiledJvm::ProfiledJvm(const Jdk& jdk, const std::string& options, const Words& steps, const Words& flags)
    : jvm{profiled_command(jdk, options, flags + Words{"Profiled"} + steps + Words{"listen"}),
          {.folder = folder.path(), .own_process_group = true}} {
    jvm.wait_for_output("ready");
}

void ProfiledJvm::perform(const std::string& step) {
    jvm.type(step + '\n');
    jvm.wait_for_output("done " + step);
}

void ProfiledJvm::dump(int count) {
    kill(-jvm.pid(), SIGQUIT);
    if (!eventually(
            [&] { return std::cmp_greater_equal(occurrences(jvm.output(), "... done.\n"), count); })) {
        throw Error{"There was no dump", jvm.output()};
    }
}

size_t occurrences(std::string_view text, std::string_view part) {
    size_t count = 0;
    for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
        ++count;
    }
    return count;
}

}  // namespace perf_java::test
