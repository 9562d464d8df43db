#include "os/output_file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "os/error.h"
#include "os/regular_file.h"

namespace perf_java {

OutputFile::OutputFile(std::string path, mode_t mode) : path_{std::move(path)} {
    if (path_ == "-") {
        fd_ = Fd{fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)};
        return;
    }
    if (is_stream_path(path_)) {
        fd_ = open_file(path_, O_WRONLY | O_APPEND);
        return;
    }
    struct stat existing{};
    const bool exists = lstat(path_.c_str(), &existing) == 0;
    if (exists && S_ISDIR(existing.st_mode)) {
        errno = EISDIR;
        throw errno_error(fmt::format("Cannot write {}", path_));
    }
    if (path_.empty() || (exists && S_ISREG(existing.st_mode) && access(path_.c_str(), W_OK) != 0)) {
        throw errno_error(fmt::format("Cannot write {}", path_));
    }
    const std::string folder = path_.substr(0, path_.rfind('/') + 1);
    temporary_path_ = fmt::format("{}.perf-java-{}-{:08x}", folder, getpid(), std::random_device{}());
    // An unnamed file leaves nothing behind after kill -9, but not every file system has them.
    fd_ = Fd{open((folder + ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)};
    is_unnamed_ = static_cast<bool>(fd_);
    if (!is_unnamed_) {
        fd_ = Fd{open(temporary_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode)};
    }
    if (!fd_) {
        throw errno_error(fmt::format("Cannot write {}", path_));
    }
}

OutputFile::~OutputFile() {
    if (!temporary_path_.empty()) {
        unlink(temporary_path_.c_str());
    }
}

void OutputFile::write_now(std::string_view bytes) {
    write_all(fd_.get(), bytes, path_ == "-" ? "the standard output" : path_);
}

void OutputFile::flush() {
    write_now(buffer_);
    buffer_.clear();
}

void OutputFile::write_past_buffer(std::string_view bytes) {
    const bool is_worth_a_call = bytes.size() >= buffer_size / 2;
    buffer_ += is_worth_a_call ? "" : bytes;
    flush();
    write_now(is_worth_a_call ? bytes : "");
}

void OutputFile::overwrite_start(std::string_view bytes) {
    flush();
    if (lseek(fd_.get(), 0, SEEK_SET) != 0) {
        throw errno_error(fmt::format("Cannot write {}", path_));
    }
    write(bytes);
}

void OutputFile::commit() {
    flush();
    if (temporary_path_.empty()) {
        return;
    }
    const std::string self = path_of_fd(fd_.get());
    if ((is_unnamed_ &&
         linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_path_.c_str(), AT_SYMLINK_FOLLOW) != 0) ||
        rename(temporary_path_.c_str(), path_.c_str()) != 0) {
        throw errno_error(fmt::format("Cannot write {}", path_));
    }
    temporary_path_.clear();
}

bool is_stream_path(const std::string& path) {
    return path == "-" || (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"));
}

void check_writable(const std::string& path) {
    // Never committed, so it leaves nothing. A pipe under /dev must not be opened twice.
    if (!is_stream_path(path)) {
        const OutputFile trial{path};
    }
}

void write_file(const std::string& path, std::string_view bytes) {
    OutputFile file{path};
    file.write(bytes);
    file.commit();
}

}  // namespace perf_java
