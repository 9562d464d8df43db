#include "attach/map/publish_map.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "attach/load/tmp_folder.h"
#include "jit/file_privacy.h"
#include "jit/journal.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

/// A following agent goes on replacing the map, which in a sticky /tmp only its owner can.
bool agent_may_follow(const Jvm& jvm, const TmpFolder& inner) {
    const std::optional<Fd> journal = inner.open_regular(journal_name(jvm.nspid), jvm.uid);
    const std::optional<JournalHeader> header =
        journal ? decode_journal_header(read_at_most(*journal, JournalHeader::size)) : std::nullopt;
    return header && header->start_ticks == jvm.start_ticks && header->reason == JournalEnd::open;
}

/// A map tells the JVM's methods and where its code lies, so it is for the JVM's user and for whoever asked
/// for it. One that its owner has opened to all stays open.
void write_private_map(const Jvm& jvm, const TmpFolder& folder, const std::string& name, std::string_view map,
                       bool is_followed) {
    const uid_t owner = is_followed ? jvm.uid : geteuid();
    std::set<uid_t> readers{jvm.uid, geteuid()};
    if (const char* sudo_user = std::getenv("SUDO_UID"); sudo_user != nullptr && geteuid() == 0) {
        readers.insert(parse_integer<uid_t>(sudo_user).value_or(0));
    }
    readers.erase(owner);
    const std::optional<struct stat> old = folder.status_of(name);
    const bool stays_open = old && (was_opened_to_all(*old, geteuid()) || was_opened_to_all(*old, jvm.uid));
    folder.write(
        name, map,
        {.is_for_jvm_user = is_followed, .readers = stays_open ? std::nullopt : std::optional{readers}});
}

/// perf needs no inner map, so failing to write one is an error only if an old one stays to hide the outer.
/// Returns notes for the user.
std::vector<std::string> publish_inside(const Jvm& jvm, const TmpFolder& inner, const std::string& name,
                                        std::string_view map, bool is_followed) {
    try {
        write_private_map(jvm, inner, name, map, is_followed);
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
        write_private_map(jvm, *inner, inner_name, map, is_followed);
        return notes;
    } else if (inner && !is_shared) {
        notes = publish_inside(jvm, *inner, inner_name, map, is_followed);
    }
    write_private_map(jvm, outer, map_name(jvm.pid), map, /*is_followed=*/false);
    return notes;
}

}  // namespace perf_java
