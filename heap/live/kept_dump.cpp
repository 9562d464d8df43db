#include "heap/live/kept_dump.h"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/algorithm/string/predicate.hpp>
#include <vector>

#include "attach/load/leftovers.h"
#include "formats/gzip_writer.h"
#include "heap/live/room.h"
#include "heap/progress.h"
#include "os/output_file.h"

namespace perf_java::heap {
namespace {

/// Members that follow each other are one gzip file. The JVM's own `-gz` packs in that way.
std::string gzip_member(std::string_view bytes) {
    GzipWriter writer{Z_BEST_SPEED};
    writer.write(bytes);
    return writer.finish();
}

}  // namespace

bool is_dump_name(std::string_view path) {
    return boost::iends_with(path, ".hprof") || boost::iends_with(path, ".hprof.gz");
}

KeptDump::KeptDump(std::string path) : path_{std::move(path)} {
    const OutputFile trial{path_, 0600};
    folder_ = open_file(path_.substr(0, path_.rfind('/') + 1) + ".", O_PATH | O_DIRECTORY);
}

bool KeptDump::is_gzipped() const {
    return boost::iends_with(path_, ".gz");
}

Fd KeptDump::keep(Fd dump) const {
    if (!is_gzipped() && link(dump)) {
        return dump;
    }
    copy(dump);
    // The copy serves as well, and the JVM gets its space back sooner.
    Fd copied = is_gzipped() ? Fd{} : open_regular_file("", path_, O_NOFOLLOW);
    return copied && status_of_fd(copied).st_uid == geteuid() ? std::move(copied) : std::move(dump);
}

/// The link is made from the descriptor, so it is to the very file that was checked.
bool KeptDump::link(const Fd& dump) const {
    const std::string source = path_of_fd(dump.get());
    const std::string name = path_.substr(path_.rfind('/') + 1);
    const auto link_as = [&](const std::string& target) {
        return linkat(AT_FDCWD, source.c_str(), folder_.get(), target.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    const struct stat status = status_of_fd(dump);
    if (status.st_dev != status_of_fd(folder_).st_dev ||
        (status.st_uid != geteuid() && fchown(dump.get(), geteuid(), getegid()) != 0) ||
        fchmod(dump.get(), 0600) != 0) {
        return false;
    }
    if (link_as(name)) {
        return true;
    }
    const std::string part = scratch_name(".part");
    const bool replaces = errno == EEXIST && link_as(part) &&
                          renameat(folder_.get(), part.c_str(), folder_.get(), name.c_str()) == 0;
    unlinkat(folder_.get(), part.c_str(), 0);
    return replaces;
}

void KeptDump::copy(const Fd& dump) const {
    const uint64_t size = status_of_fd(dump).st_size;
    OutputFile file{path_, 0600};
    Progress progress{is_gzipped() ? "Packing the dump" : "Copying the dump", size};
    std::vector<char> buffer(4 << 20);
    for (uint64_t offset = 0; offset < size; offset += buffer.size()) {
        const std::string_view piece = read_file_part(dump.get(), offset, buffer, "the dump");
        const std::string packed = is_gzipped() ? gzip_member(piece) : "";
        const Room room = room_in(folder_, getpid());
        if (room.usable() < (is_gzipped() ? packed.size() : size - offset)) {
            throw Error{fmt::format("There is no room for {}: its folder {}", path_, room.description())};
        }
        file.write(is_gzipped() ? std::string_view{packed} : piece);
        progress.show(offset);
    }
    file.commit();
}

}  // namespace perf_java::heap
