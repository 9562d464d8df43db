#include "attach/find/jvm_release.h"

#include <algorithm>

#include "attach/load/tmp_folder.h"
#include "os/text.h"

namespace perf_java {
namespace {

std::string release_after(const std::optional<Fd>& file, size_t limit, std::string_view key) {
    const std::string text = file ? read_at_most(*file, limit) : "";
    for (size_t at = text.find(key); at != std::string::npos; at = text.find(key, at + 1)) {
        const std::string rest = text.substr(at + key.size(), 32);
        if (std::string release = rest.substr(0, rest.find_first_not_of("0123456789._")); !release.empty()) {
            return release;
        }
    }
    return {};
}

}  // namespace

JvmRelease parse_jvm_release(std::string_view release) {
    std::vector<std::string_view> parts = split(release.substr(0, release.find_first_of("-+")), "._");
    parts.resize(std::max<size_t>(parts.size(), 4));
    const size_t first = parts[0] == "1" ? 1 : 0;
    return {parse_integer<int>(parts[first]).value_or(0), parse_integer<int>(parts[first + 2]).value_or(0)};
}

std::string read_installed_release(const Jvm& jvm) {
    const std::string libjvm = path_in_jvm_root(jvm, jvm.libjvm);
    const std::string folder = libjvm.substr(0, libjvm.rfind('/') + 1);
    // lib/server, and JDK 8's lib/amd64/server and jre/lib/amd64/server.
    for (const char* up : {"../../release", "../../../release", "../../../../release"}) {
        std::string release = release_after(open_in_jvm_root(jvm, folder + up), 1 << 16, "JAVA_VERSION=\"");
        if (!release.empty()) {
            return release;
        }
    }
    // The text of Abstract_VM_Version::internal_vm_info_string has the release after these words.
    return release_after(open_in_jvm_root(jvm, libjvm), 32 << 20, " JRE (");
}

}  // namespace perf_java
