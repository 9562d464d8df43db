#include "formats/perf_data/chain_file.h"

#include <fmt/core.h>

#include <cstdlib>
#include <memory>
#include <random>

#include "os/error.h"

namespace perf_java {
namespace {

constexpr size_t largest_record_body = UINT16_MAX - sizeof(perf_event_header);
/// perf refuses an attr that is longer than it knows. This is that of perf 5.5.
constexpr uint32_t written_attr_size = PERF_ATTR_SIZE_VER6;

/// The absolute path under which perf is to look for a file.
std::string path_for_perf(const std::string& path) {
    const size_t name_start = path.rfind('/') + 1;
    const std::unique_ptr<char, decltype(&std::free)> folder{
        realpath((path.substr(0, name_start) + ".").c_str(), nullptr), &std::free};
    if (!folder) {
        throw errno_error(fmt::format("Cannot write {}", path));
    }
    const std::string full = fmt::format("{}/{}", folder.get(), path.substr(name_start));
    // perf takes any path that starts like this for a JIT's map.
    return full.starts_with("/tmp/perf-") ? "/tmp/." + full.substr(4) : full;
}

std::string attr_with_chains(perf_event_attr attr) {
    attr.sample_type = (attr.sample_type | PERF_SAMPLE_CALLCHAIN) &
                       ~uint64_t{PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
    attr.sample_regs_user = 0;
    attr.sample_stack_user = 0;
    attr.exclude_callchain_user = 0;
    attr.sample_max_stack = ChainFile::longest_chain;
    attr.size = written_attr_size;
    return {reinterpret_cast<const char*>(&attr), written_attr_size};
}

PerfEvent as_one_event(const RecordingHeader& header, const std::string& name) {
    PerfEvent merged{.attr = header.events().front().attr, .name = name};
    // These decide where the other records have their time and their id, so they must stay.
    merged.attr.sample_type &= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                               PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    merged.attr.sample_type |= PERF_SAMPLE_PERIOD;
    for (const PerfEvent& event : header.events()) {
        merged.ids.insert(merged.ids.end(), event.ids.begin(), event.ids.end());
    }
    return merged;
}

}  // namespace

ChainFile::ChainFile(const std::string& path, const std::optional<MapOptions>& map) : ChainWriter{map} {
    if (is_stream_path(path)) {
        throw UsageError{
            fmt::format("A perf.data cannot go to {}, since a file of symbols goes beside it", path),
            "Give the name of a file."};
    }
    const std::string symbols_path = path + std::string{SavedNames::file_suffix};
    data_.emplace(path, 0600);
    symbols_.emplace(symbols_path, 0600);
    recorded_symbols_path_ = path_for_perf(symbols_path);
    for (std::random_device random; build_id_.size() < 20;) {
        append_field(build_id_, uint32_t{random()});
    }
}

void ChainFile::append(std::string_view bytes) {
    if (data_) {
        failure = failure_of([&] { data_->write(bytes); });
    }
    if (failure) {
        data_.reset();
        symbols_.reset();
    }
}

void ChainFile::write_record(uint32_t type, uint16_t misc, std::string_view body) {
    if (body.size() <= largest_record_body) {
        const perf_event_header head{type, misc, static_cast<uint16_t>(sizeof head + body.size())};
        append({reinterpret_cast<const char*>(&head), sizeof head});
        append(body);
        head_.data.size += head.size;
        is_round_empty_ = type == tool_record::finished_round;
    }
}

void ChainFile::write_events(const std::deque<PerfEvent>& events) {
    std::string start(sizeof head_, '\0');
    std::string attrs;
    std::string& descriptions = features_[feature::event_descriptions];
    append_field(descriptions,
                 std::array<uint32_t, 2>{static_cast<uint32_t>(events.size()), written_attr_size});
    for (const PerfEvent& event : events) {
        const std::string attr = attr_with_chains(event.attr);
        const std::string_view ids{reinterpret_cast<const char*>(event.ids.data()), 8 * event.ids.size()};
        append_field(attrs.append(attr), FileSection{start.size(), ids.size()});
        start += ids;
        std::string name = event.name;
        append_zero_padding(name);
        append_field(descriptions.append(attr), static_cast<uint32_t>(event.ids.size()));
        append_text_field(descriptions, name);
        descriptions += ids;
    }
    head_.attr_size = written_attr_size + sizeof(FileSection);
    head_.attrs = {start.size(), attrs.size()};
    head_.data.offset = start.size() + attrs.size();
    append(start + attrs);
}

void ChainFile::write_features() {
    // perf tells them last in the file layout.
    for (const auto& [id, bytes] : header_ != nullptr ? header_->features : decltype(features_){}) {
        // The others describe the events as they were, or a compression that is gone.
        if ((id >= feature::tracing_data && id <= feature::command) || id == feature::clock_data) {
            features_[id] = bytes;
        }
    }

    uint64_t offset = head_.data.offset + head_.data.size + features_.size() * sizeof(FileSection);
    body_.clear();
    for (const auto& [id, bytes] : features_) {
        head_.features.at(id / 64) |= uint64_t{1} << id % 64;
        append_field(body_, FileSection{offset, bytes.size()});
        offset += bytes.size();
    }
    append(body_);
    for (const auto& [id, bytes] : features_) {
        append(bytes);
    }
}

void ChainFile::start(const RecordingHeader& header, const std::string& merged_event) {
    const std::deque<PerfEvent> events =
        merged_event.empty() ? header.events() : std::deque{as_one_event(header, merged_event)};
    first_event_ = events.front();
    write_events(events);
    header_ = &header;
}

void ChainFile::copy(const PerfRecord& record) {
    const auto task = record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT ? parse_task(record)
                                                                                         : std::nullopt;
    if (task && task->pid == task->tid) {
        mapped_.erase(task->pid);
    }
    write_record(record.type, record.misc, record.body);
}

void ChainFile::write_sample(pid_t tid, const SavedChain& chain) {
    if (const SampleRecord* sample = std::exchange(expected_, nullptr)) {
        SampleRecord moved = *sample;
        moved.tid = tid;
        write(moved, chain);
    }
}

void ChainFile::write_made_up(pid_t pid, pid_t tid, uint64_t time, uint64_t weight, const SavedChain& chain) {
    const uint64_t id = first_event_.ids.empty() ? 0 : first_event_.ids.front();
    write({.event = &first_event_, .id = id, .pid = pid, .tid = tid, .time = time, .period = weight}, chain);
}

void ChainFile::write(SampleRecord sample, const SavedChain& chain) {
    if (mapped_.insert(sample.pid).second) {
        MappingRecord mapping{.start = SavedNames::first_address,
                              .size = SavedNames::address_count,
                              .build_id = build_id_,
                              .path = recorded_symbols_path_};
        // perf opens a file in the mount namespace of the last process that mapped it. Process 0 has none.
        for (const pid_t owner : {sample.pid, 0}) {
            mapping.pid = owner;
            copy(make_mapping(body_, mapping, first_event_, sample.time));
        }
    }
    if (const SavedNames::ThreadName* thread =
            sample.tid >= next_unnamed_id_ ? names.thread_at(sample.tid, 0) : nullptr) {
        next_unnamed_id_ = sample.tid + 1;
        const std::string kernel_name = thread->name.empty() ? "virtual thread" : thread->name.substr(0, 15);
        copy(make_name(body_, {sample.pid, sample.tid, kernel_name}, first_event_, sample.time));
    }
    std::vector<uint64_t> marked;
    for (size_t index = 0; index < chain.addresses.size(); ++index) {
        if (index == 0 || index == chain.kernel_count) {
            marked.push_back(index < chain.kernel_count ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
        }
        marked.push_back(chain.addresses[index]);
    }
    if (marked.size() > longest_chain) {
        marked.resize(longest_chain);
        marked.back() = names.address_of({std::string{truncated_frame_name}});
    }
    if (!marked.empty()) {
        sample.ip = marked[1];
        sample.misc &= ~PERF_RECORD_MISC_CPUMODE_MASK;
        sample.misc |= chain.kernel_count > 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    }
    sample.chain = marked;
    body_.clear();
    append_sample_body(body_, sample);
    write_record(PERF_RECORD_SAMPLE, sample.misc, body_);
    has_samples_ = true;
}

void ChainFile::end_round() {
    if (!is_round_empty_) {
        write_record(tool_record::finished_round, 0, {});
    }
}

void ChainFile::commit() {
    end_round();
    write_features();
    perf_data_magic.copy(head_.magic.data(), head_.magic.size());
    head_.size = sizeof head_;
    if (data_ && has_samples_) {
        failure = failure_of([&] {
            data_->overwrite_start({reinterpret_cast<const char*>(&head_), sizeof head_});
            symbols_->write(names.encode(build_id_));
            symbols_->commit();
            data_->commit();
        });
    }
    data_.reset();
    symbols_.reset();
}

}  // namespace perf_java
