#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "profile/frame.h"
#include "profile/profile_info.h"
#include "stacks/symbols/elf_file.h"

namespace perf_java {

/// A frame that has no lasting address: a Java method, a stub or a label.
struct CodeName {
    /// `com.shop.Cart.total`, or with `is_from_map` a map's name, which may be a whole inline chain.
    std::string name;
    FrameKind kind = FrameKind::label;
    bool is_from_map = false;
    /// It stands for code whose name is not known.
    bool is_unnamed = false;
    std::string file;
    uint32_t line = 0;
    std::string descriptor;

    bool operator==(const CodeName&) const = default;
};

/// The names that belong to one recording, which the file `NAME.data.symbols` keeps.
///
/// Each CodeName gets an address of its own, far above any real one. To perf the file is a library that holds
/// only symbols, one for each name. A section of ours has the rest. docs/perf-data.md has the format.
class SavedNames {
public:
    static constexpr uint64_t first_address = uint64_t{1} << 56;
    static constexpr uint64_t address_count = uint64_t{1} << 40;
    static constexpr std::string_view file_suffix = ".symbols";

    struct NativeSymbol {
        uint64_t end = 0;
        std::string name;

        bool operator==(const NativeSymbol&) const = default;
    };
    /// A path, and the inode or 0.
    using ModuleKey = std::pair<std::string, uint64_t>;

    struct ThreadName {
        uint64_t since = 0;
        std::string name;
        /// Java's id, or -1, if it is a virtual thread. Its id in the recording is made up.
        std::optional<int64_t> virtual_id;

        bool operator==(const ThreadName&) const = default;
    };

    /// Null if the thread has no saved name.
    const ThreadName* thread_at(pid_t tid, uint64_t time) const;

    uint64_t address_of(const CodeName& name);
    const CodeName* find(uint64_t address) const;

    std::string encode(std::string_view build_id) const;
    /// Throws, naming `path`, if a later release wrote the file. Nothing if it is damaged.
    static std::optional<SavedNames> decode(const ElfFile& file, const std::string& path);
    /// The content of our section.
    static std::optional<SavedNames> decode(std::string_view section, const std::string& path);

    /// The symbols that samples touched, by their start.
    std::map<ModuleKey, std::map<uint64_t, NativeSymbol>> modules;
    /// By thread id, and then in the order of time. The first of each holds from the start.
    std::map<pid_t, std::vector<ThreadName>> thread_names;
    /// Without their counts.
    std::vector<RecordedJvm> jvms;

private:
    std::string encode_section() const;

    /// The entries of one symbol have the same name, so that perf adds them up.
    std::vector<std::vector<CodeName>> symbols_;
    std::unordered_map<std::string, size_t> symbol_by_name_;
};

}  // namespace perf_java
