#include "heap/dump/file_header.h"

#include <fmt/core.h>

#include "formats/hprof/read.h"
#include "heap/dump/records.h"

namespace perf_java::heap {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view take_a_dump =
    "`perf-java heap PID` takes one, and so does -XX:+HeapDumpOnOutOfMemoryError.";

struct ForeignFile {
    size_t offset = 0;
    std::string_view magic;
    std::string_view what;
    std::string_view fix;
};

constexpr std::array foreign_files{
    ForeignFile{0, "JAVA PROFILE 1.0.3", "Android's kind of heap dump",
                "Convert it with `hprof-conv`, from Android's SDK."},
    ForeignFile{2, "portable heap dump", "OpenJ9's portable heap dump",
                "Only HotSpot's dumps can be read. Eclipse MAT opens this one."},
    ForeignFile{0, "\177ELF", "a core dump or a program",
                "`jhsdb jmap --binaryheap --exe JAVA --core CORE` makes a heap dump from a core dump."},
    ForeignFile{0, "FLR\0"sv, "a flight recording", take_a_dump},
    ForeignFile{0, "PERFILE2", "a recording of perf", "`perf-java report` reads it."},
    ForeignFile{0, "PK\3\4", "a zip archive", "Unpack it with `unzip`."},
    ForeignFile{257, "ustar", "a tar archive", "Unpack it with `tar -xf`."},
    ForeignFile{0, "\x28\xb5\x2f\xfd", "packed with zstd", "Unpack it with `unzstd`."},
    ForeignFile{0, "\3757zXZ", "packed with xz", "Unpack it with `unxz`."},
    ForeignFile{0, "BZh", "packed with bzip2", "Unpack it with `bunzip2`."},
    ForeignFile{0, "\x1f\x8b", "gzipped twice", "Unpack it once with `gunzip`."},
    ForeignFile{0, "\xff\xfeJ\0A\0V\0A"sv,
                "a heap dump that was saved as UTF-16 text, as PowerShell's `>` does",
                "Its bytes are lost. Copy it again, as binary."},
};

}  // namespace

FileHeader read_file_header(DumpCursor& cursor) {
    const std::string& name = cursor.file().name();
    const std::string_view head = cursor.look(512);
    for (const ForeignFile& foreign : foreign_files) {
        if (head.size() > foreign.offset && head.substr(foreign.offset).starts_with(foreign.magic)) {
            throw Error{fmt::format("{} is {}", name, foreign.what), std::string{foreign.fix}};
        }
    }
    if (looks_like_hprof_text(head)) {
        throw Error{name + " is the text of an HPROF agent",
                    "`perf-java report` reads its samples and sites. For a heap dump, have the agent write "
                    "`format=b,heap=dump`."};
    }
    constexpr size_t magic_size = 19;
    constexpr size_t header_size = magic_size + 12;
    if (head.size() < header_size && (starts_as_hprof(head) || "JAVA PROFILE 1.0"sv.starts_with(head))) {
        throw Error{name + (head.empty() ? " is empty" : " is cut inside its header"),
                    "Its disk may have been full. Take the dump again."};
    }
    if (!head.starts_with("JAVA PROFILE 1.0.1\0"sv) && !head.starts_with("JAVA PROFILE 1.0.2\0"sv)) {
        throw Error{
            name + (starts_as_hprof(head) ? " has a version of HPROF other than 1.0.1 and 1.0.2"
                                          : " is no heap dump: it does not start with `JAVA PROFILE`"),
            std::string{take_a_dump}};
    }
    const uint8_t* bytes = cursor.take(header_size) + magic_size;
    const FileHeader header{read_u32(bytes), read_unsigned(bytes + 4, 8)};
    if (header.id_size != 4 && header.id_size != 8) {
        throw Error{fmt::format("{} is damaged: its ids have {} bytes, and not 4 or 8", name, header.id_size),
                    "Copy it again, as binary."};
    }
    return header;
}

}  // namespace perf_java::heap
