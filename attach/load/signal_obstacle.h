#pragma once

#include <optional>

#include "attach/find/jvm.h"
#include "attach/load/tmp_folder.h"
#include "os/error.h"

namespace perf_java {

/// ".java_pidN" (PosixAttachListener::init in os/posix/attachListener_posix.cpp).
std::string listener_socket_name(const Jvm& jvm);

Error attach_is_disabled(const Jvm& jvm);

/// Why SIGQUIT would kill this JVM, make it print a thread dump, or bring no listener. Nothing if it is safe.
std::optional<Error> signal_obstacle(const Jvm& jvm, const TmpFolder& tmp);

}  // namespace perf_java
