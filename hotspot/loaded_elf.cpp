#include "hotspot/loaded_elf.h"

#include <algorithm>

namespace perf_java::hotspot {
namespace {

constexpr uint64_t largest_elf_table = 64 << 20;

}  // namespace

std::vector<Mapping> parts_of_file(std::span<const Mapping> mappings) {
    std::vector<Mapping> parts{mappings.front()};
    // Only anonymous memory, for the variables that start as zero, lies between the parts.
    for (const Mapping& mapping : mappings.subspan(1)) {
        if (mapping.path == parts.front().path) {
            parts.push_back(mapping);
        } else if (mapping.inode != 0) {
            break;
        }
    }
    return parts;
}

std::optional<LoadedElf> LoadedElf::read(const Memory& memory, std::span<const Mapping> parts) {
    const uint64_t base = parts.empty() ? 0 : parts.front().start;
    LoadedElf elf{.base = base, .header = memory.value<Elf64_Ehdr>(base)};
    if (std::memcmp(elf.header.e_ident, ELFMAG, SELFMAG) != 0 || elf.header.e_ident[EI_CLASS] != ELFCLASS64 ||
        elf.header.e_phentsize != sizeof(Elf64_Phdr) || elf.header.e_phnum > 256) {
        return std::nullopt;
    }
    elf.segments.resize(elf.header.e_phnum);
    const std::span table{reinterpret_cast<char*>(elf.segments.data()),
                          elf.segments.size() * sizeof(Elf64_Phdr)};
    // A linker puts the table right after the header. patchelf moves it to a new segment at the file's end.
    for (const Mapping& part : parts) {
        const uint64_t offset = elf.header.e_phoff - part.file_offset;
        if (offset >= part.end - part.start || !memory.read(part.start + offset, table)) {
            continue;
        }
        if (const Elf64_Phdr* first = elf.segment(PT_LOAD)) {
            elf.bias = base - (first->p_vaddr - first->p_offset);
            return elf;
        }
    }
    return std::nullopt;
}

const Elf64_Phdr* LoadedElf::segment(uint32_t type) const {
    const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
    return found == segments.end() ? nullptr : &*found;
}

ElfSymbols ElfSymbols::exported(const Memory& memory, const LoadedElf& elf) {
    const Elf64_Phdr* dynamic = elf.segment(PT_DYNAMIC);
    if (dynamic == nullptr) {
        return {};
    }
    const std::string entries =
        memory.bytes(elf.bias + dynamic->p_vaddr, std::min<uint64_t>(dynamic->p_memsz, 1 << 16)).value_or("");
    const auto entry = [&](int64_t tag) -> uint64_t {
        for (size_t at = 0; at < entries.size(); at += sizeof(Elf64_Dyn)) {
            if (load<Elf64_Dyn>(entries, at).d_tag == tag) {
                return load<Elf64_Dyn>(entries, at).d_un.d_val;
            }
        }
        return 0;
    };
    // glibc relocates these entries in place, and musl does not.
    const auto address = [&](int64_t tag) {
        return entry(tag) < elf.base ? elf.bias + entry(tag) : entry(tag);
    };

    // No entry gives the number of symbols. Linkers put the strings after them, so that bounds it.
    const uint64_t gap = address(DT_STRTAB) - address(DT_SYMTAB);
    ElfSymbols table;
    table.bias_ = elf.bias;
    table.symbols_.resize(std::min<uint64_t>(gap, 4 << 20));
    table.symbols_.resize(memory.read_some(address(DT_SYMTAB), table.symbols_));
    table.strings_ =
        memory.bytes(address(DT_STRTAB), std::min(entry(DT_STRSZ), largest_elf_table)).value_or("");
    return table;
}

uint64_t ElfSymbols::find(std::string_view name) const {
    const std::string wanted = std::string{name} + '\0';
    for (size_t at = 0; at < symbols_.size(); at += sizeof(Elf64_Sym)) {
        const auto symbol = load<Elf64_Sym>(symbols_, at);
        if (symbol.st_shndx != SHN_UNDEF && symbol.st_name < strings_.size() &&
            strings_.compare(symbol.st_name, wanted.size(), wanted) == 0) {
            return bias_ + symbol.st_value;
        }
    }
    return 0;
}

}  // namespace perf_java::hotspot
