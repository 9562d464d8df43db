#include "heap/live/live_dump.h"

#include <fmt/core.h>
#include <unistd.h>

#include "attach/load/attach.h"
#include "heap/findings/suspects.h"
#include "heap/live/dump_size.h"
#include "heap/live/histogram.h"
#include "heap/live/kept_dump.h"
#include "heap/live/room.h"
#include "os/clock.h"
#include "os/regular_file.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

/// What a dump of this size takes in the folder at most, counting a copy that is made beside it.
uint64_t peak_bytes(const Jvm& jvm, const DumpFolder& folder, const KeptDump* kept, uint64_t size) {
    const bool is_copied_beside = kept != nullptr && (kept->is_gzipped() || !jvm.container.empty()) &&
                                  status_of_fd(kept->folder()).st_dev == status_of_fd(folder.handle).st_dev;
    return writes_part_files(jvm) || is_copied_beside ? 2 * size : size;
}

/// The index of the first folder in which a dump of this size has room. Throws if there is none.
size_t first_with_room(uint64_t size, const Jvm& jvm, const std::vector<DumpFolder>& folders,
                       const KeptDump* kept) {
    // How well a dump packs is not known beforehand.
    if (kept != nullptr && !kept->is_gzipped()) {
        if (const Room room = room_in(kept->folder(), getpid()); room.usable() < size) {
            throw Error{fmt::format("The dump takes up to {}, and the folder of {} {}", bytes_text(size),
                                    kept->path(), room.description()),
                        "Give -o a folder with more room, or end the name in .hprof.gz."};
        }
    }
    std::vector<std::string> shortages;
    uint64_t least_needed = UINT64_MAX;
    for (const DumpFolder& folder : folders) {
        const Room room = room_in(folder.handle, jvm.pid);
        const uint64_t needed = peak_bytes(jvm, folder, kept, size);
        if (room.usable() >= needed) {
            return &folder - folders.data();
        }
        least_needed = std::min(least_needed, needed);
        shortages.push_back(folder.path + " " + room.description());
    }
    throw Error{fmt::format("A dump of JVM {} needs up to {}, but {}", jvm.pid, bytes_text(least_needed),
                            prose_list(shortages)),
                "Give --dump-dir a folder on a disk with that room, by its path as the JVM sees it. "
                "--histogram needs none."};
}

/// Each bound on the dump's size is closer than the one before and costs the JVM more, so the first that fits
/// is the last that is taken.
DumpFolder folder_with_room(const Jvm& jvm, Objects objects, std::vector<DumpFolder> folders,
                            const KeptDump* kept) {
    size_t chosen = 0;
    const auto shortage_for = [&](uint64_t size) {
        return failure_of([&] { chosen = first_with_room(size, jvm, folders, kept); });
    };
    std::optional<Error> shortage = shortage_for(dump_bound_from_memory(jvm));
    const bool is_hopeless = std::ranges::all_of(folders, [&](const DumpFolder& one) {
        return room_in(one.handle, jvm.pid).usable() < dump_bound_from_histogram({});
    });
    if (shortage && !is_hopeless) {
        print_note("Room is short, so a first, shorter pause measures the heap");
        shortage = shortage_for(dump_bound_from_histogram(count_objects(jvm, Objects::all)));
    }
    if (shortage && !is_hopeless && objects == Objects::reachable) {
        print_note("With its garbage it may not fit, so one more pause measures it after a full collection");
        shortage = shortage_for(dump_bound_from_histogram(count_objects(jvm, Objects::reachable)));
    }
    if (shortage) {
        throw Error{*shortage};
    }
    return std::move(folders[chosen]);
}

/// The JVM's reply ends in the text of an errno.
Error dump_failure(const Jvm& jvm, const DumpFolder& folder, std::string_view reply) {
    const std::string_view line = reply.substr(reply.rfind('\n') + 1);
    // A newer JDK sends its reply line by line, so one that dies has sent the first.
    if (line.starts_with("Dumping heap to") || !is_running(jvm)) {
        return Error{fmt::format("JVM {} ended while it wrote its dump", jvm.pid),
                     "See whether a liveness probe or a memory limit had it killed."};
    }
    const std::string cause = excerpt_of(trim(line.substr(line.rfind(':') + 1)));
    const std::string fix =
        contains(cause, "too large")
            ? fmt::format("Lift its limit on a file's size: prlimit --pid {} --fsize=unlimited", jvm.pid)
        : contains(cause, "No space") || contains(cause, "quota")
            ? "Free some space there, or give --dump-dir another folder."
            : "Give --dump-dir a folder that the JVM can reach and write, and that no security policy keeps "
              "from it.";
    return Error{fmt::format("JVM {} could not write its dump in {}: {}", jvm.pid, folder.path,
                             cause.empty() ? "it did not say why" : cause),
                 fix};
}

/// `dumpheap` is what GC.heap_dump runs (services/attachListener.cpp), and takes any path as it is.
void write_dump(const Jvm& jvm, Objects objects, const LongRequest& request, const ScratchFolder& scratch) {
    const std::string aftermath =
        "A JVM that has begun a dump goes on to its end. What it writes is thrown away.";
    const DumpFolder& folder = scratch.parent();
    const auto start = monotonic_now();
    const StopRequestScope stop_requests;
    const auto heed_stop_request = [&] {
        if (stop_request() != 0) {
            throw Error{"The dump was interrupted", aftermath};
        }
    };
    const AttachReply reply =
        request.ask({"dumpheap", scratch.dump_path(), objects == Objects::all ? "-all" : "-live"}, [&] {
            heed_stop_request();
            if (room_in(folder.handle, jvm.pid).is_running_out()) {
                throw Error{
                    fmt::format("The dump was given up, since {} is running out of room", folder.path),
                    aftermath + " Then give --dump-dir another folder."};
            }
            show_progress(fmt::format("JVM {} dumps its heap: {} in {:.0f} s", jvm.pid,
                                      bytes_text(scratch.bytes_written()),
                                      in_seconds(monotonic_now() - start)));
        });
    clear_progress();
    heed_stop_request();
    const size_t last_line = reply.text.rfind('\n') + 1;
    if (reply.status != 0 || !reply.text.substr(last_line).starts_with("Heap dump file created")) {
        throw dump_failure(jvm, folder, reply.text);
    }
}

Fd keep_or_leave(const KeptDump& kept, Fd dump, const ScratchFolder& scratch) {
    try {
        return kept.keep(std::move(dump));
    } catch (const Error& error) {
        const std::optional<std::string> path = scratch.leave_dump();
        throw Error{error.what(), path ? fmt::format("The dump is kept as {}. Move or remove it.", *path)
                                       : "Give -o another folder."};
    }
}

}  // namespace

LiveDump take_dump(const Jvm& jvm, const DumpOptions& options) {
    const auto kept = options.kept_path.empty() ? nullptr : std::make_unique<KeptDump>(options.kept_path);
    refuse_unattachable(jvm);
    std::vector<DumpFolder> folders = dump_folders(jvm, options.folder, options.kept_path);
    announce_pause(jvm, options.objects, "writes its heap to a file");
    const PauseClock clock{jvm};
    DumpFolder folder = folder_with_room(jvm, options.objects, std::move(folders), kept.get());

    const LongRequest request{jvm};
    LiveDump dump{std::make_unique<ScratchFolder>(jvm, std::move(folder), request.socket())};
    write_dump(jvm, options.objects, request, *dump.scratch);
    dump.file = dump.scratch->open_dump();
    print_status(fmt::format("{}, and wrote {} in {}", clock.sentence(),
                             bytes_text(status_of_fd(dump.file).st_size), dump.scratch->parent().path));
    if (kept) {
        dump.file = keep_or_leave(*kept, std::move(dump.file), *dump.scratch);
        print_status("Wrote " + kept->path());
    }
    dump.scratch->remove();
    return dump;
}

}  // namespace perf_java::heap
