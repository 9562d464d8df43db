#include "agent/code/journal_file.h"

#include <unistd.h>

#include <charconv>
#include <cstdio>

#include "agent/core/files.h"

namespace perf_java::agent {
namespace {

constexpr size_t journal_chunk_bytes = 1 << 16;

/// Field 22 of /proc/self/stat. The second field, the name, may hold spaces.
uint64_t own_start_ticks() {
    const std::string stat = read_small_file("/proc/self/stat");
    size_t space = stat.rfind(')');
    for (int field = 2; field < 22 && space != std::string::npos; ++field) {
        space = stat.find(' ', space + 1);
    }
    uint64_t ticks = 0;
    if (space != std::string::npos) {
        std::from_chars(stat.data() + space + 1, stat.data() + stat.size(), ticks);
    }
    return ticks;
}

JournalHeader own_journal_header(Time begin) {
    const std::string boot_id = read_small_file("/proc/sys/kernel/random/boot_id");
    return {static_cast<uint32_t>(getpid()), own_start_ticks(), boot_id.substr(0, boot_id.find('\n')), begin};
}

}  // namespace

std::string journal_path_in(const std::string& folder) {
    return folder + '/' + journal_name(getpid());
}

Outcome JournalFile::begin(const std::string& folder, const CodeTimeline& timeline, Time time,
                           bool keep_older) {
    JournalFile next;
    next.header_ = own_journal_header(time);
    next.header_.end = time;
    next.flushed_until_ = time;
    NewFile file{journal_path_in(folder)};
    std::string bytes = encode_journal_header(next.header_);
    const auto write_bytes = [&] {
        file.append(bytes);
        next.opening_size_ += bytes.size();
        bytes.clear();
    };
    for (const auto& [start, placed] : timeline.current()) {
        if (file.failure()) {
            break;
        }
        next.encoder_.load(time, placed.code, bytes);
        if (bytes.size() > journal_chunk_bytes) {
            write_bytes();
        }
    }
    write_bytes();
    if (file.failure()) {
        return file.failure();
    }

    const std::string older_path = folder + '/' + older_journal_name(getpid());
    if (keep_older) {
        std::rename(journal_path_in(folder).c_str(), older_path.c_str());
    } else {
        unlink(older_path.c_str());
    }
    if (Outcome failure = file.publish()) {
        return failure;
    }
    next.file_ = file.take_descriptor();
    end(JournalEnd::continued);
    *this = std::move(next);
    return std::nullopt;
}

void JournalFile::add(const CodeEvent& event) {
    if (is_open()) {
        event.encode(encoder_, unwritten_);
    }
}

void JournalFile::flush(Time time) {
    if (!is_open() || !write_whole(file_.get(), unwritten_)) {
        end(JournalEnd::write_failed);
        return;
    }
    history_size_ += std::exchange(unwritten_, {}).size();
    flushed_until_ = time;
    if (time >= *header_.end + JournalHeader::heartbeat) {
        rewrite_header();
    }
}

bool JournalFile::rewrite_header() {
    header_.end = flushed_until_;
    return pwrite(file_.get(), encode_journal_header(header_).data(), JournalHeader::size, 0) > 0;
}

void JournalFile::end(JournalEnd reason) {
    if (is_open()) {
        header_.reason = reason;
        rewrite_header();
        *this = {};
    }
}

}  // namespace perf_java::agent
