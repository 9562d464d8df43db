#include "formats/jfr/read.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/jfr/chunk.h"
#include "formats/jfr/event_pass.h"
#include "formats/jfr/layout.h"
#include "formats/jfr/varint_runs.h"
#include "os/error.h"
#include "os/folder_entries.h"
#include "os/regular_file.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java {
namespace jfr {
namespace {

constexpr uint64_t most_constant_bytes = uint64_t{512} << 20;
constexpr size_t most_settings = 100'000;
constexpr size_t most_faults_named = 5;

/// What the first pass over a chunk finds. It shows all damage that would make the chunk unreadable, so the
/// second adds either all samples or none.
struct Survey {
    Survey(Chunk& chunk, LastMetadata& last) : shared_metadata{chunk.read_metadata(last)} {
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
                const auto type = metadata.events.find(record.type);
                if (type == metadata.events.end()) {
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
            const Type& type = *metadata.events.at(record.type);
            Cursor cursor{chunk.fields_of(record)};
            constants.reader().fields(cursor, type, values);
            if (cursor.is_good()) {
                settings.take(metadata, constants, type, values);
            }
        }
    }

    std::shared_ptr<const Metadata> shared_metadata;
    const Metadata& metadata = *shared_metadata;
    Constants constants{metadata};
    Settings settings;
    std::vector<const Type*> present;
};

class RecordingReader {
public:
    RecordingReader(const std::string& name, const ReadOptions& options) : tracks_{options}, budget_{name} {}

    void read(Input& input) {
        ChunkSource source{input};
        for (size_t number = 1; std::optional<Chunk> chunk = source.next(); ++number) {
            show_progress(fmt::format("Reading {}: chunk {}", input.name(), number));
            try {
                read(*chunk);
            } catch (const Damage& damage) {
                add_fault(input.name(), fmt::format("chunk {} is left out, since {}", number, damage.what()));
            }
        }
        clear_progress();
        if (!source.fault().empty()) {
            add_fault(input.name(), source.fault());
        }
    }

    void add_fault(const std::string& file, const std::string& fault) {
        if (fault_count_++ < most_faults_named) {
            faults_.push_back(file == budget_.input_name ? fault : fmt::format("{}: {}", file, fault));
        }
    }

    Recording finish() {
        const std::string& name = budget_.input_name;
        std::string faults = join(faults_, "; ");
        faults +=
            fault_count_ > faults_.size() ? fmt::format("; and {} more", fault_count_ - faults_.size()) : "";
        if (whole_chunks_ == 0) {
            throw Error{fmt::format("There is no whole chunk in {}: {}", name, faults),
                        "Copy it again, or have the JVM write a finished file: jcmd PID JFR.dump."};
        }
        ProfileInfo& info = tracks_.info();
        if (!faults.empty()) {
            info.warn(fmt::format("{} is incomplete: {}. Its {} whole {} read.", name, faults,
                                  with_commas(whole_chunks_),
                                  whole_chunks_ == 1 ? "chunk was" : "chunks were"));
        }
        warn_of_counts();
        Recording recording = tracks_.finish();
        if (recording.tracks.empty()) {
            throw Error{
                fmt::format("There are no samples, allocations, waits or exceptions in {}{}", name,
                            faults.empty() ? "" : ", which is incomplete: " + faults),
                "`jfr summary` lists what it has. Record with settings=profile, while the program is busy."};
        }
        for (Profile& track : recording.tracks) {
            for (RecordedJvm& jvm : track.info.jvms) {
                jvm.release = recording.info.jvm_with_pid(jvm.pid).release;
            }
        }
        return recording;
    }

private:
    void read(Chunk& chunk) {
        Survey survey{chunk, last_metadata_};
        survey.settings.fill_gaps_from(settings_);
        settings_ = std::move(survey.settings);
        const ChunkClock& clock = chunk.clock();
        // With one clock, a wait's length is the JDK's to the nanosecond.
        clock_ = whole_chunks_++ > 0 && clock_.goes_on_as(clock) ? clock_ : clock;
        tracks_.cover(clock.start_nanoseconds, clock.start_nanoseconds + clock.duration_nanoseconds);
        if (tracks_.info().jvms.size() > 10'000) {
            throw Error{fmt::format("{} has over 10,000 JVMs", budget_.input_name), "Read fewer at a time."};
        }
        tracks_.info().jvm_with_pid(settings_.pid).release = settings_.release;

        const std::vector<EventPlan> plans = plan_events(survey.metadata, settings_, survey.present, tracks_);
        EventSamples samples{survey.metadata, clock_, survey.constants, settings_, tracks_, budget_, counts_};
        add_events(chunk, plans, samples, tracks_);
    }

    void warn_of_counts() {
        ProfileInfo& info = tracks_.info();
        if (counts_.damaged_events > 0) {
            info.warn(fmt::format("{} has {} damaged events, which are left out.", budget_.input_name,
                                  with_commas(counts_.damaged_events)));
        }
        if (counts_.lost_bytes > 0) {
            info.warn(
                fmt::format("JFR dropped {} bytes of events, which came faster than it could write them.",
                            with_commas(counts_.lost_bytes)));
        }
        if (info.lost_samples > 0) {
            info.warn(fmt::format("JFR lost {} CPU-time samples.", with_commas(info.lost_samples)));
        }
    }

    TrackSet tracks_;
    NameBudget budget_;
    FileCounts counts_;
    Settings settings_;
    ChunkClock clock_;
    LastMetadata last_metadata_;
    size_t whole_chunks_ = 0;
    size_t fault_count_ = 0;
    std::vector<std::string> faults_;
};

/// A chunk's name begins with its date. Up to JDK 13, the chunk that is being written ends in `.part`.
std::vector<std::string> chunk_files_in(const std::string& folder) {
    std::vector<std::string> paths;
    for (const std::string& name : folder_entries(folder)) {
        if (!name.starts_with('.') &&
            (name.ends_with(".jfr") || name.ends_with(".jfr.gz") || name.ends_with(".part"))) {
            paths.push_back(fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name));
        }
    }
    return paths;
}

}  // namespace
}  // namespace jfr

bool looks_like_jfr(std::string_view head) {
    return head.starts_with(jfr::chunk_magic);
}

Recording read_jfr(Input& input, const ReadOptions& options) {
    jfr::RecordingReader reader{input.name(), options};
    reader.read(input);
    return reader.finish();
}

Recording read_jfr_repository(const std::string& folder, const ReadOptions& options) {
    // It names the cause if the folder cannot be listed.
    open_file(folder);
    std::vector<std::string> paths = jfr::chunk_files_in(folder);
    for (const std::string& name : paths.empty() ? folder_entries(folder) : std::vector<std::string>{}) {
        // A JVM's own folder is named by its start and its pid.
        if (name.find_first_not_of("0123456789_") == std::string::npos) {
            std::ranges::move(jfr::chunk_files_in(folder + (folder.ends_with('/') ? "" : "/") + name),
                              std::back_inserter(paths));
        }
    }
    if (paths.empty()) {
        throw Error{fmt::format("{} is a folder, and has no .jfr files", folder),
                    "Name the files, or the folder that JFR keeps its chunks in."};
    }
    std::ranges::sort(paths);
    jfr::RecordingReader reader{folder, options};
    for (const std::string& path : paths) {
        // A running JVM deletes its oldest chunks.
        if (Fd file = open_regular_file("", path)) {
            Input input{std::move(file), path};
            reader.read(input);
        } else {
            reader.add_fault(path, "it cannot be opened");
        }
    }
    return reader.finish();
}

}  // namespace perf_java
