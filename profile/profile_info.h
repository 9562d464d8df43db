#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace perf_java {

/// One kind of number that every sample has.
struct Metric {
    /// As pprof has them: "samples", "cpu", "alloc_space", "inuse_objects", "delay", "page-faults".
    std::string name;
    /// The plural that follows a number: "samples", "nanoseconds", "bytes", "objects", "events".
    std::string unit;
    /// Values are in units of 10^-decimals, for folded text with fractional counts.
    int decimals = 0;

    bool operator==(const Metric&) const = default;
};

/// A span to mark on a timeline, such as a GC pause.
struct Marker {
    std::chrono::nanoseconds start{};
    std::chrono::nanoseconds length{};
    std::string label;
    /// The JVM that it is about, or -1.
    int32_t pid = -1;

    bool operator==(const Marker&) const = default;
};

struct RecordedJvm {
    int32_t pid = -1;
    std::string command;
    /// Such as "JDK 21.0.2".
    std::string release;
    /// Its part of the profile's counts.
    uint64_t cut_stacks = 0;
    uint64_t unnamed_frames = 0;

    bool operator==(const RecordedJvm&) const = default;
};

/// For `ProfileInfo::jvm`: each release once.
std::string releases_of(const std::vector<RecordedJvm>& jvms);

/// What ended a recording, and so whether its amounts compare as they are or by the second.
enum class Extent : uint8_t {
    unknown,
    /// The command's end. A slower program gives a longer recording.
    run,
    /// A timer or the user. A slower program does less in it.
    window,
};

/// Where a profile came from, and what is wrong with it. Empty and zero mean unknown.
struct ProfileInfo {
    std::string event;
    std::string jvm;
    std::string command;
    std::string host;
    double frequency_hz = 0;
    /// When the recording began, on the samples' clock and since 1970.
    std::chrono::nanoseconds start{};
    std::chrono::nanoseconds start_since_epoch{};
    std::chrono::nanoseconds duration{};
    Extent extent = Extent::unknown;
    /// The greatest age that a survivor can have. Unlike the duration, it stays as it is when a range is cut
    /// out or periods are added up.
    std::chrono::nanoseconds age_span{};

    uint64_t lost_samples = 0;
    /// Samples whose stack does not reach its thread's root.
    uint64_t cut_stacks = 0;
    uint64_t unnamed_frames = 0;
    /// One line each. Readers add them, and the command prints them.
    std::vector<std::string> warnings;
    std::vector<Marker> markers;
    /// Those that have samples. With more than one, the names of threads say whose they are.
    std::vector<RecordedJvm> jvms;

    /// Adds it if it is new.
    RecordedJvm& jvm_with_pid(int32_t pid) {
        const auto found = std::ranges::find(jvms, pid, &RecordedJvm::pid);
        return found != jvms.end() ? *found : jvms.emplace_back(pid);
    }

    /// Adds a warning, unless it is there.
    void warn(const std::string& line) {
        if (std::ranges::count(warnings, line) == 0) {
            warnings.push_back(line);
        }
    }

    bool operator==(const ProfileInfo&) const = default;
};

}  // namespace perf_java
