#include "agent/events/native/loaded_library.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#if defined(__aarch64__)
/// Here a stub leaves its slot's address in x16, and by that the loader tells which symbol to bind
/// (_dl_runtime_resolve in glibc's sysdeps/aarch64/dl-trampoline.S).
extern "C" uintptr_t perf_java_call_through(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                            const uintptr_t* slot);
asm(R"(
    .pushsection .text.perf_java_call_through, "ax"
    .balign 4
    .globl perf_java_call_through
    .hidden perf_java_call_through
    .type perf_java_call_through, %function
perf_java_call_through:
    .cfi_startproc
    mov x16, x6
    ldr x17, [x16]
    br x17
    .cfi_endproc
    .size perf_java_call_through, . - perf_java_call_through
    .popsection)");
#endif

namespace perf_java::agent {
namespace {

/// In the order of ImportSlot::Kind.
#if defined(__x86_64__)
constexpr std::array<uint32_t, 3> import_relocations{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_64};
#else
constexpr std::array<uint32_t, 3> import_relocations{R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT,
                                                     R_AARCH64_ABS64};
#endif

/// The kernel adds 0 to the word, atomically, and fails where the program would crash.
bool is_writable(uintptr_t* word) {
    uint32_t nobody_waits = 0;
    return syscall(SYS_futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

}  // namespace

uintptr_t ImportSlot::call(uintptr_t first, uintptr_t second, uintptr_t third) const {
#if defined(__aarch64__)
    return perf_java_call_through(first, second, third, 0, 0, 0, word);
#else
    using Function = uintptr_t (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    return reinterpret_cast<Function>(value())(first, second, third, 0, 0, 0);
#endif
}

bool LoadedLibrary::contains(uintptr_t address) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && address - base_ - segment.p_vaddr < segment.p_memsz;
    });
}

void LoadedLibrary::visit_imports(void (*visit)(const void*, const ImportSlot&), const void* context) const {
    const auto dynamic = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (dynamic == segments_.end()) {
        return;
    }
    const auto number = [&](int64_t tag) {
        const auto* entry = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr);
        for (; entry->d_tag != tag && entry->d_tag != DT_NULL; ++entry) {
        }
        return entry->d_tag == tag ? entry->d_un.d_val : 0;
    };
    // glibc adds the base to these where it can write them, and musl never does.
    const auto address = [&](int64_t tag) -> uintptr_t {
        const uintptr_t value = number(tag);
        return value == 0 ? 0 : contains(value) ? value : base_ + value;
    };
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(address(DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(address(DT_STRTAB));
    const auto visit_table = [&](int64_t tag, uint64_t bytes, uint64_t first) {
        const auto* table = reinterpret_cast<const Elf64_Rela*>(address(tag));
        for (uint64_t index = first; table != nullptr && index < bytes / sizeof(Elf64_Rela); ++index) {
            const Elf64_Rela& entry = table[index];
            const size_t kind = std::ranges::find(import_relocations, ELF64_R_TYPE(entry.r_info)) -
                                import_relocations.begin();
            if (kind == import_relocations.size() || entry.r_addend != 0 || entry.r_offset % 8 != 0) {
                continue;
            }
            const Elf64_Sym& symbol = symbols[ELF64_R_SYM(entry.r_info)];
            visit(context,
                  {names + symbol.st_name, reinterpret_cast<uintptr_t*>(base_ + entry.r_offset),
                   static_cast<ImportSlot::Kind>(kind), symbol.st_value != 0 ? base_ + symbol.st_value : 0,
                   symbol.st_shndx == SHN_UNDEF});
        }
    };
    if (symbols != nullptr && names != nullptr) {
        // The first DT_RELACOUNT have no symbol, and in libjvm they are a hundred thousand.
        visit_table(DT_RELA, number(DT_RELASZ), number(DT_RELACOUNT));
        visit_table(DT_JMPREL, number(DT_PLTRELSZ), 0);
    }
}

/// Loaders round both ends of the segment down (_dl_protect_relro in glibc's elf/dl-reloc.c).
bool LoadedLibrary::is_sealed_after_relocation(uintptr_t page) const {
    const uintptr_t mask = ~static_cast<uintptr_t>(getpagesize() - 1);
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
        const uintptr_t start = base_ + segment.p_vaddr;
        return segment.p_type == PT_GNU_RELRO && page >= (start & mask) &&
               page < ((start + segment.p_memsz) & mask);
    });
}

bool LoadedLibrary::replace(const ImportSlot& slot, uintptr_t expected, uintptr_t value) const {
    const auto exchange = [&] {
        return __atomic_compare_exchange_n(slot.word, &expected, value, false, __ATOMIC_SEQ_CST,
                                           __ATOMIC_SEQ_CST);
    };
    // Another tool may have made the page writable, and count on its staying so.
    if (is_writable(slot.word)) {
        return exchange();
    }
    const size_t page_size = getpagesize();
    const uintptr_t page = reinterpret_cast<uintptr_t>(slot.word) / page_size * page_size;
    if (!is_sealed_after_relocation(page) ||
        mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) {
        return false;
    }
    const bool has_replaced = exchange();
    mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
    return has_replaced;
}

uint64_t count_of_loads() {
    uint64_t count = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t /*size*/, void* result) {
            *static_cast<uint64_t*>(result) = info->dlpi_adds;
            return 1;
        },
        &count);
    return count;
}

}  // namespace perf_java::agent
