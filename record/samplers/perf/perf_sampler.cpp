#include "record/samplers/perf/perf_sampler.h"

#include "formats/perf_data/perf_source.h"
#include "record/samplers/perf/perf_failure.h"
#include "record/samplers/perf/start_perf.h"

namespace perf_java {

namespace {

class PerfSampler final : public PerfSource {
public:
    PerfSampler(const SampledProcess& process, const RecordOptions& options)
        : PerfSource{{.event = event_named(options.event).measures_switches() ? options.event : "",
                      .only_pid = process.with_children ? std::nullopt : std::optional{process.pid},
                      .data_path = options.data_path,
                      .map_options = options.map_options}},
          pid_{process.pid},
          event_{options.event} {
        StartedPerf started = start_perf(pid_, options, process.snapshots);
        perf_ = std::move(started.process);
        if (!started.describes_process) {
            add_running_process(pid_);
        }
        info_.start = *perf_->wait_for_start();
    }

    Progress take_in(std::chrono::nanoseconds timeout) override {
        return perf_->read(timeout, [&](std::string_view bytes) {
            const size_t skipped = std::min(header_bytes_left_, bytes.size());
            header_bytes_left_ -= skipped;
            feed(bytes.substr(skipped));
        });
    }

    void hurry() override { perf_->hurry(); }

    std::optional<Error> stop() override {
        using namespace std::chrono_literals;
        perf_->stop();
        for (const auto deadline = monotonic_now() + 30s; !take_in(100ms).has_ended;) {
            if (monotonic_now() >= deadline) {
                return Error{"perf did not end when it was asked to"};
            }
        }
        const int status = perf_->status();
        return status != 0 ? std::optional{explain_perf_failure(perf_->messages(), status, event_, pid_)}
                           : std::nullopt;
    }

private:
    pid_t pid_;
    std::string event_;
    std::unique_ptr<PerfProcess> perf_;
    size_t header_bytes_left_ = pipe_header_size;
};

}  // namespace

std::unique_ptr<SampleSource> start_perf_sampler(const SampledProcess& process,
                                                 const RecordOptions& options) {
    return std::make_unique<PerfSampler>(process, options);
}

}  // namespace perf_java
