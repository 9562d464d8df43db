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

size_t Memory::read_pieces(std::span<const iovec> pieces, std::span<char> buffer) const {
    size_t done = 0;
    for (const iovec& piece : pieces) {
        const size_t count =
            read_some(reinterpret_cast<uint64_t>(piece.iov_base), buffer.subspan(done, piece.iov_len));
        done += count;
        if (count < piece.iov_len) {
            break;
        }
    }
    return done;
}

void Memory::gather(std::span<const uint64_t> addresses, size_t size, std::string& buffer) const {
    buffer.assign(addresses.size() * size, '\0');
    std::array<iovec, IOV_MAX> pieces;
    for (size_t done = 0; done < addresses.size();) {
        const size_t batch = std::min(pieces.size(), addresses.size() - done);
        for (size_t i = 0; i < batch; i++) {
            pieces[i] = {reinterpret_cast<void*>(addresses[done + i]), size};
        }
        const size_t count =
            read_pieces(std::span{pieces}.first(batch), std::span{buffer}.subspan(done * size, batch * size));
        // Go on after the piece that could not be read.
        done += std::min(batch, count / size + 1);
    }
}

std::optional<std::string> Memory::bytes(uint64_t address, size_t size) const {
    std::string result(size, '\0');
    return read(address, result) ? std::optional{std::move(result)} : std::nullopt;
}

std::string Memory::text(uint64_t address) const {
    std::array<char, longest_text> buffer;
    return {buffer.data(), strnlen(buffer.data(), read_some(address, buffer))};
}

size_t ProcessMemory::read_pieces(std::span<const iovec> pieces, std::span<char> buffer) const {
    if (lent_) {
        return Memory::read_pieces(pieces, buffer);
    }
    const iovec local{buffer.data(), buffer.size()};
    for (pid_t thread = living_thread_; !has_exited_; living_thread_ = thread) {
        const ssize_t count = process_vm_readv(thread, &local, 1, pieces.data(), pieces.size(), 0);
        if (count >= 0 || errno != ESRCH) {
            return std::max<ssize_t>(count, 0);
        }
        const pid_t ended = std::exchange(thread, living_thread(pid_));
        has_exited_ = thread == ended || thread == pid_;
    }
    return 0;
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
    const iovec piece{reinterpret_cast<void*>(address), buffer.size()};
    return read_pieces({&piece, 1}, buffer);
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

}  // namespace perf_java::hotspot
