#include "record/samplers/snapshot_file.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>

#include "os/clock.h"
#include "os/fd.h"
#include "os/text.h"

namespace perf_java {

namespace {

std::string text_feature(std::string text) {
    append_zero_padding(text);
    std::string bytes;
    append_text_field(bytes, text);
    return bytes;
}

}  // namespace

SnapshotFile::SnapshotFile(const RecordOptions& options, perf_event_attr counter, const SourceInfo& info)
    : chains_{options.data_path, options.map_options} {
    counter.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    counter.freq = counter.sample_id_all = counter.mmap = counter.mmap2 = counter.comm = counter.use_clockid =
        1;
    counter.clockid = CLOCK_MONOTONIC;
    std::string id;
    append_field(id, uint64_t{1});
    header_.add_event({reinterpret_cast<const char*>(&counter), sizeof counter}, id);

    utsname system{};
    uname(&system);
    header_.add_feature(feature::host, text_feature(system.nodename));
    header_.add_feature(feature::os_release, text_feature(system.release));
    header_.add_feature(feature::arch, text_feature(system.machine));
    std::string clock;
    append_field(clock, std::array<uint32_t, 2>{1, CLOCK_MONOTONIC});
    append_field(clock, std::array{std::chrono::system_clock::now().time_since_epoch(), monotonic_now()});
    header_.add_feature(feature::clock_data, clock);

    chains_.start(header_, info.tracks[0].event);
    if (info.samples_kernel) {
        note_kernel();
    }
}

/// With the kernel's place, perf names its frames after a reboot too.
void SnapshotFile::note_kernel() {
    // Only per-processor variables come before `_text`. On arm64 it may be left out, and `_stext` serves.
    std::string symbols(1 << 16, '\0');
    const Fd file{open("/proc/kallsyms", O_RDONLY | O_CLOEXEC)};
    size_t size = 0;
    for (ssize_t got = 1; got > 0 && !contains({symbols.data(), size}, " T _text\n");
         size += std::max<ssize_t>(got, 0)) {
        got = read(file.get(), &symbols[size], std::min<size_t>(4096, symbols.size() - size));
    }
    const std::string anchor = contains(symbols, " T _text\n") ? "_text" : "_stext";
    const size_t end = symbols.find(" T " + anchor + "\n");
    if (end == std::string::npos) {
        return;
    }
    const std::string path = "[kernel.kallsyms]" + anchor;
    const size_t begin = symbols.rfind('\n', end) + 1;
    if (const uint64_t start =
            parse_integer<uint64_t>(std::string_view{symbols}.substr(begin, end - begin), 16).value_or(0)) {
        const MappingRecord kernel{
            .start = start, .size = ~start, .file_offset = start, .is_kernel = true, .path = path};
        chains_.copy(make_mapping(body_, kernel, header_.events().front(), 0));
    }
}

void SnapshotFile::note(const RawRecord& record) {
    const PerfEvent& event = header_.events().front();
    const uint64_t time = latest_time_ = std::max(latest_time_, record.time);
    if (const auto* sample = std::get_if<RawSample>(&record.content)) {
        sample_ = {
            .event = &event, .pid = sample->pid, .tid = sample->tid, .time = time, .period = sample->period};
        chains_.expect(&sample_);
    } else if (const auto* mapping = std::get_if<MappingRecord>(&record.content)) {
        chains_.copy(make_mapping(body_, *mapping, event, time));
    } else if (const auto* name = std::get_if<NameRecord>(&record.content)) {
        chains_.copy(make_name(body_, *name, event, time));
    } else if (const auto* fork = std::get_if<ForkRecord>(&record.content)) {
        chains_.copy(make_fork(body_, *fork, event, time));
    } else if (const auto* loss = std::get_if<LossRecord>(&record.content)) {
        chains_.copy(make_loss(body_, *loss, event, time));
    }
}

}  // namespace perf_java
