#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "attach/find/jvm.h"
#include "attach/load/tmp_folder.h"
#include "os/mappings.h"

/// Puts the agent where a JVM can load it.
///
/// The agent is inside this program. A running JVM gets a copy that is named after its content, and never an
/// installed file: its user or container may not see that, a new file at a loaded path runs the old code, and
/// overwriting a loaded file crashes the JVM.
namespace perf_java {

struct AgentLibrary {
    AgentLibrary();

    std::string_view bytes;
    /// "perf-java-agent-HASH"
    std::string name;
};

/// The libperfmap.so beside this program or in ../lib, if it is this very agent and no stranger's file.
std::optional<std::string> installed_agent();

/// A path for -agentpath. A JVM that cannot open its agent does not start, and a command may start one as
/// another user, with a /tmp of its own, or after we have ended. So the path is the first there is of:
///
///   an installed agent that every user can read
///   a copy in /tmp, the same that a running JVM gets
///   any installed agent
///   a copy beside this program
///
/// The copies stay, for those later JVMs. Throws if there is none.
std::string agent_for_starting_jvms();

/// Whether any version of our agent is among the JVM's mappings.
bool has_agent(const Jvm& jvm, const std::vector<Mapping>& mappings);

/// The path under which the JVM has loaded exactly this library, if it has.
std::optional<std::string> find_loaded_copy(const Jvm& jvm, const AgentLibrary& library);

/// Makes or finds a copy in the JVM's /tmp, and gives its path as the JVM sees it. It stays, for the JVM's
/// error reports and for perf. Nothing if that /tmp is full or mounted noexec.
std::optional<std::string> copy_to_tmp(const Jvm& jvm, const TmpFolder& tmp, const AgentLibrary& library);

}  // namespace perf_java
