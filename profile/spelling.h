#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "profile/profile.h"

/// The conventions in the names of frames and threads.
namespace perf_java {

/// What folded text puts after a name of this kind: `_[j]`, `_[i]`, `_[0]` (interpreted), `_[k]`, `_[w]` or
/// nothing.
std::string_view kind_suffix(FrameKind kind);

/// Takes a kind suffix off `name`, if it has one. async-profiler's `_[1]` is compiled code too.
std::optional<FrameKind> take_kind_suffix(std::string_view& name);

/// Drops what differs from run to run in the names of lambdas and hidden classes:
/// `Cart$$Lambda$14/0x0000000800c03000.run` becomes `Cart$$Lambda.run`.
std::string tidy_java_name(std::string_view name);

/// The name of a thread's pool, with `*` for its last number: `pool-1-thread-*`.
std::string thread_group_name(std::string_view name);

/// The thread's name or, failing that, its id.
std::string thread_label(const Profile& profile, ThreadId thread);

}  // namespace perf_java
