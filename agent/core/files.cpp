#include "agent/core/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "jit/file_privacy.h"

namespace perf_java::agent {
namespace {

/// For the present `errno`.
Failure write_failure(const std::string& path) {
    const int error = errno;
    const char* fix = "Name a folder that the JVM can write, with the option dir=/FOLDER.";
    if (error == ENOSPC || error == EDQUOT) {
        fix = "Free some space there, or name another folder with the option dir=/FOLDER.";
    } else if (error == EPERM || error == EISDIR) {
        fix = "Remove what is there. It may belong to another user.";
    }
    return {AgentStatus::cannot_write, "The JVM cannot write " + path + ": " + std::strerror(error), fix};
}

mode_t mode_in_place_of(const std::string& path) {
    struct stat old{};
    // glibc has had a function of this name only since 2.33.
    const bool exists = syscall(SYS_newfstatat, AT_FDCWD, path.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0;
    return exists && was_opened_to_all(old, geteuid()) ? 0644 : 0600;
}

}  // namespace

NewFile::NewFile(std::string path)
    : path_{std::move(path)},
      draft_path_{path_ + ".tmp" + std::to_string(now().count())},
      file_{open(draft_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)} {
    if (!file_) {
        failure_ = write_failure(path_);
        draft_path_.clear();
    } else {
        // Whatever the JVM's umask is. A file system without modes is no reason to fail.
        fchmod(file_.get(), mode_in_place_of(path_));
    }
}

NewFile::~NewFile() {
    if (!draft_path_.empty()) {
        unlink(draft_path_.c_str());
    }
}

void NewFile::append(std::string_view bytes) {
    if (!failure_ && !write_whole(file_.get(), bytes)) {
        failure_ = write_failure(path_);
    }
}

Outcome NewFile::publish() {
    if (!failure_ && std::rename(draft_path_.c_str(), path_.c_str()) != 0) {
        failure_ = write_failure(path_);
    }
    if (!failure_) {
        draft_path_.clear();
    }
    return failure_;
}

std::string map_path_in(const std::string& folder) {
    return folder + "/perf-" + std::to_string(getpid()) + ".map";
}

Outcome write_map_file(const std::string& folder, std::string_view text) {
    NewFile file{map_path_in(folder)};
    file.append(text);
    return file.publish();
}

}  // namespace perf_java::agent
