#include "formats/jfr/read.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/jfr/event_pass.h"
#include "formats/jfr/layout.h"
#include "formats/jfr/survey.h"
#include "os/error.h"
#include "os/folder_entries.h"
#include "os/parallel.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java {
namespace jfr {
namespace {

class RecordingReader {
public:
    RecordingReader(Surveys& surveys, const ReadOptions& options)
        : surveys_{surveys},
          tracks_{options},
          budget_{surveys.name()},
          is_first_input_{options.seen_chunks == nullptr || options.seen_chunks->files.empty()} {}

    Recording read() {
        for (std::unique_ptr<Survey> survey = surveys_.next(); survey != nullptr;) {
            show_progress(fmt::format("Reading {}: chunk {}", surveys_.name(), whole_chunks_ + 1));
            // The first pass over the next chunk runs beside the second over this one.
            std::unique_ptr<Survey> next;
            run_jobs(2, usable_processors(2), [&](size_t, size_t job) {
                job == 0 ? add_chunk(*survey) : void(next = surveys_.next());
            });
            survey = std::move(next);
        }
        clear_progress();
        return finish();
    }

private:
    Recording finish() {
        const std::string& name = surveys_.name();
        const std::string faults = surveys_.faults();
        if (whole_chunks_ == 0 && surveys_.shared_chunks == 0) {
            throw Error{fmt::format("There is no whole chunk in {}: {}", name, faults),
                        "Copy it again, or have the file finished: jcmd PID JFR.dump, or asprof stop PID."};
        }
        ProfileInfo& info = tracks_.info();
        if (!faults.empty()) {
            info.warn(fmt::format("{} is incomplete: {}. Its {} whole {} read.", name, faults,
                                  with_commas(whole_chunks_),
                                  whole_chunks_ == 1 ? "chunk was" : "chunks were"));
        }
        warn_of_counts();
        file_.native_blocks.finish();
        Recording recording = tracks_.finish();
        if (recording.tracks.empty() && (surveys_.shared_chunks == 0 || is_first_input_)) {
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

    void add_chunk(Survey& survey) {
        const Settings& settings = survey.settings;
        const ChunkClock& clock = survey.chunk.clock();
        // With one clock, a wait's length is the JDK's to the nanosecond.
        clock_ = whole_chunks_++ > 0 && clock_.goes_on_as(clock) ? clock_ : clock;
        tracks_.cover(clock.start_nanoseconds, clock.start_nanoseconds + clock.duration_nanoseconds);
        if (tracks_.info().jvms.size() > 10'000) {
            throw Error{fmt::format("{} has over 10,000 JVMs", surveys_.name()), "Read fewer at a time."};
        }
        ProfileInfo& info = tracks_.info();
        info.jvm_with_pid(settings.pid).release = settings.release;
        info.extent =
            whole_chunks_ == 1 || info.extent == settings.extent() ? settings.extent() : Extent::unknown;
        info.age_span =
            std::max(info.age_span, std::chrono::nanoseconds{settings.span("jdk.JVMInformation", "ageSpan")});

        const std::vector<EventPlan> plans = plan_events(*survey.metadata, settings, survey.present, tracks_);
        EventSamples samples{*survey.metadata, clock_, survey.constants, settings, tracks_, budget_, file_};
        for (const EventPlan& plan : plans) {
            if (plan.type->name == "jdk.ObjectAllocationSample" && survey.metadata->is_by_jvm() &&
                tracks_.is_needed(*plan.track)) {
                file_.first_allocations.review(survey, plan);
            }
        }
        add_events(survey.chunk, plans, samples, tracks_);
        file_.native_blocks.settle();
    }

    void warn_of_counts() {
        ProfileInfo& info = tracks_.info();
        if (surveys_.shared_chunks > 0) {
            info.warn(fmt::format("{} repeats chunks of an earlier dump, {} in all. They count once.",
                                  surveys_.name(), with_commas(surveys_.shared_chunks)));
        }
        if (surveys_.repeated_chunks > 0) {
            info.warn(fmt::format("{} repeats its own chunks, {} in all. They count again, as for `jfr`.",
                                  surveys_.name(), with_commas(surveys_.repeated_chunks)));
        }
        if (file_.damaged_events > 0) {
            info.warn(fmt::format("{} has {} damaged events, which are left out.", surveys_.name(),
                                  with_commas(file_.damaged_events)));
        }
        if (file_.lost_bytes > 0) {
            info.warn(
                fmt::format("JFR dropped {} bytes of events, which came faster than it could write them.",
                            with_commas(file_.lost_bytes)));
        }
        if (info.lost_samples > 0) {
            info.warn(fmt::format("JFR lost {} CPU-time samples.", with_commas(info.lost_samples)));
        }
    }

    Surveys& surveys_;
    TrackSet tracks_;
    NameBudget budget_;
    bool is_first_input_;
    FileState file_;
    ChunkClock clock_;
    size_t whole_chunks_ = 0;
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
    SeenChunks seen;
    jfr::Surveys surveys{input, options.seen_chunks != nullptr ? *options.seen_chunks : seen};
    return jfr::RecordingReader{surveys, options}.read();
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
    SeenChunks seen;
    jfr::Surveys surveys{folder, std::move(paths),
                         options.seen_chunks != nullptr ? *options.seen_chunks : seen};
    return jfr::RecordingReader{surveys, options}.read();
}

}  // namespace perf_java
