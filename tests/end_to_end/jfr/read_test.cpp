// We read each JDK's recordings as its `jfr print` does.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <map>
#include <nlohmann/json.hpp>

#include "formats/read_profiles.h"
#include "os/text.h"
#include "tests/support/every_jdk.h"
#include "tests/support/folded.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {
namespace {

using nlohmann::json;

/// By track, and then by thread and stack: how many events, and their bytes or nanoseconds.
using EventSums = std::map<std::string, std::map<std::string, std::pair<uint64_t, uint64_t>>>;

const std::map<std::string, std::string> tracks_of_types = {{"ExecutionSample", "cpu"},
                                                            {"CPUTimeSample", "cputime"},
                                                            {"NativeMethodSample", "native"},
                                                            {"ObjectAllocationInNewTLAB", "alloc"},
                                                            {"ObjectAllocationOutsideTLAB", "alloc"},
                                                            {"OldObjectSample", "live"},
                                                            {"JavaMonitorEnter", "lock"},
                                                            {"ThreadPark", "wait"},
                                                            {"JavaMonitorWait", "wait"},
                                                            {"ThreadSleep", "wait"},
                                                            {"SocketRead", "socket"},
                                                            {"SocketWrite", "socket"},
                                                            {"FileRead", "file"},
                                                            {"FileWrite", "file"},
                                                            {"FileForce", "file"},
                                                            {"VirtualThreadPinned", "pinned"},
                                                            {"JavaExceptionThrow", "exception"},
                                                            {"GCPhasePause", "pauses"}};

/// From "PT0.010163S".
uint64_t nanoseconds_in(const std::string& duration) {
    return std::llround(std::stod(duration.substr(2)) * 1e9);
}

std::string printed_stack(const json& stack) {
    if (stack.is_null()) {
        return ";[no stack]";
    }
    std::string text;
    for (const json& frame : stack["frames"]) {
        const json& method = frame["method"];
        const std::string kind = frame["type"];
        text.insert(0, fmt::format(";L{};{}{}:{}@{}{}", std::string{method["type"]["name"]},
                                   std::string{method["name"]}, std::string{method["descriptor"]},
                                   std::max(int{frame["lineNumber"]}, 0), int{frame["bytecodeIndex"]},
                                   kind == "Inlined" || kind == "Interpreted" ? kind : ""));
    }
    return (stack["truncated"] ? ";[truncated]" : "") + text;
}

EventSums printed_by(const Jdk& jdk, const std::string& path) {
    std::vector<std::string> types;
    types.reserve(tracks_of_types.size());
    for (const auto& [type, track] : tracks_of_types) {
        types.emplace_back("jdk." + type);
    }
    const Finished run = run_program({jdk.tool("jfr"), "-J-XX:TieredStopAtLevel=1", "print", "--json",
                                      "--stack-depth", "64", "--events", join(types, ","), path});
    EventSums sums;
    const json printed = json::parse(run.out);
    for (const json& event : printed["recording"]["events"]) {
        const json& values = event["values"];
        const auto field = [&](std::initializer_list<const char*> names) -> const json& {
            static const json none;
            const auto* name = std::ranges::find_if(names, [&](auto one) { return values.contains(one); });
            return name != names.end() ? values[*name] : none;
        };
        std::string track = tracks_of_types.at(std::string{event["type"]}.substr(4));
        std::string place;
        if (track != "pauses") {
            const json& thread = field({"sampledThread", "eventThread"});
            const json& name =
                thread.is_null() ? thread : thread[thread["javaName"].is_null() ? "osName" : "javaName"];
            place = (name.is_null() ? "" : std::string{name}) + printed_stack(field({"stackTrace"}));
        }
        const json& leaf = track == "live"   ? values["object"]["type"]
                           : track == "wait" ? field({"parkedClass"})
                                             : field({"objectClass", "monitorClass", "thrownClass"});
        const std::string name = leaf.is_null() ? "" : leaf["name"];
        if (track == "wait" && name.ends_with("ReentrantLock$NonfairSync")) {
            track = "lock";
            place += ";Ljava/util/concurrent/locks/ReentrantLock;";
        } else if (track != "wait" && !name.empty()) {
            place += name.starts_with('[') ? ';' + name : ";L" + name + ';';
        }
        // An Error has a second event, from the constructor of Throwable.
        if (track == "exception" && !values["stackTrace"].is_null() &&
            values["stackTrace"]["frames"][0]["method"]["type"]["name"] == "java/lang/Error") {
            continue;
        }
        auto& [count, amount] = sums[track][place];
        ++count;
        if (const json& bytes = field({"tlabSize", "allocationSize", "objectSize"}); !bytes.is_null()) {
            amount += uint64_t{bytes};
        } else if (values.contains("duration") && track != "live" && track != "exception") {
            amount += nanoseconds_in(values["duration"]);
        }
    }
    return sums;
}

std::map<std::string, std::string> waits_by_type(const Jdk& jdk, const std::string& path) {
    const std::string summary =
        run_program({jdk.tool("jfr"), "-J-XX:TieredStopAtLevel=1", "summary", path}).out;
    std::map<std::string, std::string> counts;
    for (const std::string_view line : split(summary, "\n")) {
        const std::vector<std::string_view> words = split(line, " ");
        const auto track = words.size() == 3 && words[0].starts_with("jdk.") && words[1] != "0"
                               ? tracks_of_types.find(std::string{words[0].substr(4)})
                               : tracks_of_types.end();
        if (track != tracks_of_types.end() && contains("lock wait socket file", track->second)) {
            counts[track->first] = words[1];
        }
    }
    return counts;
}

std::string our_stack(const Profile& track, StackId stack) {
    std::string text;
    for (const FrameId id : track.frames_of(stack)) {
        const Frame& frame = track.frames()[id];
        text += fmt::format(";{}{}{}{}", track.text(frame.name), track.text(frame.class_signature),
                            track.text(frame.method), track.text(frame.descriptor));
        if (frame.method != empty_text) {
            text += fmt::format(":{}@{}{}", frame.line, frame.bytecode_index,
                                frame.kind == FrameKind::inlined       ? "Inlined"
                                : frame.kind == FrameKind::interpreted ? "Interpreted"
                                                                       : "");
        }
    }
    return text;
}

EventSums read_by_us(const std::string& path) {
    const std::vector<Profile> tracks = read_tracks({path}, {.detail = Detail::times});
    EventSums sums;
    for (const Profile& track : tracks) {
        const size_t metric = track.info.event == "live" ? track.metrics().size() - 1 : 0;
        const std::string& unit = track.metrics()[metric].unit;
        for (size_t index = 0; index < track.samples().size(); ++index) {
            const Sample& sample = track.samples()[index];
            auto& [count, amount] =
                sums[track.info.event][std::string{track.text(track.threads()[sample.thread].name)} +
                                       our_stack(track, sample.stack)];
            ++count;
            amount += unit == "bytes" || unit == "nanoseconds" ? track.values(index)[metric] : 0;
        }
    }
    for (const Marker& pause : tracks.front().info.markers) {
        ++sums["pauses"][""].first;
        sums["pauses"][""].second += pause.length.count();
    }
    return sums;
}

EVERY_RELEASE_SUITE(JfrOfJdk);

TEST_P(JfrOfJdk, HasTheCountsAndStacksOfJfrPrint) {
    const TempFolder folder;
    const std::string path = folder / "flown.jfr";
    const Finished flown = run_program(Words{"env", "FLOWN_SECRET=swordfish"} +
                                       java_command(jdk(), {"-Dpassword=swordfish", "Flown", path}));
    ASSERT_EQ(flown.status, 0) << flown.out << flown.err;

    EventSums printed = printed_by(jdk(), path);
    EventSums ours = read_by_us(path);
    for (const auto& [type, track] : tracks_of_types) {
        EXPECT_EQ(ours[track], printed[track]) << track;
    }
    for (const char* track : {"cpu", "alloc", "lock", "wait", "socket", "file", "exception", "pauses"}) {
        EXPECT_FALSE(ours[track].empty()) << track;
    }
    EXPECT_EQ(ours["pinned"].empty(), jdk().version < 21);
    EXPECT_EQ(ours["cputime"].empty(), jdk().version < 25);
    const Folded throws{run_perf_java({"report", path, "-e", "exception", "--format=folded"}).out};
    EXPECT_EQ(throws.count_if(
                  [](const std::string& stack) { return stack.starts_with("[truncated];Flown.descend;"); }),
              1);

    // From JDK 25 on, no frame tells a read from a write.
    const std::string copy = folder / "copy.jfr";
    ASSERT_EQ(run_perf_java({"report", path, "-o", copy}).status, 0);
    EXPECT_EQ(waits_by_type(jdk(), copy), waits_by_type(jdk(), path));

    ASSERT_THAT(read_file(path), testing::HasSubstr("swordfish"));
    for (const char* format : {"text", "json", "html", "pprof", "jfr", "svg", "speedscope"}) {
        const Finished run = run_perf_java({"report", path, "--format", format});
        ASSERT_EQ(run.status, 0) << run.err;
        const std::string all = run_program({"gzip", "-dcf"}, run.out).out + run.err;
        EXPECT_FALSE(contains(all, "swordfish")) << format;
    }
}

JDK_SUITE(JfrOfKilledJvm, 11, 25);

TEST_P(JfrOfKilledJvm, GivesWhatItsRepositoryHas) {
    const TempFolder folder;
    Workload jvm{
        jdk(), {"-XX:FlightRecorderOptions=repository=" + folder.path(), "Flown", folder / "unused", "stay"}};
    kill(jvm.pid(), SIGKILL);
    jvm.child().wait();

    const Finished run = run_perf_java({"report", folder.path(), "-e", "exception", "--format=folded"});
    EXPECT_EQ(Folded{run.out}.count("java.lang.IllegalStateException"), 3) << run.err;
    EXPECT_THAT(run.err, testing::ContainsRegex("is incomplete: .*(has not finished|it is empty)"));
}

}  // namespace
}  // namespace perf_java::test
