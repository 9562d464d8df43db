#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "formats/perf_data/read.h"
#include "os/child.h"
#include "os/error.h"
#include "stacks/symbols/saved_names.h"
#include "tests/perf_data/in_pieces.h"

namespace {

using namespace perf_java;

std::atomic<bool> is_reading_input = false;

void read_recording(std::string_view bytes) {
    constexpr const char* events[] = {"", "", "offcpu", "wall"};
    const ReadOptions options{
        .event = events[bytes.size() % 4],
        .script = bytes.size() / 4 % 2 == 0 ? std::nullopt : std::optional{ScriptStyle{}}};
    const auto total_of = [&](Input& input) { return read_perf_data(input, options).tracks[0].total(); };
    Input file{memory_file(bytes), "input"};
    const uint64_t whole = total_of(file);
    // The file layout would go through a temporary file, and then the same way.
    if (bytes[8] == 16 && test::read_in_pieces(bytes, 37, "input", total_of) != whole) {
        std::abort();
    }
}

void look_up_all(const SymbolTable& table) {
    for (const Symbol& symbol : table.symbols()) {
        table.find(symbol.start);
        native_name(symbol.name);
    }
}

void read_side_file(std::string_view bytes) {
    if (const std::optional<ElfFile> elf = ElfFile::open(memory_file(bytes))) {
        elf->build_id();
        elf->debug_link();
        look_up_all(elf->symbols(nullptr));
        SavedNames::decode(*elf, "input");
        return;
    }
    look_up_all(parse_kallsyms(std::string{bytes}));
    const SymbolTable map = parse_jit_map(std::string{bytes});
    for (const Symbol& symbol : map.symbols()) {
        if (map.find(symbol.start) != &symbol || map.find(symbol.end - 1) != &symbol) {
            std::abort();
        }
    }
    SavedNames::decode(bytes, "input");
}

}  // namespace

/// A recording names files and processes. None of this machine's is opened for it.
extern "C" int open(const char* path, int flags, ...) {  // NOLINT(cert-dcl50-cpp)
    if (is_reading_input) {
        errno = ENOENT;
        return -1;
    }
    return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, 0600));
}

/// Takes a perf.data, or any file that one leads to: ELF, saved names, a JIT's map or kallsyms.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string_view bytes{reinterpret_cast<const char*>(data), size};
    is_reading_input = true;
    try {
        looks_like_perf_data(bytes) ? read_recording(bytes) : read_side_file(bytes);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a good answer
    }
    is_reading_input = false;
    return 0;
}
