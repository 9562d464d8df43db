#include "cli/script_flags.h"

#include <utility>

#include "os/status.h"

namespace perf_java {

std::optional<std::vector<std::string>> parse_script_flags(Flags& flags, Arguments arguments) {
    std::vector<std::string> words{arguments.begin(), arguments.end()};
    bool is_free_text = false;
    for (std::string& word : words) {
        if (std::exchange(is_free_text, false)) {
            continue;
        }
        if (word == "--") {
            break;
        }
        const std::string name = word.substr(0, word.find('='));
        if (name.size() > 2 && name[0] == '-' && name[1] != '-' &&
            name.find_first_not_of("-abcdefghijklmnopqrstuvwxyz") == std::string::npos) {
            word.insert(0, 1, '-');
        }
        is_free_text = word == "--title" || word == "--subtitle" || word == "--notes";
    }
    return flags.parse(words);
}

Profile read_and_warn(const std::vector<std::string>& paths, const ReadOptions& options) {
    Profile profile = read_profiles(paths, options);
    for (const std::string& warning : profile.info.warnings) {
        print_warning(warning);
    }
    return profile;
}

}  // namespace perf_java
