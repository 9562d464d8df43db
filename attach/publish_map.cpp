#include "attach/publish_map.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <optional>

#include "attach/tmp_folder.h"
#include "jit/journal.h"
#include "os/error.h"

namespace perf_java {
namespace {

std::optional<TmpFolder> reachable_tmp(const Jvm& jvm) {
    try {
        return TmpFolder{jvm};
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// A following agent goes on replacing the map, which in a sticky /tmp only its owner can.
bool agent_may_follow(const Jvm& jvm, const TmpFolder& inner) {
    const std::optional<Fd> journal = inner.open_regular(journal_name(jvm.nspid), jvm.uid);
    const std::optional<JournalHeader> header =
        journal ? decode_journal_header(read_at_most(*journal, JournalHeader::size)) : std::nullopt;
    return header && header->start_ticks == jvm.start_ticks && header->reason == JournalEnd::open;
}

}  // namespace

std::string map_name(pid_t pid) {
    return fmt::format("perf-{}.map", pid);
}

std::vector<std::string> publish_map(const Jvm& jvm, std::string_view map) {
    const TmpFolder outer;
    const std::optional<TmpFolder> inner = reachable_tmp(jvm);
    const std::string inner_name = map_name(jvm.nspid);
    const bool is_shared = inner && inner->is_same_as(outer);
    const bool is_followed = inner && agent_may_follow(jvm, *inner);
    std::vector<std::string> notes;

    if (is_shared && jvm.nspid != jvm.pid) {
        // JVMs of several containers may have this name in one /tmp, so it can be right for none of them.
        if (!is_followed && !describe_jvm(jvm.nspid)) {
            inner->remove(inner_name);
        }
    } else if (inner && !is_shared && inner->has_mount_flag(ST_RDONLY)) {
        if (inner->status_of(inner_name)) {
            notes.push_back(fmt::format("{} is old and read-only, and perf prefers it while the JVM runs",
                                        inner->path_of(inner_name)));
        }
    } else if (inner && (!is_shared || is_followed)) {
        inner->write(inner_name, map, {.is_for_jvm_user = is_followed});
        if (is_shared) {
            return notes;
        }
    }
    outer.write(map_name(jvm.pid), map, {});
    return notes;
}

}  // namespace perf_java
