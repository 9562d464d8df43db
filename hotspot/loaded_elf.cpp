#include "hotspot/loaded_elf.h"

#include <unistd.h>

#include <algorithm>

namespace perf_java::hotspot {
namespace {

constexpr uint64_t largest_elf_table = 64 << 20;

std::string read_at(const Fd& file, uint64_t offset, uint64_t size) {
    std::string bytes(std::min(size, largest_elf_table), '\0');
    bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), bytes.size(), offset), 0));
    return bytes;
}

}  // namespace

std::optional<LoadedElf> LoadedElf::read(const Memory& memory, uint64_t base) {
    LoadedElf elf{.base = base, .header = memory.value<Elf64_Ehdr>(base)};
    if (std::memcmp(elf.header.e_ident, ELFMAG, SELFMAG) != 0 || elf.header.e_ident[EI_CLASS] != ELFCLASS64 ||
        elf.header.e_phentsize != sizeof(Elf64_Phdr) || elf.header.e_phnum > 256) {
        return std::nullopt;
    }
    elf.segments.resize(elf.header.e_phnum);
    const std::span table{reinterpret_cast<char*>(elf.segments.data()),
                          elf.segments.size() * sizeof(Elf64_Phdr)};
    const Elf64_Phdr* first = memory.read(base + elf.header.e_phoff, table) ? elf.segment(PT_LOAD) : nullptr;
    if (first == nullptr) {
        return std::nullopt;
    }
    elf.bias = base - (first->p_vaddr - first->p_offset);
    return elf;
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

uint64_t find_private_variable(const Memory& memory, const LoadedElf& elf, const Fd& file,
                               std::string_view name) {
    // The first page has the build id and the place of every segment.
    if (!file || memory.bytes(elf.base, 4096) != read_at(file, 0, 4096)) {
        return 0;
    }
    const std::string sections = read_at(file, elf.header.e_shoff, elf.header.e_shnum * sizeof(Elf64_Shdr));
    const auto section = [&](size_t index) { return load<Elf64_Shdr>(sections, index * sizeof(Elf64_Shdr)); };
    Elf64_Shdr symbols{};
    for (size_t index = 0; index < elf.header.e_shnum; index++) {
        if (section(index).sh_type == SHT_SYMTAB) {
            symbols = section(index);
        }
    }

    // The strings run to megabytes, so only those of pointer-sized variables are read.
    const uint64_t strings = section(symbols.sh_link).sh_offset;
    const std::string wanted = std::string{name} + '\0';
    constexpr uint64_t batch = 2048 * sizeof(Elf64_Sym);
    std::string window;
    uint64_t window_start = 0;
    for (uint64_t done = 0; done < std::min(symbols.sh_size, largest_elf_table); done += batch) {
        const std::string part =
            read_at(file, symbols.sh_offset + done, std::min(batch, symbols.sh_size - done));
        for (size_t at = 0; at < part.size(); at += sizeof(Elf64_Sym)) {
            const auto symbol = load<Elf64_Sym>(part, at);
            if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size != sizeof(uint64_t)) {
                continue;
            }
            if (symbol.st_name < window_start ||
                symbol.st_name + wanted.size() > window_start + window.size()) {
                window_start = symbol.st_name;
                window = read_at(file, strings + window_start, 2048);
            }
            if (std::string_view{window}.substr(symbol.st_name - window_start).starts_with(wanted)) {
                return elf.bias + symbol.st_value;
            }
        }
    }
    return 0;
}

}  // namespace perf_java::hotspot
