#pragma once

#include <string>
#include <string_view>

#include "attach/find/jvm.h"
#include "attach/load/tmp_folder.h"

namespace perf_java {

/// A name for a short-lived file in /tmp, which nobody can have taken beforehand. `ending` is ".sock",
/// ".part", ".old" or ".dump".
std::string scratch_name(std::string_view ending);
bool is_scratch_name(std::string_view name);

/// Removes the files of such names that killed commands have left in the JVM's /tmp.
void remove_leftovers(const Jvm& jvm, const TmpFolder& tmp);

/// Whether a process holds the socket of this name. That process does not notice the check.
bool is_live_socket(const TmpFolder& tmp, const std::string& name);

}  // namespace perf_java
