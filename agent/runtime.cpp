// What the standard library's headers expect of libstdc++, without its exceptions. Linking the real ones
// would bring in the unwinder, which needs a new glibc, and their failures end the process.

#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <new>

namespace {

/// For what no input can bring about. Losing one thread is better than losing the JVM.
[[noreturn]] void stop_this_thread() {
    for (;;) {
        pause();
    }
}

}  // namespace

/// Every buffer of the agent is bounded, so when memory runs out, the JVM has used it. Wait for some.
void* operator new(size_t size) {
    for (;;) {
        if (void* memory = std::malloc(size != 0 ? size : 1)) {
            return memory;
        }
        usleep(10'000);
    }
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, size_t /*size*/) noexcept {
    std::free(memory);
}

extern "C" {

/// std::shared_ptr reads this, and glibc has it only from 2.32 on.
char __libc_single_threaded = 0;

void __cxa_pure_virtual() {
    stop_this_thread();
}
}

namespace std {

bool _Sp_make_shared_tag::_S_eq(const type_info& /*type*/) noexcept {
    return false;
}

void __throw_bad_alloc() {
    stop_this_thread();
}

void __throw_bad_array_new_length() {
    stop_this_thread();
}

void __throw_bad_function_call() {
    stop_this_thread();
}

void __throw_length_error(const char* /*what*/) {
    stop_this_thread();
}

void __throw_logic_error(const char* /*what*/) {
    stop_this_thread();
}

void __throw_out_of_range_fmt(const char* /*format*/, ...) {
    stop_this_thread();
}

void __throw_system_error(int /*error*/) {
    stop_this_thread();
}

}  // namespace std
