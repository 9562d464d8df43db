#include "attach/load/burden.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/headroom.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr uint64_t mebibyte = 1 << 20;

struct Burden {
    uint64_t threads = 0;
    uint64_t descriptors = 0;
    uint64_t bytes = 0;
};

/// Each amount includes a margin for the JVM's own program. docs/containers.md lists them.
Burden burden_of(const Jvm& jvm, AttachJob job) {
    if (job == AttachJob::brief) {
        return {has_thread_named(jvm.pid, "Attach Listener") ? 0U : 2U, 8, 8 * mebibyte};
    }
    // Much of what was compiled has been freed since, and even a huge program has under this many methods.
    const uint64_t methods = std::min<uint64_t>(jvm.compilations.value_or(100'000), 250'000);
    const uint64_t bytes_for_a_method = job == AttachJob::follow      ? 3072
                                        : job == AttachJob::list_code ? 256
                                                                      : 0;
    // The agent's mailboxes and a slow client's backlog are bounded, and fit into this together.
    return {8, 16, 48 * mebibyte + methods * bytes_for_a_method};
}

std::string in_mebibytes(uint64_t bytes) {
    return with_commas(bytes / mebibyte) + " MiB";
}

Error shortage(const Jvm& jvm, std::string_view what, const Supply& supply, uint64_t needed,
               std::string (*spell)(uint64_t), const std::string& fix) {
    return Error{
        fmt::format(
            "JVM {} has too {} to be attached to safely: {} of {} in use ({}), and that takes {} free",
            jvm.pid, what, spell(supply.used), spell(supply.limit), supply.source, spell(needed)),
        fix};
}

Headroom headroom_of(const Jvm& jvm) {
    const std::optional<ProcessStatus> process = read_process_status(jvm.pid);
    return process ? read_headroom(*process) : Headroom{};
}

}  // namespace

std::optional<Error> burden_obstacle(const Jvm& jvm, AttachJob job) {
    const Headroom room = headroom_of(jvm);
    const Burden burden = burden_of(jvm, job);
    if (room.threads.left() < burden.threads) {
        return shortage(jvm, "few threads left", room.threads, burden.threads, with_commas,
                        "Raise that limit.");
    }
    if (room.descriptors.left() < burden.descriptors) {
        return shortage(jvm, "few descriptors left", room.descriptors, burden.descriptors, with_commas,
                        fmt::format("Raise that limit: prlimit --pid {} --nofile={}", jvm.pid,
                                    2 * room.descriptors.limit + burden.descriptors));
    }
    if (room.memory.left() < burden.bytes) {
        return shortage(jvm, "little memory left", room.memory, burden.bytes, in_mebibytes,
                        "Give it more memory.");
    }
    return std::nullopt;
}

std::string describe_headroom(const Jvm& jvm) {
    const Headroom room = headroom_of(jvm);
    const auto left_of = [](const Supply& supply, std::string (*spell)(uint64_t)) {
        return supply.source.empty() ? "plenty of" : spell(supply.left());
    };
    return fmt::format(
        "{} threads, {} descriptors and {} memory to spare{}", left_of(room.threads, with_commas),
        left_of(room.descriptors, with_commas),
        left_of(room.memory, [](uint64_t bytes) { return in_mebibytes(bytes) + " of"; }),
        room.sees_cgroups ? "" : ", apart from the limits of its cgroups, which are out of sight");
}

// JvmtiExport::get_jvmti_interface in prims/jvmtiExport.cpp makes the JVM tell JVMTI of each mount and
// unmount of a virtual thread, and nothing turns that off.
std::string lasting_cost_of_jvmti(const Jvm& jvm) {
    return jvm.version < 21 ? ""
                            : fmt::format(
                                  "The agent's use of JVMTI slows the switches of virtual threads in JVM {} "
                                  "until it exits",
                                  jvm.pid);
}

void note_lasting_cost(const Jvm& jvm) {
    if (const std::string cost = lasting_cost_of_jvmti(jvm); !cost.empty()) {
        print_note(cost);
    }
}

}  // namespace perf_java
