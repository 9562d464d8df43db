#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace perf_java {

/// A JVM's command line, taken apart as the `java` launcher and HotSpot do.
struct JavaCommand {
    /// What the JVM got, from all sources, in rising precedence. The program's arguments are not here.
    std::vector<std::string> options;
    /// The class, module or jar. Empty if the launcher is not `java`, or an `@FILE` before it gave no words.
    std::string main_class;
    /// Whether `main_class` depends on an `@FILE`, which may have changed since the JVM read it.
    bool has_argument_file = false;
};

/// Gives the text of a file that `@FILE`, -XX:VMOptionsFile or -XX:Flags names.
using OptionsFileReader = std::function<std::string(const std::string& path)>;

JavaCommand parse_java_command(const std::vector<std::string>& arguments,
                               const std::vector<std::string>& environment,
                               const OptionsFileReader& read_options_file);

/// What a profile may say of a command: its main class or jar, or else its program's name. The other words
/// may hold secrets.
std::string name_of_command(const std::vector<std::string>& arguments,
                            const OptionsFileReader& read_options_file);

/// Whether a user who types `name` means `main_class`: the whole of it, a class without its package or
/// module, or a jar without its folder and perhaps its ending.
bool names_main_class(std::string_view name, std::string_view main_class);

}  // namespace perf_java
