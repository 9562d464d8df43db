#pragma once

#include <poll.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jit/host_clock.h"
#include "protocol/messages.h"

// glibc 2.34 moved some functions from libpthread and libdl into libc, with a new version. A reference that
// has a version also names libc, and a loader before 2.30 then refuses the function from anywhere else. One
// without a version finds the oldest, wherever the JVM has it. CMakeLists.txt lists these names too.
// A test's program that has some of these files needs none of it, and its linker would refuse it.
#if defined(__GLIBC__) && defined(__PIC__) && !defined(__PIE__)
#define USE_OLDEST_GLIBC(name) __asm__(".symver " #name ", " #name "@")
#else
#define USE_OLDEST_GLIBC(name) static_assert(true)
#endif

/// What the agent needs of Linux. It cannot use os/, which throws.
namespace perf_java::agent {

using Time = std::chrono::nanoseconds;
using Failure = AgentFailure;
/// Nothing means success.
using Outcome = std::optional<Failure>;

/// An object that is never destroyed, because the JVM's threads go on while `exit` runs destructors.
template <typename Object, typename... Arguments>
Object& immortal(Arguments... arguments) {
    return *new Object{arguments...};
}

/// On the clock of jit/host_clock.h.
Time now();
int32_t current_tid();

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int fd) : fd_{fd} {}
    Descriptor(Descriptor&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Descriptor();

    int get() const { return fd_; }
    /// The caller must close it.
    int release() { return std::exchange(fd_, -1); }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

/// Never waits. The result is empty if nobody listens there.
Descriptor connect_to(const std::string& socket_path);
bool wait_until_ready(pollfd wanted, Time deadline);

/// False, with errno set, unless every byte was written.
bool write_whole(int fd, std::string_view bytes);
/// This process's memory as a file, in which a bad address is an error and no crash.
Descriptor open_own_memory();

/// The first 4 KB, or nothing.
std::string read_small_file(const char* path);

/// The id of this process's first thread whose name begins with one of `starts`, or 0. From JDK 26
/// on, a name of over 15 bytes keeps only its first 7.
uint32_t thread_named(std::initializer_list<std::string_view> starts);

/// The symbol's address in each loaded library that has it, in the order of loading.
std::vector<void*> find_exports(const char* symbol);

/// Gives the kernel the pages that this thread has freed and malloc still holds.
///
/// To list its code HotSpot allocates a queue entry for each method, on our thread. Once that is freed, glibc
/// keeps it in the thread's arena. malloc_trim would lock every arena of the program, and leaves the end of a
/// thread's arena alone. So this takes the free memory from malloc in blocks, drops their pages, and frees
/// them again.
void give_back_free_pages();

}  // namespace perf_java::agent
