// perf-java-soak [MINUTES [SEED]]: runs our commands at random, and kills a third of them, against JVMs of
// every version that compile, unload and collect without pause. No JVM may die or hang, no command that is
// left alone may fail, and nothing may be left running or growing.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <random>
#include <thread>

#include "os/clock.h"
#include "os/error.h"
#include "os/folder_entries.h"
#include "os/process_status.h"
#include "os/status.h"
#include "os/text.h"
#include "tests/support/sandbox.h"

namespace perf_java::test {
namespace {

struct Usage {
    size_t descriptors = 0;
    size_t threads = 0;
    size_t resident_mb = 0;
    size_t twins_mb = 0;
};

/// A heap that is touched at the start, and a small code cache, leave only leaks to grow.
Words restless_command(const OpenCopy& copy, const Jdk& jdk) {
    return Words{"nice", "-n", "5"} +
           copy.java(jdk, {"-Xms64m", "-XX:+AlwaysPreTouch", "-XX:ReservedCodeCacheSize=24m",
                           "-XX:CICompilerCount=2", "-XX:ErrorFile=/var/tmp/perf-java-soak-crash-%p.log",
                           "Restless"});
}

size_t resident_mb_of(pid_t pid) {
    const std::string pages = read_file(proc_path(pid, "statm"));
    return *parse_integer<size_t>(split(pages, " ").at(1)) * getpagesize() >> 20;
}

struct SoakedJvm {
    SoakedJvm(const Sandbox& sandbox, const OpenCopy& copy, const Jdk& jdk)
        : version{jdk.version}, process{sandbox.enter() + restless_command(copy, jdk)} {
        if (version >= 25) {
            twin.emplace(restless_command(copy, jdk));
        }
        process.wait_for_output("ready");
        outer_pid = innermost_process(process.pid());
        pid = sandbox.pid_inside(process.pid());
    }

    Usage usage() const {
        return {folder_entries(proc_path(outer_pid, "fd")).size(),
                folder_entries(proc_path(outer_pid, "task")).size(), resident_mb_of(outer_pid),
                twin ? resident_mb_of(twin->pid()) : 0};
    }

    int version;
    Background process;
    /// JDK 25.0.3 leaks by itself as classes come and go. This one, which no command reaches, shows how much.
    std::optional<Background> twin;
    pid_t outer_pid = 0;
    std::string pid;
    Usage at_half_time;
};

class Soak {
public:
    explicit Soak(unsigned seed) : seed_{seed} {
        for (const int version : jdk_versions) {
            if (const std::optional<Jdk> jdk = find_jdk(version)) {
                jvms_.emplace_back(sandbox_, copy_, *jdk);
            } else {
                print_note(fmt::format("JDK {} is not installed", version));
            }
        }
    }

    int run(std::chrono::nanoseconds length) {
        for (const bool is_first_half : {true, false}) {
            const auto end = monotonic_now() + length / 2;
            {
                const std::jthread other{[&] { work_until(end, 1, ++seed_); }};
                work_until(end, 0, ++seed_);
            }
            for (SoakedJvm& jvm : jvms_) {
                settle_and_check(jvm, is_first_half);
            }
            check_leftovers();
        }
        fmt::print("{} commands, {} of them killed; {} findings\n", commands_.load(), killed_.load(),
                   findings_.load());
        return findings_ == 0 ? 0 : 1;
    }

private:
    using Random = std::mt19937;

    void report(const std::string& finding) {
        ++findings_;
        fmt::print("FINDING: {}\n", finding);
        std::fflush(stdout);
    }

    Finished command(const Words& arguments, const Words& wrapper = {}) {
        ++commands_;
        try {
            return run_program(sandbox_.enter() + wrapper + Words{copy_ / "perf-java"} + arguments, {}, {},
                               std::chrono::minutes{3});
        } catch (const Error& error) {
            return {1, "", error.what()};
        }
    }

    /// Returns whether it ran to its end and succeeded.
    bool run_or_kill(const Words& arguments, Random& random, double usual_seconds,
                     bool always_kills = false) {
        const bool kills = always_kills || random() % 3 == 0;
        const double delay = std::uniform_real_distribution{0.001, usual_seconds}(random);
        const Finished run = command(
            arguments,
            kills ? Words{"timeout", "--foreground", "-s", "KILL", fmt::format("{:.3f}", delay)} : Words{});
        const bool was_killed = kills && (run.status == 128 + SIGKILL || run.status == 124);
        killed_ += was_killed ? 1 : 0;
        if (run.status != 0 && !was_killed) {
            report(fmt::format("`perf-java {}` gave {}:\n{}{}", join(arguments, " "), run.status,
                               run.out.substr(0, 1000), run.err));
        }
        return run.status == 0;
    }

    void act_on(const SoakedJvm& jvm, Random& random) {
        const auto one_of = [&](const Words& words) { return words[random() % words.size()]; };
        const std::string& pid = jvm.pid;
        const std::string output = copy_ / ("out-" + pid + one_of({".folded", ".svg", ".html", ".pb.gz"}));
        const std::string patience = "--timeout=120";
        const unsigned dice = random() % 20;
        if (dice < 7) {
            run_or_kill({"map", pid, patience, "--via",
                         one_of({"agent", "agent", "memory", jvm.version >= 17 ? "jcmd" : "auto"}),
                         "--options", one_of({"msig", "unfoldall,sourcepos"})},
                        random, 0.3);
        } else if (dice < 8) {
            run_or_kill({"map", "--all", patience}, random, 0.5);
        } else if (dice < 13) {
            run_or_kill(
                {"map", pid, patience, one_of({"--follow", "--options=jitdump", "--unfollow", "--unfollow"})},
                random, 0.3);
        } else if (dice < 18) {
            const std::string sampler = one_of({"bpf", "perf", "timer"});
            run_or_kill({"record", pid, "-d", "2", "-F", "999", "--stacks", one_of({"full", "fp"}),
                         "--sampler", sampler, "-e", one_of({"cpu", "cpu", "wall"}),
                         one_of({"--agent", sampler == "timer" ? "--threads" : "--no-agent"}), "-o", output},
                        random, 3);
        } else if (dice < 19) {
            run_or_kill({"trace", pid}, random, 2, true);
        } else if (run_or_kill({"start", pid, "-F", "999", "--sampler", one_of({"bpf", "perf", "timer"})},
                               random, 1)) {
            std::this_thread::sleep_for(std::chrono::seconds{2});
            run_or_kill({"dump", pid, "-o", output}, random, 1);
            run_or_kill({"stop", pid, "-o", output}, random, 1);
        }
        if (dice == 19) {
            command({"stop", pid, "-o", output});
        }
    }

    /// The two workers share the JVMs out, so that only one starts and stops each background recording.
    void work_until(std::chrono::nanoseconds end, size_t worker, unsigned seed) {
        Random random{seed};
        const auto has_died = [](const SoakedJvm& jvm) { return !read_process_status(jvm.outer_pid); };
        while (monotonic_now() < end && worker < jvms_.size() && std::ranges::none_of(jvms_, has_died)) {
            const size_t index = random() % jvms_.size();
            if (index % 2 == worker) {
                act_on(*std::next(jvms_.begin(), index), random);
            }
        }
    }

    void settle_and_check(SoakedJvm& jvm, bool is_first_half) {
        const std::string question = is_first_half ? "half time\n" : "the end\n";
        if (!jvm.process.is_alive()) {
            fmt::print("{}", jvm.process.output());
            throw Error{fmt::format("JDK {} died", jvm.version)};
        }
        command({"map", jvm.pid, "--unfollow", "--timeout=120"});
        jvm.process.type(question);
        jvm.process.wait_for_output(question);
        if (contains(jvm.process.output(), "thread dump")) {
            report(fmt::format("JDK {} printed a thread dump", jvm.version));
        }
        if (!try_read_file(proc_path(jvm.outer_pid, "timers")).value_or("").empty()) {
            report(fmt::format("JDK {} still has timers", jvm.version));
        }
        const Usage now = jvm.usage();
        fmt::print("JDK {:<3}has {} descriptors, {} threads and {} MB at {}", jvm.version, now.descriptors,
                   now.threads, now.resident_mb, question);
        if (jvm.twin) {
            fmt::print("       and its untouched twin has {} MB\n", now.twins_mb);
        }
        std::fflush(stdout);
        const Usage before = std::exchange(jvm.at_half_time, now);
        if (!is_first_half &&
            (now.descriptors > before.descriptors + 2 || now.threads > before.threads + 2 ||
             now.resident_mb + before.twins_mb > before.resident_mb * 5 / 4 + now.twins_mb)) {
            report(fmt::format("JDK {} has grown", jvm.version));
        }
    }

    void check_leftovers() {
        const auto strays = [&] {
            return run_program(sandbox_.enter() +
                               Words{"sh", "-c", "ps -eo comm=,args= | grep -E '^(perf|timeout)'"})
                .out;
        };
        if (!eventually([&] { return strays().empty(); }, std::chrono::seconds{30})) {
            report("Still running:\n" + strays());
        }
        // A command that is killed at the wrong moment leaves one small file, until the next attach.
        Words files = folder_entries(sandbox_.path_of("/tmp"));
        std::erase_if(files, [](const std::string& name) {
            return !name.starts_with(".perf-java-") || name.ends_with(".so");
        });
        fmt::print("In /tmp: {}", run_program({"du", "-sh", sandbox_.path_of("/tmp/")}).out);
        if (files.size() > 2 * jvms_.size()) {
            report("Left in /tmp: " + join(files, " "));
        }
    }

    const OpenCopy copy_;
    const Sandbox sandbox_;
    std::list<SoakedJvm> jvms_;
    std::atomic<unsigned> seed_;
    std::atomic<int> commands_ = 0;
    std::atomic<int> killed_ = 0;
    std::atomic<int> findings_ = 0;
};

}  // namespace
}  // namespace perf_java::test

int main(int argc, char** argv) {
    using namespace perf_java;
    return report_errors([&] {
        const std::optional<unsigned> minutes = argc > 1 ? parse_integer<unsigned>(argv[1]) : 20;
        const std::optional<unsigned> seed =
            argc > 2 ? parse_integer<unsigned>(argv[2]) : std::random_device{}();
        if (!minutes || !seed) {
            throw UsageError{"The minutes and the seed are whole numbers",
                             "Usage: ./dev soak [MINUTES [SEED]]"};
        }
        if (geteuid() != 0) {
            throw Error{"The soak test makes a pid namespace, which needs root", "Run: sudo ./dev soak"};
        }
        fmt::print("Soaking for {} minutes, with seed {}\n", *minutes, *seed);
        return test::Soak{*seed}.run(std::chrono::minutes{*minutes});
    });
}
