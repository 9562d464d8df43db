#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace perf_java::agent {

/// A word in which the loader puts the address of a function for a library.
struct ImportSlot {
    enum Kind : uint8_t {
        /// For calls through the PLT. Until the first, it may point back into the library.
        lazy,
        /// In the GOT, and filled as the library is loaded.
        eager,
        /// A variable that begins with that address, and that the program may change.
        variable,
    };

    const char* symbol;
    uintptr_t* word;
    Kind kind;
    /// Where the library has that symbol itself, or 0.
    uintptr_t own_address;
    /// Then that is only its entry in the PLT, which a program that is not position-independent gives out as
    /// the function's address.
    bool is_undefined;

    uintptr_t value() const { return __atomic_load_n(word, __ATOMIC_RELAXED); }
    /// Calls the function as the library's own stub would, so that the loader can bind a lazy slot. Any
    /// further arguments are 0.
    uintptr_t call(uintptr_t first, uintptr_t second, uintptr_t third) const;
};

/// A library or the program, as it lies in this process. It must stay loaded while this is used: inside
/// `for_each_library`, or while a handle to it is open.
class LoadedLibrary {
public:
    LoadedLibrary(const dl_phdr_info& info, bool is_program)
        : name_{is_program || info.dlpi_name == nullptr ? "" : info.dlpi_name},
          base_{info.dlpi_addr},
          segments_{info.dlpi_phdr, info.dlpi_phnum} {}

    /// Empty for the program.
    std::string_view name() const { return name_; }
    bool contains(uintptr_t address) const;

    template <typename Visit>
    void for_each_import(const Visit& visit) const {
        visit_imports(
            [](const void* context, const ImportSlot& slot) { (*static_cast<const Visit*>(context))(slot); },
            &visit);
    }

    /// One atomic exchange, which leaves the page's protection as it was. One thread at a time may call it.
    /// False if the slot has another value, or cannot be written.
    bool replace(const ImportSlot& slot, uintptr_t expected, uintptr_t value) const;

private:
    void visit_imports(void (*visit)(const void* context, const ImportSlot& slot), const void* context) const;
    bool is_sealed_after_relocation(uintptr_t page) const;

    const char* name_;
    uintptr_t base_;
    std::span<const Elf64_Phdr> segments_;
};

/// In the order of loading, until `visit` gives false. glibc holds a lock meanwhile that keeps libraries from
/// being unmapped, so `visit` must neither call the loader nor be abandoned. A library that is still being
/// loaded is visited too.
template <typename Visit>
void for_each_library(const Visit& visit) {
    struct Walk {
        const Visit& visit;
        int count = 0;
    } walk{visit};
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t /*size*/, void* context) {
            Walk& walk = *static_cast<Walk*>(context);
            return walk.visit(LoadedLibrary{*info, walk.count++ == 0}) ? 0 : 1;
        },
        &walk);
}

/// Grows with each library that is loaded.
uint64_t count_of_loads();

}  // namespace perf_java::agent
