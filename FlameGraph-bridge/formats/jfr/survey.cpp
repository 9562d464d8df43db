#include "formats/jfr/survey.h"

#include <fmt/core.h>

#include "formats/jfr/layout.h"
#include "formats/jfr/varint_runs.h"
#include "os/error.h"
#include "os/regular_file.h"
#include "os/text.h"

namespace perf_java::jfr {
namespace {

constexpr uint64_t most_constant_bytes = uint64_t{512} << 20;
constexpr size_t most_settings = 100'000;
constexpr size_t most_faults_named = 5;

}  // namespace

Survey::Survey(Chunk whole_chunk, LastMetadata& last)
    : chunk{std::move(whole_chunk)}, metadata{chunk.read_metadata(last)} {
    tsl::robin_map<uint64_t, bool, IdHash> are_settings;
    std::vector<Record> records_of_settings;
    uint64_t constant_bytes = 0;
    uint64_t last_other = metadata_record;
    chunk.for_each_record([&](const Record& record) {
        if (record.type == last_other) {
            return;
        }
        if (record.type == constants_record) {
            constant_bytes += record.size + varint_block_size;
            if (constant_bytes > most_constant_bytes) {
                throw Damage{"its constants are over 512 MiB"};
            }
            return constants.add(chunk, record);
        }
        auto known = are_settings.find(record.type);
        if (known == are_settings.end()) {
            const auto type = metadata->events.find(record.type);
            if (type == metadata->events.end()) {
                return;
            }
            present.push_back(type->second);
            known = are_settings.emplace(record.type, Settings::wants(*type->second)).first;
        }
        if (!known->second) {
            last_other = record.type;
        } else if (records_of_settings.size() < most_settings) {
            records_of_settings.push_back(record);
        }
    });
    Values values;
    for (const Record& record : records_of_settings) {
        const Type& type = *metadata->events.at(record.type);
        Cursor cursor{chunk.fields_of(record)};
        constants.reader().fields(cursor, type, values);
        if (cursor.is_good()) {
            settings.take(*metadata, constants, type, values);
        }
    }
}

std::unique_ptr<Survey> Surveys::next() {
    while (source_ || open_next_file()) {
        std::optional<Chunk> chunk = next_chunk();
        if (!chunk) {
            source_.reset();
            continue;
        }
        try {
            auto survey = std::make_unique<Survey>(std::move(*chunk), last_metadata_);
            if (survey->metadata->is_by_jvm() && is_in_earlier_file(*survey)) {
                ++shared_chunks;
                continue;
            }
            survey->settings.fill_gaps_from(last_settings_);
            last_settings_ = survey->settings;
            return survey;
        } catch (const Damage& damage) {
            add_fault(fmt::format("chunk {} is left out, since {}", source_->number(), damage.what()));
        }
    }
    return nullptr;
}

std::optional<Chunk> Surveys::next_chunk() {
    std::optional<Chunk> chunk;
    const std::optional<Error> failure = failure_of([&] { chunk = source_->next(); });
    // One bad file does not keep the others of a folder from being read.
    if (failure && paths_.empty()) {
        throw Error{*failure};
    }
    add_fault(failure ? failure->what() : chunk ? "" : source_->fault());
    return chunk;
}

bool Surveys::is_in_earlier_file(const Survey& survey) {
    const ChunkClock& clock = survey.chunk.clock();
    const auto [first, is_new] = seen_.files.try_emplace(
        {clock.start_nanoseconds, clock.start_ticks, survey.chunk.size()}, seen_.last_file);
    repeated_chunks += !is_new && first->second == seen_.last_file ? 1 : 0;
    return first->second != seen_.last_file;
}

bool Surveys::open_next_file() {
    while (files_opened_ < paths_.size()) {
        const std::string& path = paths_[files_opened_++];
        ++seen_.last_file;
        // A running JVM deletes its oldest chunks.
        Fd file = open_regular_file("", path);
        if (!file) {
            add_fault("it cannot be opened");
        } else if (const auto failure =
                       failure_of([&] { source_.emplace(file_.emplace(std::move(file), path)); })) {
            add_fault(failure->what());
        } else {
            return true;
        }
    }
    return false;
}

void Surveys::add_fault(const std::string& fault) {
    if (!fault.empty() && fault_count_++ < most_faults_named) {
        faults_.push_back(paths_.empty() ? fault : fmt::format("{}: {}", paths_[files_opened_ - 1], fault));
    }
}

std::string Surveys::faults() const {
    const size_t unnamed = fault_count_ - faults_.size();
    return join(faults_, "; ") + (unnamed > 0 ? fmt::format("; and {} more", with_commas(unnamed)) : "");
}

}  // namespace perf_java::jfr
