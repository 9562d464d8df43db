#include "stacks/symbols/module_files.h"

#include <elf.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstdlib>

#include "os/child.h"
#include "os/process_status.h"
#include "os/regular_file.h"
#include "stacks/symbols/symbol_text.h"

namespace perf_java {
namespace {

/// "ab/cdef..."
std::string build_id_as_path(std::string_view build_id) {
    std::string path;
    for (const char byte : build_id) {
        path += fmt::format("{}{:02x}", path.size() == 2 ? "/" : "", static_cast<uint8_t>(byte));
    }
    return path;
}

/// perf keeps 20 bytes at most, and older versions fill a shorter id with zeros.
bool is_recorded_build(std::string_view id, const std::vector<std::string>& recorded) {
    const auto padded = [](std::string_view bytes) {
        std::string copy{bytes};
        copy.resize(20);
        return copy;
    };
    return std::ranges::any_of(recorded, [&](const std::string& one) { return padded(one) == padded(id); });
}

std::optional<ElfFile> find_debug_file(const ElfFile& file, const std::string& path,
                                       const std::string& root) {
    const std::string id = file.build_id();
    if (file.has_full_symbols() || id.empty()) {
        return std::nullopt;
    }
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    const std::string link = file.debug_link();
    for (const std::string& place :
         {"/usr/lib/debug/.build-id/" + build_id_as_path(id) + ".debug", folder + link,
          folder + ".debug/" + link, "/usr/lib/debug" + folder + link, "/usr/lib/debug" + path + ".debug",
          "/usr/lib/debug" + path, build_id_cache_path(id, "debug")}) {
        for (const std::string& top : {std::string{}, root}) {
            auto debug_file = ElfFile::open(open_regular_file(top, place));
            if (debug_file && debug_file->build_id() == id && debug_file->has_full_symbols()) {
                return debug_file;
            }
        }
    }
    return std::nullopt;
}

FoundSymbols symbols_with_debug_file(const ElfFile& file, const std::string& path, const std::string& root) {
    const std::optional<ElfFile> debug_file = find_debug_file(file, path, root);
    SymbolTable table = file.symbols(debug_file ? &*debug_file : nullptr);
    const char* problem = table.symbols().empty() ? "has no symbols" : "";
    return {std::move(table), problem};
}

std::optional<ElfFile> own_vdso() {
    const auto* head = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
    if (head == nullptr) {
        return std::nullopt;
    }
    const size_t size = head->e_shoff + size_t{head->e_shnum} * head->e_shentsize;
    return ElfFile::open(memory_file({reinterpret_cast<const char*>(head), size}));
}

/// After a reboot the kernel lies elsewhere. Its modules then do too, each by a distance of its own.
SymbolTable moved_to_anchor(SymbolTable table, const KernelAnchor& anchor) {
    const auto symbols = table.symbols();
    const auto reference = std::ranges::find(symbols, anchor.symbol, &Symbol::name);
    if (anchor.address == 0 || reference == symbols.end() || reference->start == anchor.address) {
        return table;
    }
    if (!anchor.may_have_moved) {
        return {};
    }
    const uint64_t shift = anchor.address - reference->start;
    SymbolTexts texts;
    std::vector<Symbol> moved;
    for (auto symbol = reference; symbol != symbols.end() && symbol->name != "_etext"; ++symbol) {
        moved.push_back({symbol->start + shift, symbol->end + shift, texts.emplace_front(symbol->name)});
    }
    return {std::move(moved), std::move(texts)};
}

}  // namespace

std::string build_id_cache_path(std::string_view build_id, std::string_view copy) {
    const char* chosen = std::getenv("PERF_BUILDID_DIR");
    const char* home = std::getenv("HOME");
    const std::string cache =
        chosen != nullptr ? chosen : fmt::format("{}/.debug", home != nullptr ? home : "");
    return fmt::format("{}/.build-id/{}/{}", cache, build_id_as_path(build_id), copy);
}

FoundFile open_mapped_file(const MappedFile& file) {
    const std::string path{without_deleted(file.path)};
    const std::string root = proc_path(file.pid, "root");
    std::vector<std::pair<std::string, std::string>> places{
        {root, path},
        {"", path},
        {"", proc_path(file.pid, fmt::format("map_files/{:x}-{:x}", file.start, file.end))}};
    const bool has_one_build = file.build_ids.size() == 1;
    if (has_one_build) {
        places.emplace_back("", build_id_cache_path(file.build_ids[0], "elf"));
    }
    std::string problem = "is missing";
    for (const auto& [top, place] : places) {
        Fd opened = open_regular_file(top, place);
        const bool is_same_inode = file.inode == 0 || has_inode(opened, file.inode);
        if (auto elf = ElfFile::open(std::move(opened))) {
            if ((has_one_build || is_same_inode) &&
                (file.build_ids.empty() || is_recorded_build(elf->build_id(), file.build_ids))) {
                return {std::move(elf)};
            }
            problem =
                has_one_build ? "has another build id than the recorded one" : "is not the recorded file";
        }
    }
    return {{}, problem};
}

FoundSymbols load_file_symbols(const MappedFile& file) {
    const FoundFile found = open_mapped_file(file);
    return found.elf ? symbols_with_debug_file(*found.elf, std::string{without_deleted(file.path)},
                                               proc_path(file.pid, "root"))
                     : FoundSymbols{{}, found.problem};
}

FoundSymbols load_vdso_symbols(const std::vector<std::string>& build_ids, bool is_this_kernel) {
    std::optional<ElfFile> vdso = own_vdso();
    if (build_ids.empty() ? !is_this_kernel : !vdso || !is_recorded_build(vdso->build_id(), build_ids)) {
        vdso = build_ids.empty()
                   ? std::nullopt
                   : ElfFile::open(open_regular_file("", build_id_cache_path(build_ids[0], "vdso")));
    }
    return vdso ? symbols_with_debug_file(*vdso, "/vdso", "") : FoundSymbols{{}, "is that of another kernel"};
}

FoundSymbols load_kernel_symbols(const std::vector<std::string>& build_ids, bool is_this_kernel,
                                 const KernelAnchor& anchor) {
    if (!build_ids.empty()) {
        is_this_kernel =
            is_recorded_build(build_id_in_notes(try_read_file("/sys/kernel/notes").value_or("")), build_ids);
    }
    SymbolTable table = parse_kallsyms(is_this_kernel ? try_read_file("/proc/kallsyms").value_or("") : "");
    if (table.symbols().empty() && !build_ids.empty()) {
        table = parse_kallsyms(try_read_file(build_id_cache_path(build_ids[0], "kallsyms")).value_or(""));
    }
    if (table.symbols().empty()) {
        return {{},
                is_this_kernel ? "is hidden from this user by kernel.kptr_restrict"
                               : "is not the running kernel"};
    }
    table = moved_to_anchor(std::move(table), anchor);
    const char* problem = table.symbols().empty() ? "may not be the running kernel" : "";
    return {std::move(table), problem};
}

}  // namespace perf_java
