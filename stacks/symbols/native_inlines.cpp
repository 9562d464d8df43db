#include "stacks/symbols/native_inlines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cstdlib>

namespace perf_java {
namespace {

using DwarfScopes = std::unique_ptr<Dwarf_Die[], void (*)(void*)>;

/// Null unless `path` is an ELF file. The result keeps its session alive.
std::shared_ptr<Dwfl_Module> open_debug_information(const std::string& path) {
    static const Dwfl_Callbacks callbacks{.find_debuginfo = dwfl_standard_find_debuginfo};
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return nullptr;
    }
    // libdw has no other switch that keeps it off the network.
    unsetenv("DEBUGINFOD_URLS");
    const std::shared_ptr<Dwfl> session{dwfl_begin(&callbacks), dwfl_end};
    Dwfl_Module* module = dwfl_report_elf(session.get(), "", path.c_str(), -1, 0, true);
    dwfl_report_end(session.get(), nullptr, nullptr);
    return {session, module};
}

/// perf prints the offset in the file. Old versions print a fixed-address program's address, which is kept.
Dwarf_Addr linked_address(Dwfl_Module* module, uint64_t offset) {
    Dwarf_Addr bias = 0;
    Elf* elf = dwfl_module_getelf(module, &bias);
    GElf_Phdr segment{};
    for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
            return offset - segment.p_offset + segment.p_vaddr + bias;
        }
    }
    return offset + bias;
}

std::string function_name(Dwarf_Die& function) {
    Dwarf_Attribute attribute{};
    if (const char* linked =
            dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute))) {
        return boost::core::demangle(linked);
    }
    const char* name = dwarf_diename(&function);
    return name != nullptr ? name : "[unknown]";
}

Dwarf_Word number_attribute(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute{};
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
    return number;
}

std::string without_folder(const char* path) {
    const std::string whole = path != nullptr ? path : "";
    return whole.substr(whole.rfind('/') + 1);
}

}  // namespace

std::vector<NativeCall> NativeInlines::calls_at(const std::string& module_path, uint64_t address) {
    if (!modules_.contains(module_path)) {
        modules_[module_path] = open_debug_information(module_path);
    }
    Dwfl_Module* module = modules_[module_path].get();
    if (module == nullptr) {
        return {};
    }
    const Dwarf_Addr pc = linked_address(module, address);
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = dwfl_module_addrdie(module, pc, &bias);
    Dwarf_Die* found = nullptr;
    if (dwarf_getscopes(unit, pc - bias, &found) <= 0) {
        return {};
    }
    // Those scopes lead to an inlined function's definition. Its callers are the scopes around the first one.
    const DwarfScopes innermost{found, std::free};
    const int count = dwarf_getscopes_die(innermost.get(), &found);
    const DwarfScopes scopes{count > 0 ? found : nullptr, std::free};
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);

    int line = 0;
    const char* file =
        dwfl_lineinfo(dwfl_module_getsrc(module, pc), nullptr, &line, nullptr, nullptr, nullptr);
    std::vector<NativeCall> calls;
    for (int index = 0; index < count; ++index) {
        Dwarf_Die& scope = scopes[index];
        const int tag = dwarf_tag(&scope);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
            calls.push_back({function_name(scope), without_folder(file), static_cast<uint32_t>(line)});
            file = dwarf_filesrc(files, number_attribute(scope, DW_AT_call_file), nullptr, nullptr);
            line = static_cast<int>(number_attribute(scope, DW_AT_call_line));
        }
        if (tag == DW_TAG_subprogram) {
            break;
        }
    }
    std::ranges::reverse(calls);
    return calls;
}

}  // namespace perf_java
