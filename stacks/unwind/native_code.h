#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "hotspot/code_blob.h"
#include "hotspot/memory.h"
#include "os/mappings.h"

namespace perf_java::unwind {

/// How to get from a native frame to its caller: one row of its library's call frame information.
struct NativeRule {
    enum class Kind : uint8_t {
        /// The library has no row for this address, or one that cannot be followed.
        unknown,
        ordinary,
        /// The thread's first function.
        root,
        /// The return from a signal handler. The interrupted registers lie at sp.
        signal,
    };
    enum class SavedFp : uint8_t { unchanged, by_caller_sp, by_fp };

    Kind kind = Kind::unknown;
    /// The caller's sp is this register, by its DWARF number, plus `offset`. If `is_indirect`, it is the word
    /// there plus `offset_after`.
    uint8_t base_register = 0;
    bool is_indirect = false;
    SavedFp saved_fp = SavedFp::unchanged;
    int32_t offset = 0;
    int32_t offset_after = 0;
    /// From the caller's sp.
    int32_t return_offset = -8;
    int32_t fp_offset = 0;
    /// Set, to a DWARF number, while the return address is in a register and not on the stack.
    std::optional<uint8_t> return_register;
};

/// The code of a process that lies outside the JVM's code cache.
class NativeCode {
public:
    virtual ~NativeCode() = default;

    /// Nothing unless a library's code lies at `address`.
    virtual std::optional<NativeRule> rule_at(uint64_t address) = 0;
    /// The function's code, from its first instruction to some way past `address`. Empty if it is not known.
    virtual hotspot::CodeBlob function_at(uint64_t address) = 0;
    /// The code up to `reach` bytes before and after `address`, which needs no tables. It ends with its
    /// mapping.
    virtual hotspot::CodeBlob code_around(uint64_t address, uint64_t reach) = 0;
};

/// Takes .eh_frame from the process's memory, a library at a time, when a stack first passes through it.
/// Several threads may use it.
///
/// It finds new libraries by itself. That one has taken another's place it learns only from `note`, in the
/// order of the samples.
class ProcessLibraries final : public NativeCode {
public:
    ProcessLibraries(pid_t pid, const hotspot::Memory& memory);
    ~ProcessLibraries() override;

    std::optional<NativeRule> rule_at(uint64_t address) override;
    hotspot::CodeBlob function_at(uint64_t address) override;
    hotspot::CodeBlob code_around(uint64_t address, uint64_t reach) override;

    /// Tells whether other code lay there before.
    bool note(const Mapping& code);

private:
    struct Library;

    void read_mappings_again();
    bool has_new_library();
    Library* library_at(uint64_t address) const;

    pid_t pid_;
    const hotspot::Memory& memory_;
    std::mutex mutex_;
    /// By the end of an executable mapping.
    std::map<uint64_t, std::unique_ptr<Library>> libraries_;
    std::chrono::nanoseconds mappings_read_{};
    std::chrono::nanoseconds size_read_{};
    uint64_t library_bytes_ = 0;
    std::chrono::nanoseconds gap_between_reads_{};
};

}  // namespace perf_java::unwind
