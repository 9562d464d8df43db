#include "attach/write_map.h"

#include <fmt/core.h>

#include <algorithm>

#include "attach/agent_requests.h"
#include "attach/attach.h"
#include "attach/deadline.h"
#include "attach/jcmd_map.h"
#include "attach/publish_map.h"
#include "attach/tmp_folder.h"
#include "hotspot/code_listing.h"
#include "jit/map_options.h"
#include "os/text.h"

namespace perf_java {
namespace {

std::string jcmd_limits(const MapOptions& options) {
    return fmt::format("Compiler.perfmap names stubs only by their group{}{}",
                       options.unfold != Unfold::none ? ", and has no inlined methods" : "",
                       options.source_position ? ", and has no source positions" : "");
}

std::string map_text_via(MapSource via, const Jvm& jvm, const MapRequest& request, const Deadline& deadline,
                         std::vector<std::string>& notes) {
    if (via == MapSource::agent) {
        Fd connection = connect_agent(jvm, deadline);
        return request_map(std::move(connection), request.options, deadline.left());
    }
    if (via == MapSource::memory) {
        return hotspot::list_code(jvm.pid, jvm.root, request.options).map;
    }
    const MapOptions options = parse_map_options(request.options);
    std::string map = map_from_jcmd(jvm, options, deadline);
    notes.push_back(jcmd_limits(options));
    return map;
}

std::vector<MapSource> sources_to_try(const Jvm& jvm, MapSource asked) {
    if (asked != MapSource::automatic) {
        return {asked};
    }
    return prefers_agent(jvm) ? std::vector{MapSource::agent, MapSource::memory, MapSource::jcmd}
                              : std::vector{MapSource::memory, MapSource::agent, MapSource::jcmd};
}

/// All sources share one time-out. Memory needs no answer from the JVM, so it is tried even after that.
std::string first_map_text(const Jvm& jvm, const MapRequest& request, WrittenMap& written) {
    const Deadline deadline{request.timeout};
    std::vector<Error> failures;
    std::vector<std::string> causes;
    for (const MapSource via : sources_to_try(jvm, request.via)) {
        if (!failures.empty() && (!is_running(jvm) || (via != MapSource::memory && deadline.has_passed()))) {
            continue;
        }
        try {
            written.via = via;
            return map_text_via(via, jvm, request, deadline, written.notes);
        } catch (const Error& error) {
            failures.push_back(error);
            written.notes.push_back(fmt::format("Not via {}: {}", name_of(via), error.what()));
            if (std::ranges::find(causes, error.what()) == causes.end()) {
                causes.emplace_back(error.what());
            }
        }
    }
    if (failures.size() == 1) {
        throw Error{failures.front()};
    }
    throw Error{join(causes, "; "), fmt::format("`perf-java doctor {}` says what would help.", jvm.pid)};
}

std::string start_following(const Jvm& jvm, const MapRequest& request) {
    const Deadline deadline{request.timeout};
    Fd connection = connect_agent(jvm, deadline);
    // The agent cannot replace a map that root left in a sticky /tmp.
    const TmpFolder tmp{jvm};
    const std::optional<struct stat> old = tmp.status_of(map_name(jvm.nspid));
    if (old && old->st_uid != jvm.uid && jvm.uid != 0 && !tmp.remove(map_name(jvm.nspid))) {
        throw tmp.write_failure(map_name(jvm.nspid));
    }
    const FollowedFiles files = request_follow(std::move(connection), request.options, deadline.left());
    const std::string root = tmp.is_same_as(TmpFolder{}) ? "" : jvm.root;
    std::vector<std::string> paths{root + files.map, root + files.journal};
    if (!files.jitdump.empty()) {
        paths.push_back(root + files.jitdump);
    }
    return fmt::format("Following: the agent keeps {} fresh until `perf-java map {} --unfollow`",
                       prose_list(paths), jvm.pid);
}

/// Loads no agent only to ask it.
std::string stop_following(const Jvm& jvm, const MapRequest& request) {
    const bool was_following =
        jvm.agent_is_loaded && request_unfollow(connect_agent(jvm, request.timeout), request.timeout);
    return fmt::format(
        fmt::runtime(was_following ? "JVM {} is no longer followed" : "JVM {} was not being followed"),
        jvm.pid);
}

}  // namespace

std::string_view name_of(MapSource source) {
    switch (source) {
        case MapSource::agent:
            return "agent";
        case MapSource::memory:
            return "memory";
        case MapSource::jcmd:
            return "jcmd";
        default:
            return "auto";
    }
}

WrittenMap write_map(const Jvm& jvm, const MapRequest& request) {
    refuse_unsupported(jvm);
    WrittenMap written{"/tmp/" + map_name(jvm.pid)};
    const AgentOptions options = parse_agent_options(request.options);
    MapRequest snapshot = request;
    if (options.unfollow) {
        written.notes.push_back(stop_following(jvm, request));
    } else if (options.follow) {
        written.notes.push_back(start_following(jvm, request));
        snapshot.via = MapSource::agent;
    }
    const std::string map = first_map_text(jvm, snapshot, written);
    written.lines = count_lines(map);
    for (std::string& note : publish_map(jvm, map)) {
        written.notes.push_back(std::move(note));
    }
    return written;
}

}  // namespace perf_java
