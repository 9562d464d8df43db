#include "attach/map/publish_map.h"

#include <fmt/core.h>

#include <optional>

#include "attach/load/tmp_folder.h"
#include "jit/journal.h"
#include "os/error.h"

namespace perf_java {
namespace {

/// A following agent goes on replacing the map, which in a sticky /tmp only its owner can.
bool agent_may_follow(const Jvm& jvm, const TmpFolder& inner) {
    const std::optional<Fd> journal = inner.open_regular(journal_name(jvm.nspid), jvm.uid);
    const std::optional<JournalHeader> header =
        journal ? decode_journal_header(read_at_most(*journal, JournalHeader::size)) : std::nullopt;
    return header && header->start_ticks == jvm.start_ticks && header->reason == JournalEnd::open;
}

/// perf needs no inner map, so failing to write one is an error only if an old one stays to hide the outer.
/// Returns notes for the user.
std::vector<std::string> publish_inside(const TmpFolder& inner, const std::string& name, std::string_view map,
                                        bool is_followed) {
    try {
        inner.write(name, map, {.is_for_jvm_user = is_followed});
        return {};
    } catch (const Error& error) {
        if (!inner.status_of(name)) {
            return inner.is_open_to_jvm()
                       ? std::vector{fmt::format("{}. Only perf on this side has names.", error.what())}
                       : std::vector<std::string>{};
        }
        if (inner.is_open_to_jvm()) {
            throw;
        }
        return {fmt::format("{} is old and read-only, and perf prefers it while the JVM runs",
                            inner.path_of(name))};
    }
}

}  // namespace

std::string map_name(pid_t pid) {
    return fmt::format("perf-{}.map", pid);
}

std::vector<std::string> publish_map(const Jvm& jvm, std::string_view map) {
    const TmpFolder outer;
    std::optional<TmpFolder> inner;  // The JVM's /tmp, unless it is out of reach.
    failure_of([&] { inner.emplace(jvm); });
    const std::string inner_name = map_name(jvm.nspid);
    const bool is_shared = inner && inner->is_same_as(outer);
    const bool is_followed = inner && agent_may_follow(jvm, *inner);
    std::vector<std::string> notes;

    if (is_shared && jvm.nspid != jvm.pid) {
        // JVMs of several containers may have this name in one /tmp, so it can be right for none of them.
        if (!is_followed && !describe_jvm(jvm.nspid)) {
            inner->remove(inner_name);
        }
    } else if (is_shared && is_followed) {
        inner->write(inner_name, map, {.is_for_jvm_user = true});
        return notes;
    } else if (inner && !is_shared) {
        notes = publish_inside(*inner, inner_name, map, is_followed);
    }
    outer.write(map_name(jvm.pid), map, {});
    return notes;
}

}  // namespace perf_java
