#pragma once

#include <cstdint>
#include <string_view>

#include "profile/profile.h"

/// What the reader and the writer of JFR agree on. The format has no specification: it is what OpenJDK's
/// jdk.jfr.internal.consumer package reads.
namespace perf_java::jfr {

constexpr std::string_view chunk_magic{"FLR\0", 4};
constexpr size_t chunk_header_size = 68;

/// The two records that are no events.
constexpr uint64_t metadata_record = 0;
constexpr uint64_t constants_record = 1;

/// The first byte of a string.
enum class StringEncoding : uint8_t { null, empty, constant, utf8, chars, latin1 };

/// JFR has only Java methods. As in async-profiler's files, any other frame is a method whose class is its
/// library's file name, or empty, and whose descriptor no Java method can have.
struct OtherFrame {
    FrameKind kind;
    std::string_view descriptor;
};
constexpr OtherFrame other_frames[] = {{FrameKind::native, "()L;"},
                                       {FrameKind::kernel, "(Lk;)L;"},
                                       {FrameKind::stub, "(Ls;)L;"},
                                       {FrameKind::label, "(Ll;)L;"},
                                       {FrameKind::waker, "(Lw;)L;"},
                                       // Of an input that has a name for it, and no class and method.
                                       {FrameKind::compiled, "(Lj;)L;"},
                                       {FrameKind::inlined, "(Li;)L;"},
                                       {FrameKind::interpreted, "(Lo;)L;"}};

/// In place of the descriptor of a Java method whose input has none. The JDK's tools need one.
constexpr std::string_view unknown_descriptor = "()L?;";

/// An event type of our own holds a track whole. Its fields are `startTime`, `duration`, `eventThread`,
/// `stackTrace`, `state`, maybe `age`, `latency` and `slowCall`, and a `long` for each metric, in their
/// order. The annotations below each have one string, `value`.
///
/// On the type: the track's event, which may be empty.
constexpr std::string_view track_annotation = "perfjava.Track";
/// On the type: the names of the other types, between spaces, that hold the same samples less exactly.
constexpr std::string_view replaces_annotation = "perfjava.Replaces";
/// On the type: the sampler's rate in Hz, if it has one.
constexpr std::string_view frequency_annotation = "perfjava.Frequency";
/// On a metric's field. The last is left out where it is 0.
constexpr std::string_view metric_annotation = "perfjava.Metric";
constexpr std::string_view unit_annotation = "perfjava.Unit";
constexpr std::string_view decimals_annotation = "perfjava.Decimals";

/// The names of `state` in our own types, by RunState.
constexpr std::string_view state_names[] = {
    "STATE_DEFAULT", "STATE_RUNNABLE", "STATE_READY", "STATE_SLEEPING", "STATE_BLOCKED_ON_MONITOR_ENTER",
    "STATE_AT_WORK", "STATE_IDLE"};

}  // namespace perf_java::jfr
