#include "attach/map/jcmd_map.h"

#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <utility>

#include "attach/load/attach.h"
#include "attach/load/attach_socket.h"
#include "attach/load/leftovers.h"
#include "attach/load/tmp_folder.h"
#include "attach/map/publish_map.h"
#include "jit/code_timeline.h"
#include "jit/stub_name.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java {
namespace {

/// "com.ex.F" as "Lcom/ex/F;". A hidden class, "F$$Lambda/0x12", has a dot there in its signature.
std::string class_descriptor(std::string_view name) {
    std::string descriptor = "L";
    for (const char c : name) {
        descriptor += c == '.' ? '/' : c == '/' ? '.' : c;
    }
    return descriptor + ';';
}

std::string type_descriptor(std::string_view type) {
    constexpr std::array<std::pair<std::string_view, char>, 9> primitives{{{"boolean", 'Z'},
                                                                           {"byte", 'B'},
                                                                           {"char", 'C'},
                                                                           {"short", 'S'},
                                                                           {"int", 'I'},
                                                                           {"long", 'J'},
                                                                           {"float", 'F'},
                                                                           {"double", 'D'},
                                                                           {"void", 'V'}}};
    std::string descriptor;
    for (; type.ends_with("[]"); type.remove_suffix(2)) {
        descriptor += '[';
    }
    const auto* primitive = std::ranges::find(primitives, type, &std::pair<std::string_view, char>::first);
    return descriptor +
           (primitive == primitives.end() ? class_descriptor(type) : std::string{primitive->second});
}

std::optional<Code> parse_jcmd_line(std::string_view line) {
    const auto take_number = [&line] {
        const std::string_view word = line.substr(0, line.find(' '));
        line.remove_prefix(std::min(word.size() + 1, line.size()));
        return word.starts_with("0x") ? parse_integer<uint64_t>(word.substr(2), 16) : std::nullopt;
    };
    const std::optional<uint64_t> start = take_number();
    const std::optional<uint64_t> size = take_number();
    if (!start || !size || *size > UINT32_MAX || *start + *size < *start || line.empty()) {
        return std::nullopt;
    }
    Code code{*start, static_cast<uint32_t>(*size)};
    if (std::optional<Method> method = parse_external_name(line)) {
        code.methods.push_back(std::make_shared<const Method>(std::move(*method)));
    } else {
        code.stub_name = common_stub_name(line);
    }
    return code;
}

/// The JVM opens its file by name, follows links, and would wait on a FIFO. So it gets an empty file of its
/// own, and what had that name steps aside until this object ends.
class JcmdFile {
public:
    JcmdFile(const TmpFolder& tmp, std::string name) : tmp_{tmp}, name_{std::move(name)} {
        if (tmp.status_of(name_) && !tmp.rename(name_, aside_)) {
            throw tmp.write_failure(name_);
        }
    }
    JcmdFile(const JcmdFile&) = delete;
    JcmdFile& operator=(const JcmdFile&) = delete;
    ~JcmdFile() {
        if (!tmp_.rename(aside_, name_)) {
            tmp_.remove(name_);
        }
    }

private:
    const TmpFolder& tmp_;
    std::string name_;
    std::string aside_ = scratch_name(".old");
};

}  // namespace

/// A stub, such as "StubRoutines (1)", has no dot before its bracket.
std::optional<Method> parse_external_name(std::string_view name) {
    const size_t space = name.find(' ');
    const size_t bracket = name.rfind('(');
    const size_t dot = name.rfind('.', bracket);
    if (!name.ends_with(')') || bracket == std::string_view::npos || dot == std::string_view::npos ||
        dot < space) {
        return std::nullopt;
    }
    std::string signature = "(";
    for (const std::string_view parameter : split(name.substr(bracket + 1), ",)")) {
        signature += type_descriptor(trim(parameter));
    }
    return Method{clean_name(class_descriptor(name.substr(space + 1, dot - space - 1))),
                  clean_name(name.substr(dot + 1, bracket - dot - 1)),
                  clean_name(signature + ")" + type_descriptor(name.substr(0, space)))};
}

std::string convert_jcmd_map(std::string_view jcmd_map, const MapOptions& options) {
    CodeTimeline timeline;
    for (const std::string_view line : split(jcmd_map.substr(0, jcmd_map.rfind('\n') + 1), "\n")) {
        if (std::optional<Code> code = parse_jcmd_line(line)) {
            timeline.load({}, std::move(*code));
        }
    }
    MapOptions possible = options;
    possible.source_position = false;
    return timeline.map_text(possible);
}

std::string map_from_jcmd(const Jvm& jvm, const MapOptions& options, const Deadline& deadline) {
    constexpr size_t largest_map = 256 << 20;
    if (jvm.version != 0 && jvm.version < 16) {
        throw Error{fmt::format("JVM {} is JDK {}, which has no Compiler.perfmap", jvm.pid, jvm.version),
                    "That takes JDK 17 or later."};
    }
    const TmpFolder tmp{jvm};
    const Fd turn{open(proc_path(jvm.pid, "").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    // The old map steps aside only for a JVM that answers.
    run_jcmd(jvm, "VM.version", deadline);
    while (flock(turn.get(), LOCK_EX | LOCK_NB) != 0) {
        if (!deadline.pause()) {
            throw no_answer(jvm, deadline);
        }
    }
    remove_leftovers(jvm, tmp);
    // From JDK 23 on the command takes a file name, so readers of the map never see it being written.
    const bool takes_a_name = jvm.version >= 23;
    const std::string name = takes_a_name ? scratch_name(".part") : map_name(jvm.nspid);
    const JcmdFile file{tmp, name};
    tmp.write(name, "", {.is_for_jvm_user = true, .readers = std::set{geteuid()}});
    const std::string said =
        run_jcmd(jvm, takes_a_name ? "Compiler.perfmap /tmp/" + name : "Compiler.perfmap", deadline);

    const std::optional<Fd> written = tmp.open_regular(name, jvm.uid);
    const std::string text = written ? read_at_most(*written, largest_map) : "";
    // The command reports success even when it could not write.
    if (!text.ends_with('\n') || text.size() == largest_map || tmp.is_full()) {
        throw Error{
            fmt::format("JVM {} did not write its whole map{}", jvm.pid, said.empty() ? "" : ": " + said),
            fmt::format("Check that {} has room.", tmp.path_of(""))};
    }
    return convert_jcmd_map(text, options);
}

}  // namespace perf_java
