#include "agent/hprof/server_start.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

USE_OLDEST_GLIBC(dladdr);

namespace perf_java::agent {
namespace {

Failure start_failure(const std::string& what, int error) {
    return {AgentStatus::refused, what + ": " + std::strerror(error), {}};
}

/// glibc has a function of this name only from 2.33 on.
std::optional<uid_t> owner_of_regular_file(const std::string& path) {
    struct stat status{};
    return syscall(SYS_newfstatat, AT_FDCWD, path.c_str(), &status, 0) == 0 && S_ISREG(status.st_mode)
               ? std::optional{status.st_uid}
               : std::nullopt;
}

Outcome find_server_program(std::string& program) {
    Dl_info loaded{};
    char library[PATH_MAX];
    if (dladdr(reinterpret_cast<void*>(&start_server), &loaded) == 0 ||
        realpath(loaded.dli_fname, library) == nullptr) {
        return start_failure("Cannot find the path of libhprof.so", errno);
    }
    const std::string folder{library, std::strrchr(library, '/')};
    const std::string bin = folder.substr(0, folder.rfind('/')) + "/bin";
    for (const std::string& place : {folder, bin}) {
        program = place + "/perf-java";
        if (const std::optional<uid_t> owner = owner_of_regular_file(program)) {
            // The library may have been copied to a folder where anyone can write, such as /tmp.
            if (owner != 0 && owner != geteuid() && owner != owner_of_regular_file(library)) {
                return Failure{AgentStatus::refused, program + " belongs to another user than " + library,
                               "Put the two in a folder that other users cannot write."};
            }
            return std::nullopt;
        }
    }
    return Failure{AgentStatus::refused, "There is no perf-java in " + folder + " or " + bin,
                   "Link to libhprof.so where it is installed, and do not copy it."};
}

/// Above the server's channels, so that moving one into its place overwrites no other. That also keeps it off
/// the standard streams of a JVM that was started without them.
Descriptor above_channels(const Descriptor& descriptor) {
    return Descriptor{fcntl(descriptor.get(), F_DUPFD_CLOEXEC, hprof::first_channel + hprof::channel_count)};
}

bool make_channels(Channels& own, Channels& servers) {
    constexpr auto memory = static_cast<size_t>(hprof::Channel::memory);
    for (size_t channel = 0; channel < memory; ++channel) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
            return false;
        }
        own.ends[channel] = above_channels(Descriptor{ends[0]});
        servers.ends[channel] = above_channels(Descriptor{ends[1]});
        if (!own.ends[channel] || !servers.ends[channel]) {
            return false;
        }
    }
    servers.ends[memory] = above_channels(open_own_memory());
    return true;
}

/// The loader's variables are meant for the JVM, and may name libraries that do not fit perf-java.
std::vector<char*> server_environment() {
    std::vector<char*> variables;
    for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
        if (!std::string_view{*variable}.starts_with("LD_")) {
            variables.push_back(*variable);
        }
    }
    variables.push_back(nullptr);
    return variables;
}

/// Gives an errno. The program closes what else it has inherited.
int spawn_server(pid_t& child, std::string program, std::string options, const Channels& channels) {
    std::string command = hprof::server_command;
    std::string jvm = std::to_string(getpid());
    char* const arguments[] = {program.data(), command.data(), jvm.data(), options.data(), nullptr};
    const std::vector<char*> environment = server_environment();

    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    for (int fd = 0; error == 0 && fd < hprof::first_channel + hprof::channel_count; ++fd) {
        const int source = fd < hprof::first_channel ? -1 : channels.ends[fd - hprof::first_channel].get();
        error = source >= 0 ? posix_spawn_file_actions_adddup2(&actions, source, fd)
                            : posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    }
    if (error == 0) {
        error = posix_spawn(&child, program.c_str(), &actions, nullptr, arguments, environment.data());
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

}  // namespace

Outcome start_server(std::string_view options, Channels& channels) {
    std::string program;
    if (Outcome failure = find_server_program(program)) {
        return failure;
    }
    Channels servers;
    if (!make_channels(channels, servers)) {
        return start_failure("Cannot make a socket", errno);
    }
    pid_t child = 0;
    if (const int error = spawn_server(child, program, std::string{options}, servers); error != 0) {
        return start_failure("Cannot run " + program, error);
    }
    // It forks and exits at once. Where SIGCHLD is ignored, there is no status.
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status != 0) {
        return Failure{AgentStatus::refused, program + " does not start",
                       "See whether its --version works, and whether the user may have another process."};
    }
    return std::nullopt;
}

}  // namespace perf_java::agent
