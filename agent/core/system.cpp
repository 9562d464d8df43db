#include "agent/core/system.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <span>

#include "agent/core/guard.h"

USE_OLDEST_GLIBC(dlopen);
USE_OLDEST_GLIBC(dlsym);
USE_OLDEST_GLIBC(dlclose);

namespace perf_java::agent {
namespace {

/// Just under the size from which glibc may map a block afresh.
constexpr size_t reclaimed_block_bytes = 120 << 10;
constexpr size_t most_reclaimed_blocks = 8192;
/// So many blocks in a row without a used page show that malloc has no more to give.
constexpr int unused_blocks_at_the_end = 16;

/// Whether malloc has had a page that is in memory before. glibc may grow an arena by huge pages, as new
/// releases do on arm64. Fresh blocks are then in memory too, and only their zeros tell them apart.
bool was_in_use(std::span<const uint64_t> page) {
    return std::ranges::any_of(page, [](uint64_t word) { return word != 0; });
}

/// False if none had been in use.
bool drop_pages_of(void* block) {
    const uintptr_t page = getpagesize();
    const uintptr_t begin = (reinterpret_cast<uintptr_t>(block) + page - 1) / page * page;
    const uintptr_t end = (reinterpret_cast<uintptr_t>(block) + reclaimed_block_bytes) / page * page;
    std::array<unsigned char, reclaimed_block_bytes / 4096> pages{};
    if (begin >= end || mincore(reinterpret_cast<void*>(begin), end - begin, pages.data()) != 0) {
        return false;
    }
    bool has_used_page = false;
    for (size_t index = 0; index < pages.size() && !has_used_page; ++index) {
        has_used_page = (pages[index] & 1) != 0 &&
                        was_in_use({reinterpret_cast<const uint64_t*>(begin + index * page), page / 8});
    }
    return has_used_page && madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED) == 0;
}

}  // namespace

Time now() {
    return host_clock_now();
}

int32_t current_tid() {
    return static_cast<int32_t>(syscall(SYS_gettid));
}

Descriptor::~Descriptor() {
    if (fd_ >= 0) {
        close(fd_);
    }
}

Descriptor connect_to(const std::string& socket_path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    socket_path.copy(address.sun_path, sizeof address.sun_path - 1);
    Descriptor connection{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    if (!connection || socket_path.size() >= sizeof address.sun_path ||
        connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        return {};
    }
    return connection;
}

bool wait_until_ready(pollfd wanted, Time deadline) {
    const auto milliseconds_left = [&] {
        return std::max<int64_t>((deadline - now()).count() / 1'000'000, 0);
    };
    return TEMP_FAILURE_RETRY(poll(&wanted, 1, milliseconds_left())) > 0;
}

bool write_whole(int fd, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t size = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
        if (size < 0) {
            return false;
        }
        bytes.remove_prefix(size);
    }
    return true;
}

Descriptor open_own_memory() {
    // /proc/self has no memory once the first thread has ended.
    const std::string own_thread = "/proc/self/task/" + std::to_string(current_tid()) + "/mem";
    Descriptor memory{open(own_thread.c_str(), O_RDONLY | O_CLOEXEC)};
    // The mounted /proc may be that of an outer pid namespace, which has other ids.
    return memory ? std::move(memory) : Descriptor{open("/proc/self/mem", O_RDONLY | O_CLOEXEC)};
}

std::string read_small_file(const char* path) {
    const Descriptor file{open(path, O_RDONLY | O_CLOEXEC)};
    std::string bytes(4096, '\0');
    bytes.resize(std::max<ssize_t>(read(file.get(), bytes.data(), bytes.size()), 0));
    return bytes;
}

uint32_t thread_named(std::initializer_list<std::string_view> starts) {
    const std::string folder = "/proc/self/task/";
    DIR* threads = opendir(folder.c_str());
    if (threads == nullptr) {
        return 0;
    }
    uint32_t tid = 0;
    for (const dirent* thread = nullptr; tid == 0 && (thread = readdir(threads)) != nullptr;) {
        const std::string name = read_small_file((folder + thread->d_name + "/comm").c_str());
        if (std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); })) {
            std::from_chars(thread->d_name, thread->d_name + std::strlen(thread->d_name), tid);
        }
    }
    closedir(threads);
    return tid;
}

std::vector<void*> find_exports(const char* symbol) {
    std::vector<std::string> libraries;
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t /*size*/, void* names) {
            if (library->dlpi_name != nullptr && *library->dlpi_name != '\0') {
                // The loader holds its lock here, so a failure must not leave this call.
                run_guarded(
                    [&] { static_cast<std::vector<std::string>*>(names)->emplace_back(library->dlpi_name); });
            }
            return 0;
        },
        &libraries);
    std::vector<void*> addresses;
    for (const std::string& library : libraries) {
        if (void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
            if (void* address = dlsym(handle, symbol)) {
                addresses.push_back(address);
            }
            dlclose(handle);
        }
    }
    return addresses;
}

void give_back_free_pages() {
    std::vector<void*> blocks;
    blocks.reserve(most_reclaimed_blocks);
    for (int unused = 0; unused < unused_blocks_at_the_end && blocks.size() < most_reclaimed_blocks;) {
        void* block = std::malloc(reclaimed_block_bytes);
        if (block == nullptr) {
            break;
        }
        blocks.push_back(block);
        unused = drop_pages_of(block) ? 0 : unused + 1;
    }
    std::ranges::for_each(blocks, std::free);
}

}  // namespace perf_java::agent
