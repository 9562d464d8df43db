#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "stacks/symbols/elf_file.h"

/// Finds the files that a recording speaks of. Their paths and the processes that own them are not trusted.
namespace perf_java {

/// What a recording knows of a file that a process had mapped.
struct MappedFile {
    /// With " (deleted)" where the kernel added it.
    std::string path;
    /// 0 if it is not known.
    uint64_t inode = 0;
    /// Any of these is right. Empty if none is known.
    std::vector<std::string> build_ids;
    /// The last place where it was mapped.
    pid_t pid = 0;
    uint64_t start = 0;
    uint64_t end = 0;
};

struct FoundSymbols {
    SymbolTable symbols;
    /// Why there are none, as the end of a sentence that starts with the path. Empty if all is well.
    std::string problem;
};

struct FoundFile {
    std::optional<ElfFile> elf;
    /// As in FoundSymbols.
    std::string problem;
};

/// Looks in the process, if it lives, then on this host, then in perf's build-id cache. The file must have
/// the recorded build id or, without one, the recorded inode.
FoundFile open_mapped_file(const MappedFile& file);
/// Those of that file, and of a separate debug file.
FoundSymbols load_file_symbols(const MappedFile& file);
/// `is_this_kernel` says that the recording was made on the running release.
FoundSymbols load_vdso_symbols(const std::vector<std::string>& build_ids, bool is_this_kernel);

/// Where the recorded kernel had one of its symbols, which tells how far it was moved at boot.
struct KernelAnchor {
    std::string symbol;
    uint64_t address = 0;
    /// False if nothing else says which kernel it was, so that one which lies elsewhere may be another.
    bool may_have_moved = true;
};

FoundSymbols load_kernel_symbols(const std::vector<std::string>& build_ids, bool is_this_kernel,
                                 const KernelAnchor& anchor);

/// Where perf's build-id cache has its copy, such as "elf", of the file with this id.
std::string build_id_cache_path(std::string_view build_id, std::string_view copy);

}  // namespace perf_java
