#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/format.h"
#include "os/flags.h"
#include "profile/filter.h"

namespace perf_java {

/// The flags that say which samples to keep, and how to tidy their names.
class FilterFlags {
public:
    explicit FilterFlags(Flags& flags);
    FilterFlags(const FilterFlags&) = delete;
    FilterFlags& operator=(const FilterFlags&) = delete;

    /// Checks the flags, once they are parsed.
    void prepare(const std::optional<MapOptions>& map = {});
    const Filter& filter() const { return filter_; }
    /// Whether any of them was on the command line.
    bool are_given() const;

private:
    std::optional<std::string> from_;
    std::optional<std::string> to_;
    Filter filter_;
};

/// The value of a flag -e that may have been repeated. Throws UsageError if it names several events.
std::optional<std::string> only_event(const std::vector<std::string>& events);

/// Adds -o and --format. `endings` lists the formats for the help.
void add_output_flags(Flags& flags, std::vector<std::string>& paths, std::string& format,
                      std::string_view endings);

/// The outputs that those flags name. Throws unless each can be written.
std::vector<Output> checked_outputs(const std::vector<std::string>& paths, const std::string& format);

/// The files of an output, with the tracks of each: one of all or, with `%e` in its name, one for each event
/// that has samples.
std::vector<std::pair<Output, Tracks>> files_of(const Output& output, Tracks tracks);

/// Throws if writing an output would replace an input.
void check_inputs_are_kept(const std::vector<std::string>& inputs, const std::vector<Output>& outputs);

/// The flags that say which samples to write, where and how. Every command that writes a Profile has them.
///
///     OutputFlags outputs{flags};
///     flags.parse(arguments);
///     outputs.prepare("profile.html");
///     outputs.write(record(outputs.detail()));
class OutputFlags {
public:
    explicit OutputFlags(Flags& flags);
    OutputFlags(const OutputFlags&) = delete;
    OutputFlags& operator=(const OutputFlags&) = delete;

    /// Checks the flags and that every output can be written. Without -o the output is `default_path`,
    /// or stdout if --view, --json or --format was given. `map` is as in Spelling.
    void prepare(const std::string& default_path = "-", const std::optional<MapOptions>& map = {});

    const std::vector<Output>& outputs() const { return outputs_; }
    const Filter& filter() const { return filter_flags_.filter(); }
    /// `whole` is the recording before the filter.
    WriteOptions write_options(Tracks whole) const;
    /// Spells the tracks' frames, and gives what the filter leaves of them, if it changes anything.
    std::optional<std::vector<Profile>> narrow_and_spell(Tracks tracks) const;
    /// How much of each sample the outputs and the filter need.
    Detail detail() const;
    /// Whether every output has only the names of frames, and only one track: folded text, or a picture.
    bool are_plain_stacks() const;
    bool filter_is_given() const { return filter_flags_.are_given(); }
    /// Clock times need each input at its date.
    Placing placing() const;

    /// For a recording that is kept nowhere else: throws UsageError if the outputs would drop all events but
    /// one.
    void require_room_for(const std::vector<std::string>& events) const;

    /// Prints the warnings, filters and spells the tracks, and writes every output. Gives the paths.
    std::vector<std::string> write(Tracks tracks) const;

private:
    void choose_outputs(const std::string& default_path);
    std::vector<std::string> doubts_about(Tracks whole) const;

    std::vector<std::string> paths_;
    std::string format_;
    std::string view_;
    bool is_json_ = false;
    std::vector<Output> outputs_;
    FilterFlags filter_flags_;
    WriteOptions options_;
};

}  // namespace perf_java
