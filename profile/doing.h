#pragma once

#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// What a sample's thread was doing, as far as it matters to the program.
enum class Doing : uint8_t {
    /// On a processor, or ready for one.
    running,
    /// Waiting to enter a monitor, or to acquire a lock of java.util.concurrent.
    blocked,
    /// In any other wait in the middle of its work: for a socket, a future, a sleep.
    waiting,
    /// With no work to do: a pool's thread between tasks, or a sleeping thread of the JVM.
    idle,
};

/// Whether the event's samples can be anything but `running`.
bool measures_waits(const Profile& profile);

/// For each sample. The frames need not be spelled.
std::vector<Doing> sample_doings(const Profile& profile);

/// The state that keeps a sample's class whatever becomes of its stack.
RunState settled_state(RunState state, Doing doing);

/// Whether a frame of this name is HotSpot's way into a monitor that another thread holds.
bool enters_a_monitor(std::string_view frame_name);

}  // namespace perf_java
