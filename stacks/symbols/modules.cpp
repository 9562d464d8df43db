#include "stacks/symbols/modules.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include "os/regular_file.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr size_t most_module_warnings = 8;

bool is_memory_without_file(std::string_view path) {
    for (const char* start :
         {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "[anon", "[heap]", "[stack"}) {
        if (path.starts_with(start)) {
            return true;
        }
    }
    return path.empty();
}

SymbolTable table_of(const std::map<uint64_t, SavedNames::NativeSymbol>& saved) {
    std::vector<Symbol> symbols;
    symbols.reserve(saved.size());
    for (const auto& [start, symbol] : saved) {
        symbols.push_back({start, symbol.end, symbol.name});
    }
    return {std::move(symbols), {}};
}

}  // namespace

Modules::Modules(const SampledHost& host, std::string recording_path)
    : host_{host}, recording_path_{std::move(recording_path)} {}

Module& Modules::add(const MappingRecord& mapping) {
    if (mapping.is_kernel) {
        if (mapping.path.starts_with(kernel_.file.path)) {
            anchor_ = {std::string{mapping.path.substr(kernel_.file.path.size())}, mapping.file_offset};
            kernel_.file.build_ids.assign(mapping.build_id.empty() ? 0 : 1, std::string{mapping.build_id});
        }
        return kernel_;
    }
    if (mapping.start == SavedNames::first_address) {
        if (made_up_.file.path.empty()) {
            made_up_.file.path = mapping.path;
            load_saved_names(mapping);
        }
        return made_up_;
    }
    if (is_memory_without_file(mapping.path)) {
        return generated_;
    }
    Module& module = files_[{std::string{mapping.path}, mapping.inode, std::string{mapping.build_id}}];
    // A 32-bit process has a vdso of another kind, at a low address.
    module.kind =
        mapping.path == "[vdso]" && mapping.start > UINT32_MAX ? ModuleKind::vdso : ModuleKind::file;
    module.file = {std::string{mapping.path},   mapping.inode, {}, mapping.pid, mapping.start,
                   mapping.start + mapping.size};
    module.file.build_ids.assign(mapping.build_id.empty() ? 0 : 1, std::string{mapping.build_id});
    return module;
}

void Modules::load_saved_names(const MappingRecord& mapping) {
    const std::string recorded{mapping.path};
    const std::string name = recorded.substr(recorded.rfind('/') + 1);
    const std::string folder = recording_path_.substr(0, recording_path_.rfind('/') + 1);
    for (const std::string& path : {recording_path_ + std::string{SavedNames::file_suffix}, folder + name,
                                    recorded, build_id_cache_path(mapping.build_id, "elf")}) {
        const auto file = ElfFile::open(open_regular_file("", path));
        saved_ =
            file && file->build_id() == mapping.build_id ? SavedNames::decode(*file, path) : std::nullopt;
        if (saved_) {
            return;
        }
    }
    warnings_.push_back(
        fmt::format("Java frames have no names, since {} is missing, damaged or from another recording. Keep "
                    "the two files together.",
                    folder + name));
}

std::vector<std::string> Modules::recorded_build_ids(const Module& module) const {
    const auto listed = host_.build_ids.find(module.file.path);
    return module.file.build_ids.empty() && listed != host_.build_ids.end() ? listed->second
                                                                            : module.file.build_ids;
}

bool Modules::is_this_kernel() const {
    utsname running{};
    return host_.os_release.empty() || (uname(&running) == 0 && host_.os_release == running.release);
}

void Modules::prepare_kernel(bool is_needed) {
    if (!kernel_.symbols && !kernel_symbols_.valid() && !saved_ && !host_.describe_kernel_address &&
        (is_needed || anchor_.address != 0)) {
        anchor_.may_have_moved = !host_.os_release.empty() || !recorded_build_ids(kernel_).empty();
        kernel_symbols_ =
            std::async(load_kernel_symbols, recorded_build_ids(kernel_), is_this_kernel(), anchor_);
    }
}

FoundSymbols Modules::load(Module& module) {
    if (saved_) {
        return {table_of(saved_->modules[{module.file.path, module.file.inode}])};
    }
    if (module.kind == ModuleKind::kernel) {
        prepare_kernel(true);
        return kernel_symbols_.get();
    }
    if (module.kind == ModuleKind::vdso) {
        return load_vdso_symbols(recorded_build_ids(module), is_this_kernel());
    }
    if (!module.file.path.starts_with('/')) {
        return {};
    }
    MappedFile file = module.file;
    file.build_ids = recorded_build_ids(module);
    return load_file_symbols(file);
}

const SymbolTable& Modules::symbols_of(Module& module) {
    if (!module.symbols) {
        FoundSymbols found = load(module);
        module.symbols = std::move(found.symbols);
        if (!found.problem.empty() && warnings_.size() < most_module_warnings) {
            warnings_.push_back(
                fmt::format("{} {}, so its frames have no names", module.file.path, found.problem));
        } else if (!found.problem.empty() && warnings_.size() == most_module_warnings) {
            warnings_.emplace_back("More files than these are missing or have changed since the recording");
        }
    }
    return *module.symbols;
}

bool Modules::is_frameless(Module& module, uint64_t offset) {
    if (module.kind != ModuleKind::file || !module.file.path.starts_with('/')) {
        return false;
    }
    // The linker writes no rules for its stubs.
    if (const Symbol* symbol = symbols_of(module).find(offset);
        symbol != nullptr && symbol->name.ends_with("@plt")) {
        return true;
    }
    if (!module.frameless) {
        MappedFile file = module.file;
        file.build_ids = recorded_build_ids(module);
        module.frameless.emplace(open_mapped_file(file).elf);
    }
    return module.frameless->contains(offset);
}

const SymbolTable& Modules::symbols_at(Module& module, uint64_t offset) {
    if (module.kind != ModuleKind::kernel || !host_.describe_kernel_address) {
        return symbols_of(module);
    }
    const auto known = kernel_functions_.upper_bound(offset);
    if (known != kernel_functions_.end() && known->second.find(offset) != nullptr) {
        return known->second;
    }
    SymbolTexts texts{host_.describe_kernel_address(offset)};
    const std::vector<std::string_view> words = split(texts.front(), "+/ ");
    const auto number = [&](size_t index) {
        return index < words.size() && words[index].starts_with("0x")
                   ? parse_integer<uint64_t>(words[index].substr(2), 16).value_or(0)
                   : 0;
    };
    const uint64_t start = offset - number(1);
    const uint64_t end = start + number(2);
    if (end <= offset) {
        return kernel_functions_[0];
    }
    return kernel_functions_.try_emplace(end, std::vector{Symbol{start, end, words[0]}}, std::move(texts))
        .first->second;
}

}  // namespace perf_java
