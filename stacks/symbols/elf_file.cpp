#include "stacks/symbols/elf_file.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <tuple>
#include <vector>

#include "os/bytes.h"
#include "os/fresh_pages.h"
#include "stacks/symbols/arm64_plt.h"

namespace perf_java {
namespace {

/// A sparse file can claim any size. Chromium's names take a quarter of this.
constexpr uint64_t largest_section = 1 << 30;

struct ElfSection {
    Elf_Scn* handle = nullptr;
    GElf_Shdr header{};
    std::string_view name;

    Elf_Data* data() const {
        return header.sh_size <= largest_section ? elf_getdata(handle, nullptr) : nullptr;
    }
    std::string_view bytes() const {
        const Elf_Data* loaded = data();
        return loaded == nullptr || loaded->d_buf == nullptr
                   ? std::string_view{}
                   : std::string_view{static_cast<const char*>(loaded->d_buf), loaded->d_size};
    }
};

/// By their index.
std::vector<ElfSection> sections_of(Elf* elf) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    std::vector<ElfSection> sections(1);
    for (Elf_Scn* handle = elf_nextscn(elf, nullptr); handle != nullptr; handle = elf_nextscn(elf, handle)) {
        ElfSection& section = sections.emplace_back(ElfSection{handle});
        gelf_getshdr(handle, &section.header);
        const char* name = elf_strptr(elf, names, section.header.sh_name);
        section.name = name == nullptr ? "" : name;
    }
    return sections;
}

const ElfSection* section_named(const std::vector<ElfSection>& sections, std::string_view name) {
    const auto found = std::ranges::find(sections, name, &ElfSection::name);
    return found == sections.end() ? nullptr : &*found;
}

std::string_view name_at(std::string_view strings, size_t offset) {
    return ByteReader::before_zero(strings.substr(std::min(offset, strings.size())));
}

/// On x86-64 the stubs follow the order of their slots, and end with the section.
std::vector<LinkageStub> stubs_in_order(const GElf_Shdr& section, const std::vector<GElf_Rela>& slots) {
    constexpr uint64_t stub_size = 16;
    std::vector<LinkageStub> stubs(slots.size() * stub_size <= section.sh_size ? slots.size() : 0);
    for (size_t index = 0; index < stubs.size(); ++index) {
        stubs[index] = {section.sh_addr + section.sh_size - (stubs.size() - index) * stub_size, stub_size,
                        slots[index].r_offset};
    }
    return stubs;
}

/// Most aliases are a constructor's `C1` and `C2` or a destructor's `D1` and `D2`, which read the same.
bool read_the_same(std::string_view left, std::string_view right) {
    const size_t at = std::ranges::mismatch(left, right).in1 - left.begin();
    const auto is_variant = [&](std::string_view name) { return name[at] == '1' || name[at] == '2'; };
    return left.size() == right.size() &&
           (at == left.size() ||
            (at > 0 && (left[at - 1] == 'C' || left[at - 1] == 'D') && is_variant(left) &&
             is_variant(right) && left.substr(at + 1) == right.substr(at + 1)));
}

class SymbolCollector {
public:
    explicit SymbolCollector(Elf* loaded_file) {
        GElf_Phdr segment{};
        for (int index = 0; gelf_getphdr(loaded_file, index, &segment) != nullptr; ++index) {
            if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
                code_segments_.push_back(segment);
            }
        }
    }

    /// Adds the file's first table of this type.
    void add_table(const std::vector<ElfSection>& sections, uint32_t type) {
        const auto table =
            std::ranges::find(sections, type, [](const auto& one) { return one.header.sh_type; });
        if (table == sections.end() || table->header.sh_link >= sections.size()) {
            return;
        }
        const std::string_view strings = texts_.emplace_front(sections[table->header.sh_link].bytes());
        Elf_Data* data = table->data();
        found_.reserve(found_.size() + (data != nullptr ? data->d_size / sizeof(GElf_Sym) : 0));
        GElf_Sym entry{};
        for (int index = 1; gelf_getsym(data, index, &entry) != nullptr; ++index) {
            // Functions without a symbol may follow it, as they do musl's memset, so its end is unknown.
            if (type == SHT_DYNSYM && entry.st_size == 0) {
                continue;
            }
            const int kind = GELF_ST_TYPE(entry.st_info);
            const bool is_label = kind == STT_NOTYPE && GELF_ST_VISIBILITY(entry.st_other) != STV_HIDDEN;
            if ((kind == STT_FUNC || kind == STT_GNU_IFUNC || kind == STT_OBJECT || is_label) &&
                entry.st_shndx != SHN_UNDEF && entry.st_shndx < sections.size()) {
                const GElf_Shdr& home = sections[entry.st_shndx].header;
                add(entry, name_at(strings, entry.st_name), home.sh_addr + home.sh_size);
            }
        }
    }

    void add_linkage_stubs(const std::vector<ElfSection>& sections, uint16_t machine) {
        const ElfSection* relocations = section_named(sections, ".rela.plt");
        const ElfSection* second_table = section_named(sections, ".plt.sec");
        const ElfSection* stubs = second_table != nullptr ? second_table : section_named(sections, ".plt");
        if (relocations == nullptr || stubs == nullptr || relocations->header.sh_link >= sections.size() ||
            sections[relocations->header.sh_link].header.sh_link >= sections.size()) {
            return;
        }
        const ElfSection& imports = sections[relocations->header.sh_link];
        const std::string_view strings = sections[imports.header.sh_link].bytes();
        std::vector<GElf_Rela> slots;
        for (GElf_Rela slot{};
             gelf_getrela(relocations->data(), static_cast<int>(slots.size()), &slot) != nullptr;) {
            slots.push_back(slot);
        }
        std::ranges::sort(slots, {}, &GElf_Rela::r_offset);
        for (const LinkageStub& stub : machine == EM_AARCH64
                                           ? arm64_linkage_stubs(stubs->header.sh_addr, stubs->bytes())
                                           : stubs_in_order(stubs->header, slots)) {
            const auto slot = std::ranges::lower_bound(slots, stub.slot, {}, &GElf_Rela::r_offset);
            if (slot == slots.end() || slot->r_offset != stub.slot) {
                continue;
            }
            GElf_Sym import{};
            gelf_getsym(imports.data(), GELF_R_SYM(slot->r_info), &import);
            const std::string_view name = name_at(strings, import.st_name).substr(0, 4096);
            add({.st_value = stub.address, .st_size = stub.size}, texts_.emplace_front(name).append("@plt"),
                0);
        }
    }

    SymbolTable finish() {
        // Without branches, it takes a third of std::stable_sort's time.
        boost::sort::pdqsort_branchless(
            found_.begin(), found_.end(),
            [](const Found& left, const Found& right) { return left.order() < right.order(); });
        std::vector<Symbol> symbols;
        reserve_pages(symbols, found_.size());
        for (auto first = found_.begin(); first != found_.end();) {
            const auto next = std::find_if(first, found_.end(), [&](const Found& other) {
                return other.symbol.start != first->symbol.start;
            });
            // perf gives a size to the last of the labels at one address, before it chooses among them.
            (next - 1)->ranks_as_sized = true;
            const Found& best = *std::max_element(first, next, is_worse);
            symbols.push_back(best.symbol);
            if (!best.has_size && next != found_.end()) {
                symbols.back().end = std::min(best.symbol.end, next->symbol.start);
            }
            first = next;
        }
        return {std::move(symbols), std::move(texts_)};
    }

private:
    struct Found {
        Symbol symbol;
        uint32_t index;
        bool has_size;
        uint8_t binding;
        bool ranks_as_sized = has_size;

        __uint128_t order() const { return __uint128_t{symbol.start} << 64 | index; }
    };

    static bool is_worse(const Found& left, const Found& right) {
        const auto by_kind = [](const Found& one) {
            return std::tuple{one.ranks_as_sized, one.binding != STB_WEAK, one.binding == STB_GLOBAL};
        };
        const auto by_name = [](const Found& one) {
            const std::string name = native_name(one.symbol.name);
            return std::pair{~name.find_first_not_of('_'), name.size()};
        };
        return by_kind(left) != by_kind(right)
                   ? by_kind(left) < by_kind(right)
                   : !read_the_same(left.symbol.name, right.symbol.name) && by_name(left) < by_name(right);
    }

    void add(const GElf_Sym& entry, std::string_view name, uint64_t section_end) {
        // Arm's "$x" and "$d" mark where code and data begin.
        if (name.empty() || name.starts_with('$')) {
            return;
        }
        for (const GElf_Phdr& segment : code_segments_) {
            if (entry.st_value - segment.p_vaddr < segment.p_memsz) {
                const uint64_t shift = segment.p_offset - segment.p_vaddr;
                const uint64_t end = entry.st_size != 0 ? entry.st_value + entry.st_size : section_end;
                found_.push_back({{entry.st_value + shift, end + shift, name},
                                  static_cast<uint32_t>(found_.size()),
                                  entry.st_size != 0,
                                  static_cast<uint8_t>(GELF_ST_BIND(entry.st_info))});
                return;
            }
        }
    }

    std::vector<GElf_Phdr> code_segments_;
    std::vector<Found> found_;
    SymbolTexts texts_;
};

}  // namespace

ElfFile::ElfFile(Fd file, Elf* elf) : file_{std::move(file)}, elf_{elf, elf_end} {}

std::optional<ElfFile> ElfFile::open(Fd file) {
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
    Elf* elf = file ? elf_begin(file.get(), ELF_C_READ, nullptr) : nullptr;
    ElfFile opened{std::move(file), elf};
    return elf_kind(elf) == ELF_K_ELF ? std::optional{std::move(opened)} : std::nullopt;
}

std::string ElfFile::build_id() const {
    for (const ElfSection& section : sections_of(elf_.get())) {
        if (section.header.sh_type == SHT_NOTE) {
            if (std::string id = build_id_in_notes(section.bytes()); !id.empty()) {
                return id;
            }
        }
    }
    return {};
}

std::string ElfFile::debug_link() const {
    // The format has a bare name. A path would let the file's maker choose what root opens.
    const std::string_view link = ByteReader::before_zero(section(".gnu_debuglink"));
    return std::string{link.substr(link.rfind('/') + 1)};
}

bool ElfFile::has_full_symbols() const {
    return !section(".symtab").empty();
}

std::string_view ElfFile::section(std::string_view name) const {
    const std::vector<ElfSection> sections = sections_of(elf_.get());
    const ElfSection* found = section_named(sections, name);
    return found == nullptr ? std::string_view{} : found->bytes();
}

SymbolTable ElfFile::symbols(const ElfFile* debug_file) const {
    SymbolCollector collector{elf_.get()};
    const std::vector<ElfSection> sections = sections_of(elf_.get());
    collector.add_table(debug_file != nullptr ? sections_of(debug_file->elf_.get()) : sections, SHT_SYMTAB);
    collector.add_table(sections, SHT_DYNSYM);
    GElf_Ehdr header{};
    gelf_getehdr(elf_.get(), &header);
    collector.add_linkage_stubs(sections, header.e_machine);
    return collector.finish();
}

Dwarf_CFI* ElfFile::frame_rules() {
    Dwarf_CFI* rules = section(".eh_frame").empty() ? nullptr : dwarf_getcfi_elf(elf_.get());
    // That has libelf read the segments' headers too.
    address_of(0);
    elf_cntl(elf_.get(), ELF_C_FDDONE);
    file_ = {};
    return rules;
}

uint64_t ElfFile::address_of(uint64_t file_offset) const {
    GElf_Phdr segment{};
    for (int index = 0; gelf_getphdr(elf_.get(), index, &segment) != nullptr; ++index) {
        if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz) {
            return file_offset - segment.p_offset + segment.p_vaddr;
        }
    }
    return 0;
}

std::string build_id_in_notes(std::string_view notes) {
    for (ByteReader reader{notes}; reader.is_good() && !reader.rest().empty();) {
        const auto note = reader.read<Elf64_Nhdr>();
        const std::string_view owner = reader.bytes((note.n_namesz + uint64_t{3}) / 4 * 4);
        const std::string_view content = reader.bytes((note.n_descsz + uint64_t{3}) / 4 * 4);
        if (note.n_type == NT_GNU_BUILD_ID && ByteReader::before_zero(owner) == "GNU") {
            return std::string{content.substr(0, note.n_descsz)};
        }
    }
    return {};
}

}  // namespace perf_java
