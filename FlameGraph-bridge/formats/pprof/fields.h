#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

/// What pprof's reader and writer agree on: the field numbers of profile.proto, and how we keep what it has
/// no field for. All of that is in standard fields, so it survives `go tool pprof -proto`. See docs/pprof.md.
namespace perf_java::pprof {

struct ProfileField {
    enum : uint32_t {
        sample_type = 1,
        sample,
        mapping,
        location,
        function,
        string_table,
        time_nanos = 9,
        duration_nanos,
        period_type,
        period,
        comment,
        default_sample_type,
    };
};
struct ValueTypeField {
    enum : uint32_t { type = 1, unit };
};
struct SampleField {
    enum : uint32_t { location_id = 1, value, label };
};
struct LabelField {
    enum : uint32_t { key = 1, str, num, num_unit };
};
struct MappingField {
    enum : uint32_t { id = 1, filename = 5, has_functions = 7, has_filenames, has_lines, has_inline_frames };
};
struct LocationField {
    enum : uint32_t { id = 1, mapping_id, address, line };
};
struct LineField {
    enum : uint32_t { function_id = 1, line };
};
struct FunctionField {
    enum : uint32_t { id = 1, name, system_name, filename };
};

/// The reader refuses more than this, and the writer gives up the samples' times before it writes more.
constexpr uint64_t max_unpacked_bytes = uint64_t{1} << 30;
constexpr uint64_t max_samples = 16'000'000;
constexpr uint64_t max_frames_in_samples = 1'000'000'000;
constexpr uint64_t max_stacks = 16'000'000;
constexpr size_t max_sample_types = 128;

/// A function's system name is its name, its descriptor and one of these, in the order of FrameKind. Stored
/// files hold them, so they never change.
constexpr std::array<std::string_view, frame_kind_count> kind_suffixes{"_[l]", "_[j]", "_[i]", "_[0]",
                                                                       "_[s]", "_[n]", "_[k]", "_[w]"};

/// The values of the label `state`, in the order of RunState. They never change either.
constexpr std::array<std::string_view, 7> state_names{"",        "running", "ready", "waiting",
                                                      "blocked", "at_work", "idle"};

/// What one event of several has for itself. Its metrics are the next sample types after the last track's.
struct TrackNotes {
    std::vector<Metric> metrics;
    /// Only its event, rate, cut stacks and unnamed frames.
    ProfileInfo info;
};

/// What the comments of our own files say.
struct Notes {
    /// 0 in another program's file.
    int version = 0;
    Detail detail = Detail::totals;
    uint64_t sample_count = 0;
    std::vector<Metric> metrics;
    ProfileInfo info;
    /// Empty in format 1.
    std::vector<TrackNotes> tracks;
};

/// A file of one event is format 1, which every release reads.
constexpr int format_of_one_track = 1;
constexpr int format_of_several_tracks = 2;

/// Each starts with "#", which keeps it out of pprof's reports.
std::vector<std::string> notes_as_comments(const Notes& notes);
/// Passes over comments that it does not know, so that later releases can add some.
void read_comment(std::string_view comment, Notes& notes);

}  // namespace perf_java::pprof
