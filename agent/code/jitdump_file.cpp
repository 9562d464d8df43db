#include "agent/code/jitdump_file.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/code/code_events.h"
#include "agent/core/files.h"
#include "jit/map_lines.h"

namespace perf_java::agent {
namespace {

constexpr uint64_t largest_jitdump = uint64_t{1} << 30;
constexpr size_t marker_size = 4096;
#ifdef __aarch64__
constexpr uint32_t jitdump_machine = EM_AARCH64;
#else
constexpr uint32_t jitdump_machine = EM_X86_64;
#endif

enum class JitdumpRecord : uint32_t { code_load = 0, debug_info = 2, close = 3 };

template <typename... Numbers>
std::string packed(Numbers... numbers) {
    std::string bytes;
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
    return bytes;
}

std::string jitdump_record(JitdumpRecord type, Time time, const std::string& body) {
    return packed(type, static_cast<uint32_t>(16 + body.size()), time.count()) + body;
}

/// "com/ex/F.java", which `perf annotate` finds under a source folder.
std::string source_path_of(const Method& method) {
    const std::string_view holder = std::string_view{method.class_signature}.substr(1);
    return std::string{holder.substr(0, holder.rfind('/') + 1)} + method.source_file;
}

/// The line of the innermost method, wherever it changes.
std::string debug_info_record(const CodeEvent& event) {
    const Code& code = event.code;
    std::string entries;
    std::string last_line;
    uint64_t count = 0;
    uint32_t begin = 0;
    for (const InlineRange& range : code.ranges) {
        const CodePosition& position = code.frames[range.frame].position;
        const Method& method = *code.methods[position.method];
        const uint32_t line = position.line != 0 ? position.line : method.first_line;
        if (line != 0 && !method.source_file.empty()) {
            last_line = packed(line, uint32_t{0}) + source_path_of(method) + '\0';
            entries += packed(code.start + begin) + last_line;
            ++count;
        }
        // A range also holds the first byte of the next instruction, for the sake of return addresses.
        begin = range.end - 1;
    }
    if (count == 0) {
        return {};
    }
    // perf ends the line table at the last entry.
    entries += packed(code.end()) + last_line;
    return jitdump_record(JitdumpRecord::debug_info, event.time, packed(code.start, count + 1) + entries);
}

}  // namespace

std::string JitdumpFile::records_of(const CodeEvent& event) {
    const Code& code = event.code;
    const auto pid = static_cast<uint32_t>(getpid());
    return debug_info_record(event) +
           jitdump_record(JitdumpRecord::code_load, event.time,
                          packed(pid, pid, code.start, code.start, uint64_t{code.size}, code_index_++) +
                              map_name_at(code, code.start, options_) + '\0' + event.bytes);
}

Outcome JitdumpFile::begin(const std::string& folder, const MapOptions& options) {
    end();
    path_ = folder + "/jit-" + std::to_string(getpid()) + ".dump";
    options_ = options;
    options_.unfold = Unfold::none;
    // It holds the JVM's instructions and the addresses in them, so it is for the JVM's user and root.
    NewFile file{path_};
    constexpr uint32_t magic = 0x4A695444;
    constexpr uint32_t version = 1;
    constexpr uint32_t header_size = 40;
    file.append(packed(magic, version, header_size, jitdump_machine, uint32_t{0},
                       static_cast<uint32_t>(getpid()), now().count(), uint64_t{0}));
    size_ = header_size;
    copy_code_bytes(true);
    Outcome failure = replay_code({.bytes = true}, [&](const CodeEvent& event) {
        const std::string records = records_of(event);
        file.append(records);
        size_ += records.size();
    });
    failure = failure ? failure : file.publish();
    if (failure) {
        copy_code_bytes(false);
        return failure;
    }
    file_ = file.take_descriptor();
    void* marker = mmap(nullptr, marker_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file_.get(), 0);
    if (marker == MAP_FAILED) {
        end();
        unlink(path_.c_str());
        return Failure{AgentStatus::cannot_write,
                       "The JVM cannot map " + path_ + " as code, which perf needs",
                       "Name a folder that is not mounted noexec, with the option dir=/FOLDER."};
    }
    marker_ = marker;
    return std::nullopt;
}

void JitdumpFile::add(const CodeEvent& event) {
    if (!is_open() || event.bytes.empty()) {
        return;
    }
    const std::string records = records_of(event);
    if (size_ + records.size() <= largest_jitdump && write_whole(file_.get(), records)) {
        size_ += records.size();
    } else {
        end();
    }
}

void JitdumpFile::end() {
    if (!is_open()) {
        return;
    }
    copy_code_bytes(false);
    if (marker_ != nullptr) {
        munmap(std::exchange(marker_, nullptr), marker_size);
    }
    const auto size = static_cast<off_t>(size_);
    if (ftruncate(file_.get(), size) == 0 && lseek(file_.get(), size, SEEK_SET) == size) {
        write_whole(file_.get(), jitdump_record(JitdumpRecord::close, now(), {}));
    }
    file_ = {};
}

}  // namespace perf_java::agent
