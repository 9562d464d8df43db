#include "attach/map/write_map.h"

#include <fmt/core.h>

#include <algorithm>

#include "attach/load/agent_requests.h"
#include "attach/load/attach.h"
#include "attach/load/deadline.h"
#include "attach/load/other_way.h"
#include "attach/load/tmp_folder.h"
#include "attach/map/jcmd_map.h"
#include "attach/map/publish_map.h"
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

/// Listing its code stalls a JVM, and leaves it an id for each method. So the agent's first job is to lend
/// the JVM's memory, and it lists the code only if that fails.
std::string map_through_agent(Jvm jvm, const std::string& options, const Deadline& deadline) {
    Fd connection = connect_agent(jvm, AttachJob::sample, deadline);
    std::string map;
    if (failure_of([&] {
            const hotspot::ProcessMemory memory{jvm.pid,
                                                request_memory(std::move(connection), deadline.left())};
            map = hotspot::list_code(memory, jvm.libjvm_parts, options);
        })) {
        jvm.agent_is_loaded = true;
        connection = connect_agent(jvm, AttachJob::list_code, deadline);
        map = request_map(std::move(connection), options, deadline.left());
    }
    return map;
}

std::string map_text_via(MapSource via, const Jvm& jvm, const MapRequest& request, const Deadline& deadline,
                         std::vector<std::string>& notes) {
    if (via == MapSource::agent) {
        return map_through_agent(jvm, request.options, deadline);
    }
    if (via == MapSource::memory) {
        return hotspot::list_code(hotspot::ProcessMemory{jvm.pid}, jvm.libjvm_parts, request.options);
    }
    const MapOptions options = parse_map_options(request.options);
    std::string map = map_from_jcmd(jvm, options, deadline);
    notes.push_back(jcmd_limits(options));
    return map;
}

std::string map_text_from_named_source(const Jvm& jvm, const MapRequest& request, WrittenMap& written) {
    written.via = request.via;
    try {
        return map_text_via(request.via, jvm, request, Deadline{request.timeout}, written.notes);
    } catch (const Error& failure) {
        throw request.via == MapSource::memory
            ? with_advice_if_attachable(failure, jvm, "Leave out --via, and the agent makes the map.")
            : with_advice_if_readable(failure, jvm, "Use --via memory, which needs no attach.");
    }
}

/// Memory comes first, since reading costs the JVM nothing. All sources share one time-out.
std::string map_text_from_any_source(const Jvm& jvm, const MapRequest& request, WrittenMap& written) {
    const Deadline deadline{request.timeout};
    std::vector<std::string> causes;
    std::string fix;
    for (const MapSource via : {MapSource::memory, MapSource::agent, MapSource::jcmd}) {
        try {
            written.via = via;
            return map_text_via(via, jvm, request, deadline, written.notes);
        } catch (const Error& error) {
            if (via == MapSource::memory && (!is_running(jvm) || !memory_obstacle(jvm))) {
                throw;
            }
            written.notes.push_back(fmt::format("Not via {}: {}", name_of(via), error.what()));
            if (std::ranges::find(causes, error.what()) == causes.end()) {
                causes.emplace_back(error.what());
            }
            fix = fix.empty() ? error.fix() : fix;
        }
        if (!is_running(jvm) || deadline.has_passed()) {
            break;
        }
    }
    throw Error{join(causes, "; "), fix};
}

/// Gives the agent's map.
std::string start_following(Jvm jvm, const MapRequest& request, WrittenMap& written) {
    const Deadline deadline{request.timeout};
    Fd connection = connect_agent(jvm, AttachJob::follow, deadline);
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
    written.notes.push_back(
        fmt::format("Following: the agent keeps {} fresh until `perf-java map {} --unfollow`",
                    prose_list(paths), jvm.pid));
    written.via = MapSource::agent;
    jvm.agent_is_loaded = true;
    return request_map(connect_agent(jvm, AttachJob::brief, Deadline{request.timeout}), request.options,
                       request.timeout);
}

/// Returns a note for the user. A JVM without the agent is not attached to.
std::string stop_following(const Jvm& jvm, const MapRequest& request) {
    const bool was_following =
        jvm.agent_is_loaded &&
        request_unfollow(connect_agent(jvm, AttachJob::brief, Deadline{request.timeout}), request.timeout);
    return fmt::format("JVM {} {} followed", jvm.pid, was_following ? "is no longer" : "was not being");
}

}  // namespace

std::string_view name_of(MapSource source) {
    constexpr std::string_view names[] = {"auto", "agent", "memory", "jcmd"};
    return names[static_cast<size_t>(source)];
}

WrittenMap write_map(const Jvm& jvm, const MapRequest& request) {
    refuse_unsupported(jvm);
    WrittenMap written{"/tmp/" + map_name(jvm.pid)};
    const AgentOptions options = parse_agent_options(request.options);
    std::string map;
    if (options.follow && !options.unfollow) {
        map = start_following(jvm, request, written);
    } else {
        if (options.unfollow) {
            written.notes.push_back(stop_following(jvm, request));
        }
        map = request.via == MapSource::automatic ? map_text_from_any_source(jvm, request, written)
                                                  : map_text_from_named_source(jvm, request, written);
    }
    written.lines = count_lines(map);
    for (std::string& note : publish_map(jvm, map)) {
        written.notes.push_back(std::move(note));
    }
    return written;
}

}  // namespace perf_java
