#include "formats/perf_data/kept_data.h"

namespace perf_java {

DataOutput::DataOutput(const std::string& path) {
    if (!path.empty()) {
        file_ = std::make_unique<ChainFile>(path, path + std::string{SavedNames::file_suffix});
    }
}

template <typename Step>
void DataOutput::attempt(const Step& step) {
    try {
        if (file_) {
            step();
        }
    } catch (const Error& error) {
        failure_ = error;
        file_.reset();
    }
}

void DataOutput::start(const RecordingHeader& header, const std::string& merged_event) {
    attempt([&] { file_->start(header, merged_event); });
}

void DataOutput::copy(const PerfRecord& record) {
    attempt([&] { file_->copy(record); });
}

void DataOutput::write(RecordedProcess& process, SampleRecord sample, std::span<const uint64_t> chain) {
    attempt([&] {
        if (!std::exchange(process.has_saved_names_mapped, true)) {
            file_->map_symbols(process.pid, sample.time, SavedNames::first_address,
                               SavedNames::address_count);
        }
        if (chain.size() > 1) {
            sample.ip = chain[1];
            sample.misc &= ~PERF_RECORD_MISC_CPUMODE_MASK;
            sample.misc |= chain[0] == PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
        }
        sample.chain = chain;
        file_->write(sample);
        has_samples_ = true;
    });
}

void DataOutput::end_round() {
    attempt([&] { file_->end_round(); });
}

void DataOutput::commit() {
    if (has_samples_) {
        attempt([&] { file_->commit(names_.encode(file_->build_id())); });
    }
    file_.reset();
}

}  // namespace perf_java
