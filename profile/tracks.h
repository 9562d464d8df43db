#pragma once

#include <optional>
#include <vector>

#include "profile/merge.h"

/// How profiles of several events become Tracks, and how those of several inputs are added up.
namespace perf_java {

Profile copied_to(StackTables tables, const Profile& profile);

/// Makes Tracks of profiles that share their tables and their clock. Each gets the span that covers all, the
/// JVMs and the warnings of all, and the markers of the first.
void align(std::span<Profile> profiles);

struct NamedTracks {
    std::string name;
    std::vector<Profile> tracks;
};

/// `merged` for each event that every input has, with a warning that names the others. Throws if there is
/// none.
std::vector<Profile> merged_tracks(std::vector<NamedTracks> inputs, Placing placing);

/// Adds up, event by event, the tracks of processes that were recorded beside each other.
class CombinedTracks {
public:
    void add(Tracks tracks);
    bool is_empty() const { return sums_.empty(); }
    std::vector<Profile> take();

private:
    std::vector<std::pair<std::string, std::optional<Profile>>> sums_;
};

/// Whether any track has weight.
bool has_weight(Tracks tracks);

/// Whether a profile of live objects has over a tenth of its allocated bytes as `[unsampled]`, of which
/// nothing tells whether they survive.
bool may_hide_survivors(const Profile& track);

/// Whether it is weighed by what is still in use, and all that it has sampled is gone.
bool shows_no_leak(const Profile& track);

/// Whether any track has weight, or shows that there is no leak.
bool has_result(Tracks tracks);

}  // namespace perf_java
