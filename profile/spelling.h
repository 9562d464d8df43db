#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "jit/map_options.h"
#include "profile/profile.h"

/// The one place where frames and threads get the names that users see.
namespace perf_java {

/// What folded text puts after a name of this kind: `_[j]`, `_[i]`, `_[0]` (interpreted), `_[k]`, `_[w]` or
/// nothing.
std::string_view kind_suffix(FrameKind kind);

/// Takes a kind suffix off `name`, if it has one. async-profiler's `_[1]` is compiled code too.
std::optional<FrameKind> take_kind_suffix(std::string_view& name);

struct Spelling {
    /// Generated classes keep the counters and addresses that differ from run to run.
    bool raw = false;
    /// Methods are spelled as in a map with these options, and not as `com.shop.Cart.total`.
    std::optional<MapOptions> map;
};

/// Names every frame, for an output. `other` is what the output is to be compared with, whose overloads count
/// too.
void spell(StackTables tables, const Spelling& spelling, const StackTables* other = nullptr);

/// The name that `spell` gives, without the descriptor that it adds to tell overloads apart.
std::string spelled_name(const StackTables& tables, const Frame& frame, const Spelling& spelling);

/// A spelled frame's name, with its descriptor if that is known.
std::string name_with_descriptor(const StackTables& tables, const Frame& frame);

/// "Lcom/ex/F;" as `com.ex.F`, and "[[I" as `int[][]`.
std::string readable_class_name(std::string_view class_signature, bool raw = false);

/// `com.shop.Cart.total`
std::string readable_name(const Method& method, bool raw = false);

/// The name of one of HotSpot's own threads as it is on every JDK, from the 15 bytes that the kernel has of
/// it: `VM Periodic Task Thread` for `VM Periodic Tas` and for `VM Peri..Thread`. Any other name stays as it
/// is.
std::string jvm_thread_name(std::string_view kernel_name);

/// The name of a thread's pool, with `*` for its last number: `pool-1-thread-*`.
std::string thread_group_name(std::string_view name);

/// What follows the name of a thread in a profile of several JVMs, such as " (Shop 4242)". Otherwise empty.
std::string jvm_suffix(const Profile& profile, ThreadId thread);

/// "4243", "#57" for a virtual thread as in a thread dump, or empty.
std::string thread_id_text(const Thread& thread);

/// The thread's name or, failing that, its id. The `jvm_suffix` follows.
std::string thread_label(const Profile& profile, ThreadId thread);

}  // namespace perf_java
