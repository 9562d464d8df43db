// What the standard library's headers expect of libstdc++, without its exceptions. Linking the real ones
// would bring in the unwinder, which needs a new glibc, and their failures end the process.

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

#include "agent/core/guard.h"

namespace {

/// Takes the place of a throw. No input can bring these about.
[[noreturn]] void give_up() {
    perf_java::agent::abandon_step();
    // Nothing in the loading of the library can come here.
    __builtin_trap();
}

/// malloc would keep large blocks for the JVM's whole life: once it has freed one, glibc serves the next from
/// its arenas, and trims them only past twice that size. So those come straight from the kernel.
constexpr size_t smallest_mapped_block = 64 << 10;

struct alignas(std::max_align_t) BlockHeader {
    /// With this header.
    size_t size;
};

void* try_allocating(size_t size) {
    if (size < smallest_mapped_block) {
        return std::malloc(size);
    }
    void* block = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block != MAP_FAILED ? block : nullptr;
}

}  // namespace

/// Every buffer of the agent is bounded, so when memory runs out, the JVM has used it.
void* operator new(size_t size) {
    for (size += sizeof(BlockHeader);; usleep(10'000)) {
        if (void* block = try_allocating(size)) {
            return new (block) BlockHeader{size} + 1;
        }
        perf_java::agent::abandon_step();
    }
}

void operator delete(void* memory) noexcept {
    if (memory == nullptr) {
        return;
    }
    BlockHeader* block = static_cast<BlockHeader*>(memory) - 1;
    if (block->size < smallest_mapped_block) {
        std::free(block);
    } else {
        munmap(block, block->size);
    }
}

void operator delete(void* memory, size_t /*size*/) noexcept {
    operator delete(memory);
}

extern "C" {

/// std::shared_ptr reads this, and glibc has it only from 2.32 on.
char __libc_single_threaded = 0;

#if defined(__aarch64__)
/// libgcc asks by this name which atomic instructions there are, and musl does not export it.
[[gnu::visibility("hidden")]] unsigned long __getauxval(unsigned long type) {
    return getauxval(type);
}
#endif

void __cxa_pure_virtual() {
    give_up();
}
}

namespace std {

bool _Sp_make_shared_tag::_S_eq(const type_info& /*type*/) noexcept {
    return false;
}

void __throw_bad_alloc() {
    give_up();
}

void __throw_bad_array_new_length() {
    give_up();
}

void __throw_bad_function_call() {
    give_up();
}

void __throw_length_error(const char* /*what*/) {
    give_up();
}

void __throw_logic_error(const char* /*what*/) {
    give_up();
}

void __throw_out_of_range_fmt(const char* /*format*/, ...) {
    give_up();
}

void __throw_system_error(int /*error*/) {
    give_up();
}

}  // namespace std
