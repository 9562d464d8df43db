// A perf.data has one of two layouts. The pipe layout is records alone, and is read as it comes. The file
// layout keeps its events before the records and their names and build ids after them, so those are read
// first.
#include "formats/perf_data/read.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/perf_data/file_sections.h"
#include "profile/events.h"
#include "stacks/converter.h"

namespace perf_java {
namespace {

/// Tells the layout from the first 16 bytes, or from all there are. Throws, naming the cause, for anything
/// that is no perf.data that we can read.
bool has_pipe_layout(std::string_view head, const std::string& name) {
    if (head.empty()) {
        throw Error{fmt::format("There is nothing in {}", name), "See whether perf record printed an error."};
    }
    if (head.starts_with(swapped_perf_data_magic)) {
        throw Error{fmt::format("{} was recorded on a machine of the other byte order", name),
                    "Run `perf script` on that machine, and give its text to perf-java."};
    }
    if (head.starts_with(old_perf_data_magic)) {
        throw Error{fmt::format("{} is in the first version of perf's format", name),
                    "Run `perf script` on it, and give the text to perf-java."};
    }
    if (!perf_data_magic.starts_with(head.substr(0, perf_data_magic.size()))) {
        throw Error{fmt::format("{} is not a perf.data: it does not start with PERFILE2", name),
                    "Give the output of perf record."};
    }
    ByteReader reader{head};
    reader.u64();
    const uint64_t size = reader.u64();
    if (size != pipe_header_size && size != sizeof(FileHeader)) {
        throw damaged_header(name);
    }
    return size == pipe_header_size;
}

Fd temporary_copy_of(Input& input) {
    Fd file = temporary_file();
    for (std::string_view bytes = input.peek(1); !bytes.empty(); bytes = input.peek(1)) {
        write_all(file.get(), bytes, "a temporary copy of the recording (see TMPDIR)");
        input.skip(bytes.size());
    }
    return file;
}

}  // namespace

bool looks_like_perf_data(std::string_view head) {
    return head.starts_with(perf_data_magic) || head.starts_with(swapped_perf_data_magic) ||
           head.starts_with(old_perf_data_magic);
}

PerfDataFile::PerfDataFile(Input& input, PerfSourceOptions options)
    : PerfSource{std::move(options)}, input_{input} {
    if (has_pipe_layout(input.peek(pipe_header_size), info_.name)) {
        input.skip(pipe_header_size);
        return;
    }
    file_ = input.plain_file();
    if (file_ < 0) {
        spool_ = temporary_copy_of(input);
        file_ = spool_.get();
    }
    data_ = read_file_sections(file_, info_.name, header_);
}

SampleSource::Progress PerfDataFile::take_in(std::chrono::nanoseconds /*timeout*/) {
    buffer_.resize(std::min<uint64_t>(64 << 10, file_ < 0 ? UINT64_MAX : data_.size - bytes_read_));
    const std::string_view bytes =
        file_ < 0 ? std::string_view{buffer_.data(), input_.read(buffer_)}
                  : read_file_part(file_, data_.offset + bytes_read_, buffer_, info_.name);
    bytes_read_ += bytes.size();
    feed(bytes);
    return {.has_ended = bytes.empty() || early_end()};
}

void PerfDataFile::give_rest() {
    PerfSource::give_rest();
    if (const std::optional<std::string> end = early_end(); end && !has_samples_) {
        throw Error{*end + ", before its first sample", "Copy the file again, or record again."};
    }
}

std::vector<std::string> PerfDataFile::warnings() const {
    std::vector<std::string> lines = PerfSource::warnings();
    if (has_snapshots_) {
        lines.emplace_back(
            "The stack snapshots were walked by frame pointers only, since more takes the running JVM. Use "
            "perf-java record, or give the output of `perf script`.");
    }
    if (lost_samples_ > 0 && !info_.tracks[0].measures_switches) {
        lines.push_back(lost_samples_notice(lost_samples_));
    }
    return lines;
}

Recording read_perf_data(Input& input, const ReadOptions& options) {
    PerfDataFile file{input, {.name = input.name(), .event = options.event}};
    Converter converter{file.info(),
                        {.detail = options.detail == Detail::totals ? Detail::totals : Detail::times,
                         .naming = {options.script},
                         .reads_maps_early = true}};
    file.give_to(std::bind_front(&Converter::handle, &converter));
    while (!file.take_in({}).has_ended) {
    }
    file.give_rest();
    converter.finish();
    Recording recording = converter.take();
    file.add_warnings(recording.info);
    return recording;
}

}  // namespace perf_java
