#include "stacks/symbols/saved_names.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "os/bytes.h"
#include "os/error.h"

namespace perf_java {
namespace {

constexpr uint32_t saved_names_version = 2;
constexpr std::string_view saved_names_section = ".perf-java";
constexpr uint64_t addresses_per_symbol = 1024;
constexpr uint8_t from_map_flag = 1;
constexpr uint8_t unnamed_flag = 2;

/// perf takes a symbol at offset 0 for a missing one.
uint64_t offset_of_symbol(size_t index) {
    return (index + 1) * addresses_per_symbol;
}

struct NamedSection {
    std::string_view name;
    Elf64_Shdr header;
    std::string content;
};

/// A shared library whose one segment, the first of `sections`, has no bytes in the file.
std::string symbols_only_elf(std::vector<NamedSection> sections) {
    sections.push_back({".shstrtab", {.sh_type = SHT_STRTAB}, {'\0'}});
    std::string& names = sections.back().content;
    std::string bytes(sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr), '\0');
    std::string headers(sizeof(Elf64_Shdr), '\0');
    for (auto& [name, header, content] : sections) {
        header.sh_name = names.size();
        names.append(name).push_back('\0');
        header.sh_addralign = header.sh_type == SHT_NOTE ? 4 : 8;
        if (header.sh_type != SHT_NOBITS) {
            header.sh_offset = bytes.size();
            header.sh_size = content.size();
        }
        append_zero_padding(bytes.append(content));
        append_field(headers, header);
    }
    const Elf64_Ehdr head{
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                    std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_shoff = bytes.size(),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = 1,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = static_cast<uint16_t>(sections.size() + 1),
        .e_shstrndx = static_cast<uint16_t>(sections.size())};
    const Elf64_Phdr text{
        .p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_memsz = sections[0].header.sh_size, .p_align = 8};
    std::memcpy(bytes.data(), &head, sizeof head);
    std::memcpy(bytes.data() + sizeof head, &text, sizeof text);
    return bytes + headers;
}

/// Calls `read_item` as often as the next field says.
template <typename ReadItem>
void read_counted(ByteReader& reader, const ReadItem& read_item) {
    for (uint32_t left = reader.u32(); left > 0 && reader.is_good(); --left) {
        read_item();
    }
}

void append_count(std::string& bytes, size_t count) {
    append_field(bytes, static_cast<uint32_t>(count));
}

}  // namespace

uint64_t SavedNames::address_of(const CodeName& name) {
    size_t& index = symbol_by_name_.try_emplace(name.name, symbols_.size()).first->second;
    if (index == symbols_.size()) {
        symbols_.emplace_back();
    }
    size_t entry = std::ranges::find(symbols_[index], name) - symbols_[index].begin();
    if (entry == addresses_per_symbol) {
        index = symbols_.size();
        entry = 0;
        symbols_.emplace_back();
    }
    if (entry == symbols_[index].size()) {
        symbols_[index].push_back(name);
    }
    return first_address + offset_of_symbol(index) + entry;
}

const CodeName* SavedNames::find(uint64_t address) const {
    const uint64_t index = (address - first_address) / addresses_per_symbol - 1;
    const uint64_t entry = address % addresses_per_symbol;
    return index < symbols_.size() && entry < symbols_[index].size() ? &symbols_[index][entry] : nullptr;
}

const SavedNames::ThreadName* SavedNames::thread_at(pid_t tid, uint64_t time) const {
    const auto found = thread_names.find(tid);
    if (found == thread_names.end() || found->second.empty()) {
        return nullptr;
    }
    const std::vector<ThreadName>& names = found->second;
    return &*std::prev(
        std::ranges::upper_bound(names.begin() + 1, names.end(), time, {}, &ThreadName::since));
}

std::string SavedNames::encode_section() const {
    std::string bytes;
    append_field(bytes, saved_names_version);
    append_count(bytes, symbols_.size());
    for (const std::vector<CodeName>& entries : symbols_) {
        append_text_field(bytes, entries.front().name);
        append_count(bytes, entries.size());
        for (const CodeName& entry : entries) {
            append_field(bytes, entry.kind);
            bytes += static_cast<char>((entry.is_from_map ? from_map_flag : 0) |
                                       (entry.is_unnamed ? unnamed_flag : 0));
            append_text_field(bytes, entry.file);
            append_field(bytes, entry.line);
        }
    }
    append_count(bytes, modules.size());
    for (const auto& [key, symbols] : modules) {
        append_text_field(bytes, key.first);
        append_field(bytes, key.second);
        append_count(bytes, symbols.size());
        for (const auto& [start, symbol] : symbols) {
            append_field(bytes, start);
            append_field(bytes, symbol.end);
            append_text_field(bytes, symbol.name);
        }
    }
    append_count(bytes, thread_names.size());
    for (const auto& [tid, names] : thread_names) {
        append_field(bytes, tid);
        append_count(bytes, names.size());
        for (const ThreadName& entry : names) {
            append_field(bytes, entry.since);
            append_field(bytes, entry.virtual_id.value_or(0));
            append_text_field(bytes, entry.name);
        }
    }
    append_count(bytes, jvms.size());
    for (const RecordedJvm& jvm : jvms) {
        append_field(bytes, jvm.pid);
        append_text_field(bytes, jvm.command);
        append_text_field(bytes, jvm.release);
    }
    for (const std::vector<CodeName>& entries : symbols_) {
        for (const CodeName& entry : entries) {
            append_text_field(bytes, entry.descriptor);
        }
    }
    return bytes;
}

std::string SavedNames::encode(std::string_view build_id) const {
    // In the list of sections below, which counts from 1.
    constexpr uint16_t text_index = 1;
    constexpr uint32_t strings_index = 3;
    std::string table(sizeof(Elf64_Sym), '\0');
    std::string strings{'\0'};
    for (size_t index = 0; index < symbols_.size(); ++index) {
        append_field(table, Elf64_Sym{.st_name = static_cast<uint32_t>(strings.size()),
                                      .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                      .st_shndx = text_index,
                                      .st_value = offset_of_symbol(index),
                                      .st_size = addresses_per_symbol});
        strings.append(symbols_[index].front().name).push_back('\0');
    }
    std::string note;
    append_field(note, Elf64_Nhdr{4, static_cast<uint32_t>(build_id.size()), NT_GNU_BUILD_ID});
    note.append("GNU", 4).append(build_id);

    return symbols_only_elf({
        {".text",
         {.sh_type = SHT_NOBITS,
          .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
          .sh_size = offset_of_symbol(symbols_.size())}},
        {".note.gnu.build-id", {.sh_type = SHT_NOTE}, note},
        {".strtab", {.sh_type = SHT_STRTAB}, strings},
        {".symtab",
         {.sh_type = SHT_SYMTAB, .sh_link = strings_index, .sh_info = 1, .sh_entsize = sizeof(Elf64_Sym)},
         table},
        {saved_names_section, {.sh_type = SHT_PROGBITS}, encode_section()},
    });
}

std::optional<SavedNames> SavedNames::decode(const ElfFile& file, const std::string& path) {
    return decode(file.section(saved_names_section), path);
}

std::optional<SavedNames> SavedNames::decode(std::string_view section, const std::string& path) {
    ByteReader reader{section};
    const uint32_t version = reader.u32();
    if (version > saved_names_version) {
        throw Error{fmt::format("{} has version {} of its format, and this release reads up to {}", path,
                                version, saved_names_version),
                    "Use the release of perf-java that wrote it, or give the output of `perf script`."};
    }
    SavedNames names;
    read_counted(reader, [&] {
        const std::string name{reader.text()};
        std::vector<CodeName>& entries = names.symbols_.emplace_back();
        read_counted(reader, [&] {
            const auto kind = std::min(reader.read<FrameKind>(), FrameKind::waker);
            const auto flags = reader.read<uint8_t>();
            CodeName entry{{},
                           kind,
                           (flags & from_map_flag) != 0,
                           (flags & unnamed_flag) != 0,
                           std::string{reader.text()},
                           reader.u32()};
            if (entries.size() < addresses_per_symbol) {
                entries.emplace_back(std::move(entry)).name = name;
            }
        });
    });
    read_counted(reader, [&] {
        const std::string module{reader.text()};
        auto& symbols = names.modules[{module, reader.u64()}];
        read_counted(reader, [&] {
            const uint64_t start = reader.u64();
            symbols[start] = {reader.u64(), std::string{reader.text()}};
        });
    });
    read_counted(reader, [&] {
        std::vector<ThreadName>& entries = names.thread_names[reader.read<pid_t>()];
        if (version < 2) {
            return entries.push_back({.name = std::string{reader.text()}});
        }
        read_counted(reader, [&] {
            const uint64_t since = reader.u64();
            const auto id = reader.read<int64_t>();
            entries.push_back(
                {since, std::string{reader.text()}, id != 0 ? std::optional{id} : std::nullopt});
        });
    });
    if (version >= 2) {
        read_counted(reader, [&] {
            names.jvms.push_back(
                {reader.read<pid_t>(), std::string{reader.text()}, std::string{reader.text()}});
        });
    }
    // A file may end before the descriptors.
    for (const bool has_descriptors = !reader.rest().empty();
         std::vector<CodeName> & entries : names.symbols_) {
        for (CodeName& entry : entries) {
            entry.descriptor = has_descriptors ? reader.text() : "";
        }
    }
    return reader.is_good() ? std::optional{std::move(names)} : std::nullopt;
}

}  // namespace perf_java
