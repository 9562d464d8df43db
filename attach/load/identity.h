#pragma once

#include <functional>

#include "attach/find/jvm.h"
#include "os/fd.h"

namespace perf_java {

/// Runs `work` with the JVM's effective uid and gid and no other rights, and passes on what it throws and
/// the errno that it leaves.
///
/// An old JDK's attach listener talks only to its own ids, and a file system of a user namespace takes no
/// file from an outsider. Linux keeps ids per thread, so `work` gets a thread of its own and the rest of the
/// program stays as it is. A caller who cannot change ids keeps their own.
void as_jvm_user(const Jvm& jvm, const std::function<void()>& work);

/// The same with the JVM's supplementary groups, through which a pod is given its volumes.
void as_jvm_user_in_its_groups(const Jvm& jvm, const std::function<void()>& work);

/// Whether the calling thread's effective ids may make a file in the folder. Sets errno if not.
bool may_write_in(const Fd& folder);

}  // namespace perf_java
