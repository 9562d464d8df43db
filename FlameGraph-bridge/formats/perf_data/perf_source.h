#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "os/error.h"
#include "profile/profile.h"
#include "stacks/java_source.h"
#include "stacks/symbols/symbol_frames.h"

namespace perf_java {

struct PerfStreamOptions {
    /// For messages. If it is a path, a recording's own file of symbols is looked for beside it.
    std::string input_name = "perf's output";
    /// The event to report, or empty for the first. "offcpu" and "wall" weigh a recording of context
    /// switches.
    std::string event;
    Detail detail = Detail::totals;
    Naming naming;
    /// Spells Java frames as a map with these options would. Unset gives `com.shop.Cart.total`.
    std::optional<std::string> map_options;
    /// Asked once in each `drain` for every sampled process that has no source yet. Without one, a process's
    /// names come from its journal or its map.
    JavaSourceFinder find_java_source;
    /// Where to write a perf.data with whole call chains as the samples arrive. Empty for nowhere.
    /// Its names go to PATH.symbols. Neither file appears if there are no samples.
    std::string data_path;
    /// Leaves out the samples of other processes. perf also follows the children of its target.
    std::optional<pid_t> only_pid;
    /// Set by a recorder: records then wait for `drain`. Otherwise they are handled as soon as their order is
    /// certain.
    bool is_live = false;
};

/// Turns the bytes of `perf record`, in the pipe or the file layout, into a Profile.
///
/// A profile's info has the event, rate, host, times, counts and warnings for its own span of the recording.
/// Damage ends the reading with a warning. Input that is no perf.data at all throws.
class PerfStream {
public:
    /// Throws at once if `data_path` cannot be written.
    explicit PerfStream(PerfStreamOptions options);
    ~PerfStream();

    /// Says when perf began to sample. Waits that were open by then count from here.
    void begin(std::chrono::nanoseconds time);
    /// Takes a process's threads and mappings from /proc, for a perf that runs with `--synth=no`. Call it
    /// once perf has begun, and before the first `drain`. A process that has ended adds nothing.
    void add_running_process(pid_t pid);
    /// Reads the kernel's names now, which would hold up the first sample for some tenths of a second. Call
    /// it
    /// once the start of perf's output has been fed.
    void read_kernel_names();

    /// Takes the next bytes, cut anywhere.
    void feed(std::string_view bytes);
    /// Takes a whole regular file, whatever its offset, in place of `feed`.
    void feed_file(int fd);
    /// Handles the records up to `time`, in time order. One that arrives later still counts.
    void drain(std::chrono::nanoseconds time);
    /// Handles all that is left, and completes the file at `data_path`. Waits still open end at `time`.
    void finish(std::optional<std::chrono::nanoseconds> time = std::nullopt);

    /// Why the file at `data_path` was given up, as on a full disk. The profile goes on without it.
    const std::optional<Error>& data_failure() const;

    /// The samples handled since the start or the last `take`.
    const Profile& profile();
    /// Gives them away, and goes on with an empty profile.
    Profile take();

    /// How many samples have been handled since the start, for a progress line.
    uint64_t sample_count() const;

private:
    struct Pipeline;
    std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace perf_java
