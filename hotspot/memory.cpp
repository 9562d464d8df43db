#include "hotspot/memory.h"

#include <fmt/core.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <utility>

#include "os/process_rights.h"
#include "os/process_status.h"

namespace perf_java::hotspot {
namespace {

constexpr int cached_page_bits = 7;

}  // namespace

void Memory::gather(std::span<const uint64_t> addresses, size_t size, std::string& buffer) const {
    buffer.assign(addresses.size() * size, '\0');
    for (size_t i = 0; i < addresses.size(); i++) {
        read_some(addresses[i], {buffer.data() + i * size, size});
    }
}

std::optional<std::string> Memory::bytes(uint64_t address, size_t size) const {
    std::string result(size, '\0');
    return read(address, result) ? std::optional{std::move(result)} : std::nullopt;
}

std::string Memory::text(uint64_t address) const {
    std::array<char, 255> buffer;
    return {buffer.data(), strnlen(buffer.data(), read_some(address, buffer))};
}

ssize_t ProcessMemory::read_pieces(const iovec& local, std::span<const iovec> remote) const {
    for (pid_t thread = living_thread_; !has_exited_; living_thread_ = thread) {
        const ssize_t count = process_vm_readv(thread, &local, 1, remote.data(), remote.size(), 0);
        if (count >= 0 || errno != ESRCH) {
            return count;
        }
        const pid_t ended = std::exchange(thread, living_thread(pid_));
        has_exited_ = thread == ended || thread == pid_;
    }
    return -1;
}

size_t ProcessMemory::read_some(uint64_t address, std::span<char> buffer) const {
    if (has_exited_ || address == 0 || buffer.empty()) {
        return 0;
    }
    if (lent_) {
        // The file ends with the process. An unmapped address is an error.
        const ssize_t count = pread(lent_.get(), buffer.data(), buffer.size(), static_cast<off_t>(address));
        if (count == 0) {
            has_exited_ = true;
        }
        return std::max<ssize_t>(count, 0);
    }
    const iovec local{buffer.data(), buffer.size()};
    const iovec remote{reinterpret_cast<void*>(address), buffer.size()};
    return std::max<ssize_t>(read_pieces(local, {&remote, 1}), 0);
}

void ProcessMemory::gather(std::span<const uint64_t> addresses, size_t size, std::string& buffer) const {
    if (lent_) {
        Memory::gather(addresses, size, buffer);
        return;
    }
    buffer.assign(addresses.size() * size, '\0');
    std::array<iovec, IOV_MAX> remote;
    for (size_t done = 0; done < addresses.size() && !has_exited_;) {
        const size_t batch = std::min(remote.size(), addresses.size() - done);
        for (size_t i = 0; i < batch; i++) {
            remote[i] = {reinterpret_cast<void*>(addresses[done + i]), size};
        }
        const iovec local{buffer.data() + done * size, batch * size};
        const ssize_t count = read_pieces(local, std::span{remote}.first(batch));
        // The kernel stops at the first piece that it cannot read, so go on after that one.
        done += std::min(batch, std::max<ssize_t>(count, 0) / size + 1);
    }
}

void ProcessMemory::require_access(uint64_t address) const {
    if (char byte = 0; !read(address, {&byte, 1})) {
        throw refusal();
    }
}

Error ProcessMemory::refusal() const {
    const std::string what = fmt::format("Cannot read the memory of JVM {}", pid_);
    const Error from_errno = errno_error(what);
    const std::optional<ProcessStatus> process = read_process_status(pid_);
    if (has_exited_ || !process || process->has_exited) {
        return Error{fmt::format("JVM {} has exited", pid_)};
    }
    // A process may always read itself, unless the call is filtered.
    const char own_byte = 1;
    std::optional<Error> cause =
        ProcessMemory{getpid()}.value<char>(reinterpret_cast<uint64_t>(&own_byte)) == 0
            ? seccomp_obstacle("process_vm_readv", "SYS_PTRACE")
            : inspection_obstacle(*process);
    cause = cause ? cause : yama_obstacle();
    return cause ? Error{fmt::format("{}: {}", what, cause->what()), cause->fix()} : from_errno;
}

CachedMemory::CachedMemory(const Memory& source, size_t page_size)
    : source_{source}, page_size_{page_size}, pages_(size_t{1} << cached_page_bits) {}

size_t CachedMemory::read_some(uint64_t address, std::span<char> buffer) const {
    if (buffer.size() > 2 * page_size_) {
        return source_.read_some(address, buffer);
    }
    size_t done = 0;
    while (done < buffer.size()) {
        const uint64_t offset = (address + done) & (page_size_ - 1);
        const uint64_t start = address + done - offset;
        // Multiplying by 2^64 over the golden ratio spreads the addresses over the slots.
        Page& page = pages_[start * 0x9e3779b97f4a7c15 >> (64 - cached_page_bits)];
        if (page.address != start) {
            page.address = start;
            page.bytes.resize(page_size_);
            page.bytes.resize(source_.read_some(start, page.bytes));
        }
        if (offset >= page.bytes.size()) {
            // A page here may span several of the kernel's, and a mapping may begin at any of those.
            return done + source_.read_some(address + done, buffer.subspan(done));
        }
        done += page.bytes.copy(buffer.data() + done, buffer.size() - done, offset);
    }
    return done;
}

}  // namespace perf_java::hotspot
