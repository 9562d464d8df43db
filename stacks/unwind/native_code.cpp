// A library's file may be gone or out of reach, but its unwind tables are in the process's memory. libdw
// reads only ELF files, so the tables are copied into a tiny one, and each of its rows is boiled down to a
// NativeRule.

#include "stacks/unwind/native_code.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "hotspot/loaded_elf.h"
#include "os/clock.h"
#include "os/fd.h"
#include "os/mappings.h"
#include "os/process_status.h"
#include "os/regular_file.h"

namespace perf_java::unwind {
namespace {

using namespace std::chrono_literals;
using Expression = std::span<const Dwarf_Op>;

#if defined(__aarch64__)
constexpr int dwarf_fp = 29;
#else
constexpr int dwarf_fp = 6;
#endif
constexpr uint64_t largest_frame_tables = 64 << 20;

/// A small ELF file with nothing but the library's .eh_frame_hdr and .eh_frame. Empty if it has none.
std::string frame_tables_image(const hotspot::Memory& memory, const hotspot::LoadedElf& elf) {
    const Elf64_Phdr* index = elf.segment(PT_GNU_EH_FRAME);
    if (index == nullptr) {
        return {};
    }
    const auto holder = std::ranges::find_if(elf.segments, [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && index->p_vaddr - segment.p_vaddr < segment.p_filesz;
    });
    // The index gives the place of the tables in its second word, from there. They may come before it.
    const uint64_t tables = index->p_vaddr + 4 + memory.value<int32_t>(elf.bias + index->p_vaddr + 4);
    const uint64_t begin = std::min(tables, index->p_vaddr);
    if (holder == elf.segments.end() || begin < holder->p_vaddr) {
        return {};
    }

    struct {
        Elf64_Ehdr file;
        Elf64_Phdr index;
    } headers{elf.header, *index};
    headers.file.e_phoff = sizeof headers.file;
    headers.file.e_phnum = 1;
    headers.file.e_shoff = headers.file.e_shnum = headers.file.e_shstrndx = 0;
    headers.index.p_offset = sizeof headers + index->p_vaddr - begin;
    std::string image(
        sizeof headers + std::min(holder->p_vaddr + holder->p_filesz - begin, largest_frame_tables), '\0');
    std::memcpy(image.data(), &headers, sizeof headers);
    return memory.read(elf.bias + begin, std::span{image}.subspan(sizeof headers)) ? image : "";
}

bool is_register_plus_offset(const Dwarf_Op& op) {
    return op.atom >= DW_OP_breg0 && op.atom <= DW_OP_breg31;
}

bool take_caller_sp(Expression ops, uint64_t address, NativeRule& rule) {
    if (ops.size() == 1 && ops[0].atom == DW_OP_bregx) {
        rule.base_register = ops[0].number;
        rule.offset = int32_t(ops[0].number2);
        return true;
    }
    if (ops.empty() || !is_register_plus_offset(ops[0])) {
        return false;
    }
    rule.base_register = ops[0].atom - DW_OP_breg0;
    rule.offset = int32_t(ops[0].number);
    // An entry of the PLT has pushed one word from some byte of its sixteen on.
    if (ops.size() == 9 && ops[2].atom == DW_OP_lit15 && ops[5].atom == DW_OP_ge) {
        rule.offset += int(address & 15) >= ops[4].atom - DW_OP_lit0 ? 8 : 0;
        return true;
    }
    // A function that aligns its stack keeps the old sp in its frame.
    rule.is_indirect = ops.size() > 1 && ops[1].atom == DW_OP_deref;
    const bool adds = ops.size() == 3 && ops[2].atom == DW_OP_plus_uconst;
    rule.offset_after = adds ? int32_t(ops[2].number) : 0;
    return ops.size() == 1 || (rule.is_indirect && (ops.size() == 2 || adds));
}

/// Where a register is saved, if that is at a fixed distance from the caller's sp.
std::optional<int32_t> offset_from_caller_sp(Expression ops) {
    if (ops.size() == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst) {
        return int32_t(ops[1].number);
    }
    return std::nullopt;
}

NativeRule rule_of(Dwarf_Frame* frame, uint64_t address) {
    bool is_signal = false;
    const int return_register = dwarf_frame_info(frame, nullptr, nullptr, &is_signal);
    if (is_signal) {
        return {NativeRule::Kind::signal};
    }
    std::array<Dwarf_Op, 3> space{};
    Dwarf_Op* ops = nullptr;
    size_t count = 0;
    if (dwarf_frame_register(frame, return_register, space.data(), &ops, &count) != 0) {
        return {};
    }
    if (count == 0 && ops == space.data()) {  // libdw's way to say "undefined"
        return {NativeRule::Kind::root};
    }
    const std::optional<int32_t> return_offset = offset_from_caller_sp({ops, count});
    NativeRule rule{.kind = NativeRule::Kind::ordinary, .return_offset = return_offset.value_or(0)};
    if (count == 0) {
        rule.return_register = return_register;
    } else if (count == 1 && ops[0].atom == DW_OP_regx) {
        rule.return_register = ops[0].number;
    }
    if ((!return_offset && !rule.return_register) || dwarf_frame_cfa(frame, &ops, &count) != 0 ||
        !take_caller_sp({ops, count}, address, rule) ||
        dwarf_frame_register(frame, dwarf_fp, space.data(), &ops, &count) != 0) {
        return {};
    }
    if (const std::optional<int32_t> offset = offset_from_caller_sp({ops, count})) {
        rule.saved_fp = NativeRule::SavedFp::by_caller_sp;
        rule.fp_offset = *offset;
    } else if (count > 0 && ops[count - 1].atom == DW_OP_breg0 + dwarf_fp) {
        rule.saved_fp = NativeRule::SavedFp::by_fp;
        rule.fp_offset = int32_t(ops[count - 1].number);
    }
    return rule;
}

/// With large pages, the code cache has a name.
bool is_library(const Mapping& code) {
    return (code.path.starts_with('/') && code.path != "/anon_hugepage" && code.path != "//anon") ||
           code.path == "[vdso]";
}

/// All mappings of the file whose code this is. None if it is not among them.
std::vector<Mapping> parts_around(std::span<const Mapping> mappings, const Mapping& code) {
    auto part = std::ranges::lower_bound(mappings, code.start, {}, &Mapping::start);
    for (; part != mappings.end() && part->path == code.path; --part) {
        if (part->file_offset == 0) {
            return hotspot::parts_of_file({part, mappings.end()});
        }
        if (part == mappings.begin()) {
            break;
        }
    }
    return {};
}

}  // namespace

struct ProcessLibraries::Library {
    Mapping code;
    /// All mappings of its file.
    std::vector<Mapping> parts;
    bool is_loaded = false;
    /// It is gone, and so is its file. A search for its caller would pass over some.
    bool is_lost = false;
    uint64_t bias = 0;
    /// The address of .eh_frame_hdr.
    uint64_t index = 0;
    std::string image;
    std::unique_ptr<Elf, int (*)(Elf*)> image_elf{nullptr, elf_end};
    std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> tables{nullptr, dwarf_cfi_end};

    void load(pid_t pid, const hotspot::Memory& memory) {
        if (std::exchange(is_loaded, true)) {
            return;
        }
        if (parts.empty()) {
            parts = parts_around(read_mappings(pid).value_or(std::vector<Mapping>{}), code);
        }
        if (const std::optional<hotspot::LoadedElf> elf = hotspot::LoadedElf::read(memory, parts)) {
            bias = elf->bias;
            image = frame_tables_image(memory, *elf);
            index = image.empty() ? 0 : bias + elf->segment(PT_GNU_EH_FRAME)->p_vaddr;
        }
        if (const bool is_mapped = is_still_mapped(pid, code); !is_mapped || image.empty()) {
            load_from_file(pid, is_mapped);
        } else {
            image_elf.reset(elf_memory(image.data(), image.size()));
            tables.reset(dwarf_getcfi_elf(image_elf.get()));
        }
    }

    /// For a library that has been unloaded since its sample.
    void load_from_file(pid_t pid, bool was_mapped) {
        index = 0;
        Fd file = open_regular_file(proc_path(pid, "root"), code.path);
        // The process may have ended.
        file = file || code.inode == 0 ? std::move(file) : open_regular_file("", code.path);
        image_elf.reset(file && (code.inode == 0 || has_inode(file, code.inode))
                            ? elf_begin(file.get(), ELF_C_READ, nullptr)
                            : nullptr);
        GElf_Phdr segment{};
        for (int number = 0; gelf_getphdr(image_elf.get(), number, &segment) != nullptr; ++number) {
            if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
                bias = code.start - code.file_offset + segment.p_offset - segment.p_vaddr;
                tables.reset(dwarf_getcfi_elf(image_elf.get()));
                break;
            }
        }
        elf_cntl(image_elf.get(), ELF_C_FDDONE);
        is_lost = !image_elf && !was_mapped;
    }

    NativeRule rule_at(uint64_t address) const {
        Dwarf_Frame* frame = nullptr;
        if (!tables || dwarf_cfi_addrframe(tables.get(), address - bias, &frame) != 0) {
            return {};
        }
        const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner{frame, std::free};
        return rule_of(frame, address);
    }

    /// libdw does not tell where a function begins. The index does: it has the number of functions at byte 8,
    /// and from byte 12 on two offsets for each, of which the first is its start.
    uint64_t function_start(const hotspot::Memory& memory, uint64_t address) const {
        const auto start_of = [&](uint64_t entry) {
            return index + memory.value<int32_t>(index + 12 + 8 * entry);
        };
        uint64_t low = 0;
        for (uint64_t high = memory.value<uint32_t>(index + 8); high - low > 1;) {
            const uint64_t middle = (low + high) / 2;
            (start_of(middle) <= address ? low : high) = middle;
        }
        return start_of(low);
    }
};

ProcessLibraries::ProcessLibraries(pid_t pid, const hotspot::Memory& memory) : pid_{pid}, memory_{memory} {
    elf_version(EV_CURRENT);
    read_mappings_again();
    // Every stack passes through these, and the process may be gone by the time of the first.
    for (const auto& [end, library] : libraries_) {
        for (const char* name :
             {"/libjvm.so", "/libjli.so", "/libc.so", "/libc-", "/libpthread", "/bin/java"}) {
            if (library->code.path.find(name) != std::string::npos) {
                library->load(pid_, memory_);
            }
        }
    }
}

ProcessLibraries::~ProcessLibraries() = default;

void ProcessLibraries::read_mappings_again() {
    const std::chrono::nanoseconds start = monotonic_now();
    library_bytes_ = read_library_bytes(pid_);
    const std::vector<Mapping> mappings = read_mappings(pid_).value_or(std::vector<Mapping>{});
    for (const Mapping& mapping : mappings) {
        const auto next = libraries_.upper_bound(mapping.start);
        if (mapping.executable && is_library(mapping) &&
            (next == libraries_.end() || next->second->code.start >= mapping.end)) {
            libraries_[mapping.end] =
                std::make_unique<Library>(Library{mapping, parts_around(mappings, mapping)});
        }
    }
    // A guess at a return address can ask for this at any time, and the list may run to many thousand lines.
    mappings_read_ = monotonic_now();
    gap_between_reads_ = std::max<std::chrono::nanoseconds>(20ms, 100 * (mappings_read_ - start));
}

bool ProcessLibraries::note(const Mapping& code) {
    const std::scoped_lock lock{mutex_};
    bool replaces = false;
    for (auto old = libraries_.upper_bound(code.start);
         old != libraries_.end() && old->second->code.start < code.end;) {
        if (const Mapping& known = old->second->code;
            is_same_file_and_place(known, code) && known.start <= code.start && code.end <= known.end) {
            return false;
        }
        old = libraries_.erase(old);
        replaces = true;
    }
    // The mark keeps whatever lies there by now from being taken for what lay there then.
    if (is_library(code) || code.path == unknown_library_name) {
        libraries_[code.end] = std::make_unique<Library>(Library{code});
    }
    return replaces;
}

ProcessLibraries::Library* ProcessLibraries::library_at(uint64_t address) const {
    const auto found = libraries_.upper_bound(address);
    return found != libraries_.end() && found->second->code.start <= address ? found->second.get() : nullptr;
}

/// Costs far less than the list, and so is asked ten times as often.
bool ProcessLibraries::has_new_library() {
    const std::chrono::nanoseconds now = monotonic_now();
    if (now < size_read_ + gap_between_reads_ / 10) {
        return false;
    }
    size_read_ = now;
    return read_library_bytes(pid_) != library_bytes_;
}

std::optional<NativeRule> ProcessLibraries::rule_at(uint64_t address) {
    const std::scoped_lock lock{mutex_};
    Library* library = library_at(address);
    if (library == nullptr && (monotonic_now() - mappings_read_ > gap_between_reads_ || has_new_library())) {
        read_mappings_again();
        library = library_at(address);
    }
    if (library == nullptr || !is_library(library->code)) {
        return std::nullopt;
    }
    library->load(pid_, memory_);
    return library->is_lost ? std::nullopt : std::optional{library->rule_at(address)};
}

hotspot::CodeBlob ProcessLibraries::function_at(uint64_t address) {
    constexpr uint64_t reach = 4096;
    const std::scoped_lock lock{mutex_};
    const Library* library = library_at(address);
    hotspot::CodeBlob function{.code_begin = library != nullptr && library->index != 0
                                                 ? library->function_start(memory_, address)
                                                 : 0};
    if (address - function.code_begin < reach) {
        function.code.resize(address - function.code_begin + reach);
        function.code.resize(memory_.read_some(function.code_begin, function.code));
    }
    return function;
}

hotspot::CodeBlob ProcessLibraries::code_around(uint64_t address, uint64_t reach) {
    const std::scoped_lock lock{mutex_};
    const Library* library = library_at(address);
    if (library == nullptr) {
        return {};
    }
    hotspot::CodeBlob around{.code_begin = address - std::min(reach, address - library->code.start)};
    around.code.resize(std::min(address + reach, library->code.end) - around.code_begin);
    around.code.resize(memory_.read_some(around.code_begin, around.code));
    return around;
}

}  // namespace perf_java::unwind
