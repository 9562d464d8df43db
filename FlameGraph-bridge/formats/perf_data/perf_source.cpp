#include "formats/perf_data/perf_source.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "formats/perf_data/file_layout.h"
#include "formats/perf_data/record_decoder.h"
#include "formats/perf_data/record_queue.h"
#include "formats/perf_data/running_process.h"
#include "os/text.h"
#include "stacks/converter.h"

namespace perf_java {
namespace {

uint64_t as_record_time(std::chrono::nanoseconds time) {
    return std::max<int64_t>(time.count(), 0);
}

Fd nameless_temporary_file() {
    const char* folder = std::getenv("TMPDIR");
    std::string path =
        fmt::format("{}/perf-java-XXXXXX", folder != nullptr && *folder != '\0' ? folder : "/tmp");
    Fd file{mkostemp(path.data(), O_CLOEXEC)};
    if (!file) {
        throw errno_error(fmt::format("Cannot make the temporary file {}", path),
                          "Set TMPDIR to a folder that you may write, or give the perf.data by its path.");
    }
    unlink(path.c_str());
    return file;
}

}  // namespace

struct PerfStream::Pipeline {
    explicit Pipeline(PerfStreamOptions given) : options{std::move(given)} {}

    void accept(const PerfRecord& record) {
        queue_running_processes();
        if (record.type != tool_record::finished_round) {
            queue.push(record, header.time_of(record));
        } else if (!options.is_live) {
            queue.end_round();
            session.reach(0);
        }
    }

    /// The form of their records depends on the first event, so they wait for it.
    void queue_running_processes() {
        while (!running_processes.empty() && !header.events().empty()) {
            running_processes.back().make_records(header.events().front(),
                                                  [&](const PerfRecord& record) { queue.push(record, 0); });
            running_processes.pop_back();
        }
    }

    void read_file(int fd) {
        layout = PerfDataLayout::file;
        data = read_file_sections(fd, options.input_name, header);
        std::string buffer(256 << 10, '\0');
        for (uint64_t done = 0; done < data.size && decoder.damage().empty(); done += buffer.size()) {
            const std::span<char> part{buffer.data(), std::min<uint64_t>(buffer.size(), data.size - done)};
            decoder.feed(read_file_part(fd, data.offset + done, part, options.input_name));
        }
    }

    /// One line on why the input ended early, or nothing.
    std::optional<std::string> early_end() const {
        const std::string position = with_commas(data.offset + decoder.good_bytes());
        if (!decoder.damage().empty()) {
            return fmt::format("{} is damaged at byte {} ({})", options.input_name, position,
                               decoder.damage());
        }
        if (data.is_cut || decoder.is_inside_a_record()) {
            return fmt::format("{} is cut short at byte {}, as by a killed perf or a full disk",
                               options.input_name, position);
        }
        return std::nullopt;
    }

    PerfStreamOptions options;
    RecordingHeader header;
    PerfSession session{header, options};
    RecordQueue queue{std::bind_front(&PerfSession::handle, &session)};
    RecordDecoder decoder{header, std::bind_front(&Pipeline::accept, this)};
    /// The first bytes, until they tell the layout.
    std::string head;
    std::optional<PerfDataLayout> layout;
    DataSection data{pipe_header_size};
    /// The file layout has event names and build ids at its end, so a stream of it is put on disk first.
    Fd spool;
    std::vector<RunningProcess> running_processes;
};

PerfStream::PerfStream(PerfStreamOptions options)
    : pipeline_{std::make_unique<Pipeline>(std::move(options))} {}

PerfStream::~PerfStream() = default;

void PerfStream::begin(std::chrono::nanoseconds time) {
    pipeline_->session.begin(as_record_time(time));
}

void PerfStream::add_running_process(pid_t pid) {
    pipeline_->running_processes.emplace_back(pid);
    pipeline_->queue_running_processes();
}

void PerfStream::read_kernel_names() {
    pipeline_->queue.hand_over_until(0);
    pipeline_->session.read_kernel_names();
}

void PerfStream::feed(std::string_view bytes) {
    constexpr std::string_view spool_name = "a temporary copy of the recording (see TMPDIR)";
    Pipeline& pipeline = *pipeline_;
    if (!pipeline.layout) {
        const std::string_view more = bytes.substr(0, pipe_header_size - pipeline.head.size());
        pipeline.head += more;
        bytes.remove_prefix(more.size());
        if (pipeline.head.size() < pipe_header_size) {
            return;
        }
        pipeline.layout = perf_data_layout(pipeline.head, pipeline.options.input_name);
        if (pipeline.layout == PerfDataLayout::file) {
            pipeline.spool = nameless_temporary_file();
            write_all(pipeline.spool.get(), pipeline.head, spool_name);
        }
    }
    if (pipeline.spool) {
        write_all(pipeline.spool.get(), bytes, spool_name);
    } else {
        pipeline.decoder.feed(bytes);
    }
}

void PerfStream::feed_file(int fd) {
    pipeline_->read_file(fd);
}

void PerfStream::drain(std::chrono::nanoseconds time) {
    pipeline_->queue.hand_over_until(as_record_time(time));
    pipeline_->session.reach(as_record_time(time));
}

void PerfStream::finish(std::optional<std::chrono::nanoseconds> time) {
    Pipeline& pipeline = *pipeline_;
    if (!pipeline.layout && !pipeline.options.is_live) {
        perf_data_layout(pipeline.head, pipeline.options.input_name);
    }
    if (const Fd spool = std::move(pipeline.spool)) {
        pipeline.read_file(spool.get());
    }
    pipeline.queue.hand_over_until(UINT64_MAX);
    if (const std::optional<std::string> early_end = pipeline.early_end()) {
        if (sample_count() == 0 && !pipeline.options.is_live) {
            throw Error{*early_end + ", before its first sample", "Copy the file again, or record again."};
        }
        pipeline.session.warn(*early_end + ". The profile has all that came before.");
    }
    pipeline.session.finish(time ? std::optional{as_record_time(*time)} : std::nullopt);
}

const std::optional<Error>& PerfStream::data_failure() const {
    return pipeline_->session.data_failure();
}

const Profile& PerfStream::profile() {
    return pipeline_->session.profile();
}

Profile PerfStream::take() {
    return pipeline_->session.take();
}

uint64_t PerfStream::sample_count() const {
    return pipeline_->session.sample_count();
}

}  // namespace perf_java
