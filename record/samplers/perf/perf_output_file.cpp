#include "record/samplers/perf/perf_output_file.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "formats/perf_data/layout.h"

namespace perf_java {

namespace {

FileSection records_in(const Fd& file) {
    FileHeader head{};
    return pread(file.get(), &head, sizeof head, 0) == sizeof head ? head.data : FileSection{};
}

}  // namespace

void PerfOutputFile::note_ping() {
    size_at_ping_ = std::max<off_t>(lseek(file_.get(), 0, SEEK_END), 0);
}

void PerfOutputFile::note_answer(pid_t perf) {
    if (start_ == 0) {
        position_ = start_ = records_in(file_).offset;
        const rlimit no_core{};
        prlimit(perf, RLIMIT_CORE, &no_core, nullptr);
    }
    end_ = size_at_ping_;
    rlimit size{};
    getrlimit(RLIMIT_FSIZE, &size);
    size.rlim_cur = std::min<rlim_t>(size.rlim_cur, end_ + (1 << 30));
    prlimit(perf, RLIMIT_FSIZE, &size, nullptr);
}

void PerfOutputFile::note_end() {
    // A perf that was killed has not written the size, nor anything but records.
    note_ping();
    const FileSection records = records_in(file_);
    end_ = start_ == 0 ? 0 : records.size != 0 ? records.offset + records.size : size_at_ping_;
}

size_t PerfOutputFile::read(std::span<char> buffer) {
    const size_t wanted = std::min<uint64_t>(buffer.size(), end_ - std::min(end_, position_));
    const size_t size =
        std::max<ssize_t>(pread(file_.get(), buffer.data(), wanted, static_cast<off_t>(position_)), 0);
    position_ += size;
    if (size > 0) {
        fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(start_),
                  static_cast<off_t>(position_ - start_));
    }
    return size;
}

}  // namespace perf_java
