#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attach/find/jvm.h"
#include "attach/load/tmp_folder.h"
#include "os/mappings.h"

/// Puts the agent where a JVM can load it.
///
/// No JVM is given the installed file: its user or container may not see it, a new file at a loaded path runs
/// the old code, and overwriting a loaded file crashes the JVM. It gets a copy that is named after its
/// content.
namespace perf_java {

/// A file of this product: beside this program, in ../lib, or in a build tree's ../out. Throws if there is
/// none.
std::string installed_file(const std::string& name);

struct AgentLibrary {
    /// Reads the file at `agent_path()`.
    AgentLibrary();

    std::string bytes;
    /// "perf-java-agent-HASH"
    std::string name;
};

/// Whether any version of our agent is among the JVM's mappings.
bool has_agent(const Jvm& jvm, const std::vector<Mapping>& mappings);

/// The path under which the JVM has loaded exactly this library, if it has.
std::optional<std::string> find_loaded_copy(const Jvm& jvm, const AgentLibrary& library);

/// Makes or finds a copy in the JVM's /tmp, and gives its path as the JVM sees it. It stays, for the JVM's
/// error reports and for perf. Nothing if that /tmp is full or mounted noexec.
std::optional<std::string> copy_to_tmp(const Jvm& jvm, const TmpFolder& tmp, const AgentLibrary& library);

}  // namespace perf_java
