#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <protozero/pbf_reader.hpp>
#include <span>
#include <string>
#include <vector>

#include "formats/pprof/fields.h"

namespace perf_java::pprof {

/// What is wrong with a file, as the end of a sentence. The reader adds the file's name.
struct Damage {
    std::string what;
};

/// The numbers of a flat message, by field. Those that it lacks are 0.
using Numbers = std::array<uint64_t, 8>;
Numbers numbers_of(protozero::pbf_reader message);

/// Appends the current field's numbers, whether or not they are packed.
void append_numbers(protozero::pbf_reader& message, std::vector<uint64_t>& numbers);

/// All of a pprof file but its samples. The fields come in any order, so ids are followed only on demand.
class Tables {
public:
    /// Takes a top-level field, at which `field` stands.
    void add(protozero::pbf_reader& field);

    std::string_view text(uint64_t id) const;
    /// The comments, and the file's own times and sample types.
    Notes notes() const;
    /// Whether the comments so far say that we wrote the file.
    bool is_ours() const;
    size_t default_metric() const;

    /// A location's frames in `profile`, outermost first. `has_kinds` is for a file that we wrote.
    std::span<const FrameId> frames_at(uint64_t location_id, Profile& profile, bool has_kinds);

private:
    template <typename Value>
    using ById = tsl::robin_map<uint64_t, Value, IdHash>;

    struct Location {
        std::string bytes;
        std::vector<FrameId> frames;
    };
    struct Function {
        uint64_t name, system_name, file;
    };

    std::vector<FrameId> decode_location(const std::string& bytes, Profile& profile, bool has_kinds) const;

    std::vector<std::string> strings_;
    std::vector<std::pair<uint64_t, uint64_t>> sample_types_;
    std::vector<uint64_t> comments_;
    ById<uint64_t> mapping_files_;
    ById<Function> functions_;
    ById<Location> locations_;
    /// The top-level fields that are one number.
    std::array<uint64_t, 16> numbers_{};
};

}  // namespace perf_java::pprof
