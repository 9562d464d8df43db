#pragma once

#include <future>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "stacks/raw_records.h"
#include "stacks/symbols/frameless_code.h"
#include "stacks/symbols/module_files.h"
#include "stacks/symbols/saved_names.h"

namespace perf_java {

enum class ModuleKind : uint8_t {
    file,
    vdso,
    kernel,
    /// Executable memory with no file, which only a JIT's map or a JVM can name.
    generated,
    /// The made-up addresses of SavedNames.
    saved,
};

struct Module {
    ModuleKind kind = ModuleKind::file;
    MappedFile file;
    /// Unset until a sample needs them.
    std::optional<SymbolTable> symbols;
    std::optional<FramelessCode> frameless;
};

/// The code that one recording's processes had mapped. Each file is there once, however many map it.
class Modules {
public:
    /// A file of saved names is looked for beside `recording_path` first.
    Modules(const SampledHost& host, std::string recording_path);

    /// The reference lasts as long as this object.
    Module& add(const MappingRecord& mapping);
    Module& kernel() { return kernel_; }
    /// Begins to read the kernel's symbols on another thread, since the kernel is slow to list them.
    /// Unless `is_needed`, only for a recording that has the kernel's place.
    void prepare_kernel(bool is_needed = false);

    bool is_reading_kernel() const {
        return kernel_symbols_.valid() &&
               kernel_symbols_.wait_for(std::chrono::seconds{}) == std::future_status::timeout;
    }
    const SymbolTable& symbols_of(Module& module);
    /// A table that has the symbol at `offset`, if there is one.
    const SymbolTable& symbols_at(Module& module, uint64_t offset);
    /// Whether the arm64 code at `offset` has its return address in lr alone.
    bool is_frameless(Module& module, uint64_t offset);
    /// Null unless the recording has its own file of names.
    const SavedNames* saved_names() const { return saved_ ? &*saved_ : nullptr; }

    /// One line for each module whose symbols were needed and not found.
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    std::vector<std::string> recorded_build_ids(const Module& module) const;
    bool is_this_kernel() const;
    FoundSymbols load(Module& module);
    void load_saved_names(const MappingRecord& mapping);

    const SampledHost& host_;
    std::string recording_path_;
    /// By path, inode and build id.
    std::map<std::tuple<std::string, uint64_t, std::string>, Module> files_;
    Module kernel_{ModuleKind::kernel, {"[kernel.kallsyms]"}};
    Module generated_{ModuleKind::generated};
    Module made_up_{ModuleKind::saved};
    KernelAnchor anchor_;
    std::future<FoundSymbols> kernel_symbols_;
    /// The kernel's functions that have been asked for one by one, by their ends.
    std::map<uint64_t, SymbolTable> kernel_functions_;
    std::optional<SavedNames> saved_;
    std::vector<std::string> warnings_;
};

}  // namespace perf_java
