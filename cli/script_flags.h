#pragma once

#include <algorithm>
#include <utility>

#include "cli/command.h"
#include "formats/read_profiles.h"
#include "os/status.h"
#include "profile/spelling.h"

/// What the drop-ins for the Perl scripts share.
namespace perf_java {

/// `parse_flags`, which also takes a long flag with one dash, as Perl does.
inline std::vector<std::string> parse_script_flags(Flags& flags, Arguments arguments) {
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
    return parse_flags(flags, words);
}

inline Profile read_and_warn(const std::vector<std::string>& paths, const ReadOptions& options) {
    Profile profile = read_profiles(paths, options);
    std::ranges::for_each(profile.info.warnings, print_warning);
    // The scripts keep each name as it is, but JFR gives classes and methods, and no names.
    for (FrameId id = 0; id < profile.frames().size(); ++id) {
        if (const Frame& frame = profile.frames()[id]; frame.name == empty_text) {
            profile.rename(id, spelled_name(profile, frame, {}));
        }
    }
    return profile;
}

}  // namespace perf_java
