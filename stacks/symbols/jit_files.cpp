#include "stacks/symbols/jit_files.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/parallel.h"
#include "os/regular_file.h"
#include "os/text.h"

namespace perf_java {
namespace {

/// The process's owner decides their size. A million methods with `unfoldall` take less.
constexpr off_t largest_jit_file = off_t{2} << 30;

std::string jit_map_name(pid_t pid) {
    return fmt::format("perf-{}.map", pid);
}

}  // namespace

JitFiles::JitFiles(pid_t pid, std::chrono::nanoseconds start)
    : pid_{pid}, start_{start}, map_path_{"/tmp/" + jit_map_name(pid)} {}

std::vector<JitFiles::TmpOfProcess> JitFiles::tmp_folders() const {
    std::vector<TmpOfProcess> folders;
    if (const std::optional<pid_t> inner = innermost_id(pid_, pid_)) {
        folders.push_back({proc_path(pid_, "root"), *inner});
    }
    folders.push_back({"", pid_});
    return folders;
}

/// Nothing if the process has gone, even if its id is in use again.
std::optional<ProcessStatus> JitFiles::sampled_process() const {
    const std::optional<ProcessStatus> live = read_process_status(pid_);
    const bool was_there = live && live->pid == pid_ &&
                           live->start_ticks / sysconf(_SC_CLK_TCK) <=
                               static_cast<uint64_t>(sample_time_.count()) / 1'000'000'000;
    return was_there ? live : std::nullopt;
}

/// Anyone may write in /tmp. While the process lives, we know whose files to believe.
std::optional<std::string> JitFiles::read_in_tmp(const std::string& root, const std::string& name) {
    const Fd file = open_regular_file(root, "/tmp/" + name, O_NOFOLLOW);
    if (!file) {
        return std::nullopt;
    }
    const struct stat status = status_of_fd(file);
    const std::optional<ProcessStatus> process = sampled_process();
    if (process && status.st_uid != process->uid && status.st_uid != 0 && status.st_uid != geteuid()) {
        refused_file_ =
            fmt::format("/tmp/{} is not used, since it belongs to user {} and process {} does not", name,
                        status.st_uid, pid_);
        return std::nullopt;
    }
    // A hole costs its maker nothing, and no map or journal has one.
    const off_t hole = lseek(file.get(), 0, SEEK_HOLE);
    const off_t size = hole < 0 ? status.st_size : hole;
    if (size > largest_jit_file) {
        refused_file_ = fmt::format("/tmp/{} is not used, since it is larger than 2 GiB", name);
        return std::nullopt;
    }
    return read_at_most(file, size);
}

std::string JitFiles::state_of_files() const {
    std::string state;
    for (const TmpOfProcess& tmp : tmp_folders()) {
        for (const std::string& name : {jit_map_name(tmp.pid), journal_name(tmp.pid)}) {
            struct stat status{};
            if (fstat(open_regular_file(tmp.root, "/tmp/" + name, O_NOFOLLOW).get(), &status) == 0) {
                state +=
                    fmt::format("{} {} {};", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
            }
        }
    }
    return state;
}

bool JitFiles::forget_if_changed() {
    // What was read from a container that has gone is better than nothing.
    if ((!journal_ && !map_) || state_of_files() == state_when_read_ || !innermost_id(pid_, pid_)) {
        return false;
    }
    *this = JitFiles{pid_, start_};
    return true;
}

void JitFiles::prepare_map(std::chrono::nanoseconds time) {
    if (map_ || prepared_.valid() || (journal_ && !journal_->files.empty())) {
        return;
    }
    prepared_ =
        std::async(launch_beside(), [twin = std::make_unique<JitFiles>(pid_, start_), time]() mutable {
            twin->sample_time_ = time;
            twin->map();
            return std::move(twin);
        });
}

const SymbolTable& JitFiles::map() {
    if (prepared_.valid()) {
        const std::unique_ptr<JitFiles> twin = prepared_.get();
        map_ = std::move(twin->map_);
        state_when_read_ = state_when_read_.empty() ? twin->state_when_read_ : state_when_read_;
        refused_file_ = twin->refused_file_.empty() ? refused_file_ : twin->refused_file_;
    }
    if (!map_) {
        state_when_read_ = state_when_read_.empty() ? state_of_files() : state_when_read_;
        map_.emplace();
        for (const TmpOfProcess& tmp : tmp_folders()) {
            if (std::optional<std::string> text = read_in_tmp(tmp.root, jit_map_name(tmp.pid))) {
                map_ = parse_jit_map(std::move(*text));
                break;
            }
        }
    }
    return *map_;
}

void JitFiles::read_journal() {
    state_when_read_ = state_of_files();
    journal_.emplace();
    for (const TmpOfProcess& tmp : tmp_folders()) {
        for (const std::string& name : {older_journal_name(tmp.pid), journal_name(tmp.pid)}) {
            if (const std::optional<std::string> bytes = read_in_tmp(tmp.root, name)) {
                const JournalStatus status = journal_->read(*bytes);
                is_journal_damaged_ |= status == JournalStatus::damaged;
                if (status == JournalStatus::newer_version) {
                    journal_problem_ = "a later release of perf-java wrote its journal";
                }
            }
        }
        if (!journal_->files.empty()) {
            return;
        }
    }
}

/// A JVM that was killed leaves a journal without an end, which must not name the next owner of its pid.
bool JitFiles::is_of_this_process(const JournalHeader& file) const {
    const std::optional<ProcessStatus> live = sampled_process();
    const std::string boot = try_read_file("/proc/sys/kernel/random/boot_id").value_or("");
    return file.begin >= start_ &&
           (!live || (live->start_ticks == file.start_ticks && trim(boot) == trim(file.boot_id)));
}

const CodeTimeline* JitFiles::timeline_at(std::chrono::nanoseconds time, bool is_monotonic_clock) {
    sample_time_ = time;
    if (!journal_) {
        read_journal();
    }
    if (is_monotonic_clock && !journal_->files.empty() && !std::exchange(has_checked_owner_, true) &&
        !is_of_this_process(journal_->files.back())) {
        journal_.emplace();
    }
    if (journal_->files.empty()) {
        return nullptr;
    }
    if (is_monotonic_clock && journal_->covers(time)) {
        return &journal_->timeline;
    }
    if (journal_problem_.empty()) {
        journal_problem_ = is_monotonic_clock
                               ? "its journal does not cover the whole recording"
                               : "the recording is on another clock than its journal. Record with "
                                 "-k CLOCK_MONOTONIC";
    }
    return nullptr;
}

std::vector<std::string> JitFiles::warnings() const {
    std::vector<std::string> lines;
    if (!refused_file_.empty()) {
        lines.push_back(refused_file_);
    }
    if (is_journal_damaged_) {
        lines.push_back(
            fmt::format("The journal of process {} is damaged, so later names are missing or stale", pid_));
    }
    if (map_ && map_->symbols().empty()) {
        lines.push_back(
            fmt::format("Process {0} ran generated code that has no names, since there is no {1}. For a JVM, "
                        "run: perf-java map {0}",
                        pid_, map_path_));
    } else if (map_ && !journal_problem_.empty()) {
        lines.push_back(fmt::format("Names in process {} come from its map and may be stale, since {}", pid_,
                                    journal_problem_));
    }
    return lines;
}

}  // namespace perf_java
