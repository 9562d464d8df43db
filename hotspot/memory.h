#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "os/error.h"
#include "os/fd.h"

namespace perf_java::hotspot {

/// The value at `offset` in `bytes`, or 0 if it does not lie within them.
template <typename Value>
Value load(std::string_view bytes, uint64_t offset) {
    Value value{};
    if (offset <= bytes.size() && sizeof value <= bytes.size() - offset) {
        std::memcpy(&value, bytes.data() + offset, sizeof value);
    }
    return value;
}

/// Another process's address space. Any address may be asked for, and any bytes may come back.
class Memory {
public:
    virtual ~Memory() = default;

    /// Fills `buffer` from its start, and returns how far it came before unreadable memory.
    virtual size_t read_some(uint64_t address, std::span<char> buffer) const = 0;
    /// The same for up to IOV_MAX pieces, which come one after another and fill `buffer` exactly.
    virtual size_t read_pieces(std::span<const iovec> pieces, std::span<char> buffer) const;

    /// Reads `size` bytes at each address into `buffer`, one after another. Unreadable bytes come as zeros.
    void gather(std::span<const uint64_t> addresses, size_t size, std::string& buffer) const;
    bool read(uint64_t address, std::span<char> buffer) const {
        return read_some(address, buffer) == buffer.size();
    }
    /// All of them or nothing. The caller bounds `size`.
    std::optional<std::string> bytes(uint64_t address, size_t size) const;
    /// 0 if it cannot be read, so that a chain of pointers needs one check, at its end.
    template <typename Value>
    Value value(uint64_t address) const {
        Value result{};
        return read(address, {reinterpret_cast<char*>(&result), sizeof result}) ? result : Value{};
    }
    uint64_t word(uint64_t address) const { return value<uint64_t>(address); }
    static constexpr size_t longest_text = 255;
    /// A C string, cut at `longest_text`. Empty if it cannot be read.
    std::string text(uint64_t address) const;
};

class ProcessMemory final : public Memory {
public:
    /// With `lent`, an open /proc/PID/mem, it needs no right to trace the process.
    explicit ProcessMemory(pid_t pid, Fd lent = {}) : pid_{pid}, lent_{std::move(lent)} {}

    size_t read_some(uint64_t address, std::span<char> buffer) const override;
    size_t read_pieces(std::span<const iovec> pieces, std::span<char> buffer) const override;

    pid_t pid() const { return pid_; }
    /// Throws, with the cause and the fix, unless the mapped `address` can be read.
    void require_access(uint64_t address) const;
    /// The cause and the fix, after the kernel has refused a look into the process.
    Error refusal() const;
    /// Once a read has found the process gone, no other is tried, since its pid may be in use again.
    bool has_exited() const { return has_exited_; }

private:
    pid_t pid_;
    mutable std::atomic<pid_t> living_thread_ = pid_;
    Fd lent_;
    mutable std::atomic<bool> has_exited_ = false;
};

}  // namespace perf_java::hotspot
