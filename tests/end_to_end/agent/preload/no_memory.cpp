// Preloaded into a JVM, this refuses the agent's buffer for a stack once the file $NO_MEMORY exists. Nothing
// else asks for that size.

#include <unistd.h>

#include <cstdlib>

extern "C" void* __libc_malloc(size_t size);

extern "C" void* malloc(size_t size) noexcept {
    constexpr size_t frames_and_header = 2049 * 16 + 16;
    return size == frames_and_header && access(std::getenv("NO_MEMORY"), F_OK) == 0 ? nullptr
                                                                                    : __libc_malloc(size);
}
