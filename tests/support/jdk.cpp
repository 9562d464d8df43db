#include "tests/support/jdk.h"

#include <cstdlib>
#include <filesystem>
#include <map>

#include "os/error.h"
#include "os/fd.h"
#include "os/text.h"

namespace perf_java::test {
namespace {

namespace fs = std::filesystem;

std::optional<int> version_of(const fs::path& home) {
    const std::string release = try_read_file(home / "release").value_or("");
    constexpr std::string_view key = "JAVA_VERSION=\"";
    const size_t start = release.find(key);
    if (start == std::string::npos || !fs::exists(home / "bin/javac")) {
        return std::nullopt;
    }
    const auto numbers = split(std::string_view{release}.substr(start + key.size()), ".\"-");
    return parse_integer<int>(numbers.at(numbers.at(0) == "1" ? 1 : 0));
}

std::map<int, Jdk> installed_jdks() {
    std::vector<fs::path> homes;
    if (const char* java_home = std::getenv("JAVA_HOME")) {
        homes.emplace_back(java_home);
    }
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator{"/usr/lib/jvm", absent}) {
        homes.push_back(entry.path());
    }
    std::map<int, Jdk> jdks;
    for (const fs::path& home : homes) {
        if (const std::optional<int> version = version_of(home)) {
            jdks.try_emplace(*version, Jdk{*version, fs::canonical(home)});
        }
    }
    // ./dev names these after their versions. Some of conda-forge's JDKs have no release file.
    for (const fs::directory_entry& entry : fs::directory_iterator{fetched(""), absent}) {
        const std::optional<int> version = parse_integer<int>(entry.path().filename().string());
        for (const fs::path& home : {entry.path() / "lib/jvm", entry.path()}) {
            if (version && fs::exists(home / "bin/javac")) {
                jdks.try_emplace(*version, Jdk{*version, home});
            }
        }
    }
    return jdks;
}

const std::map<int, Jdk>& known_jdks() {
    static const std::map<int, Jdk> jdks = installed_jdks();
    return jdks;
}

}  // namespace

std::string fetched(const std::string& name) {
    return "/var/tmp/perf-java-jdks/" + name;
}

std::optional<Jdk> find_jdk(int version) {
    const auto found = known_jdks().find(version);
    return found == known_jdks().end() ? std::nullopt : std::optional{found->second};
}

Jdk default_jdk() {
    if (known_jdks().empty()) {
        throw Error{"No JDK is installed", "Run ./dev test, which installs one."};
    }
    return find_jdk(17).value_or(known_jdks().rbegin()->second);
}

}  // namespace perf_java::test
