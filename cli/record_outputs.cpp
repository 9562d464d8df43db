#include "cli/record_outputs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/record_flags.h"
#include "formats/pprof/write.h"
#include "os/output_file.h"
#include "os/status.h"
#include "os/text.h"
#include "profile/thread_groups.h"

namespace perf_java {
namespace {

/// Adds to `failure` where the samples that it would have cost now are.
Error after_keeping(Tracks tracks, pid_t pid, const Error& failure) {
    const std::string path = expand_pattern("/tmp/perf-java-%p-%t.pb.gz", pid, std::time(nullptr));
    if (failure_of([&] { keep_for_report(tracks, std::nullopt, path); })) {
        return failure;
    }
    return Error{failure.what(),
                 fmt::format("{} The recording is kept: `perf-java report {} -o FILE` writes it.",
                             failure.fix(), path)};
}

}  // namespace

void keep_for_report(Tracks tracks, const std::optional<MapOptions>& map, const std::string& path) {
    const Filter filter{.spelling = {.raw = true, .map = map}};
    const std::optional<std::vector<Profile>> narrowed = filtered_tracks(tracks, filter);
    spell(tracks.front(), filter.spelling);
    OutputFile file{path, 0600};
    write_pprof(narrowed ? *narrowed : tracks, {}, file);
    file.commit();
}

RecordOutputs::RecordOutputs(Flags& flags) : flags_{flags} {
    flags.under("Continuous profiling")
        .add("every", "TIME", every_text_,
             "Write a profile this often. In -o, %t stands for its time and %p for the pid.")
        .add("keep", "N", keep_,
             "With --every, keep the files of the N newest periods, and remove the older ones that this run "
             "wrote.")
        .add("push", "URL", push_.url, "Send each profile to this Grafana Pyroscope server.")
        .add("label", "KEY=VALUE", push_.labels, "Add a label to what --push sends. May be repeated.")
        .add("push-config", "FILE", push_.curl_config,
             "Read the credentials for --push from this curl config file.");
}

void RecordOutputs::prepare(const std::string& default_stem, bool has_many_jvms, RecordPlan& plan) {
    has_many_jvms_ = has_many_jvms;
    every_ = parse_period(every_text_, "--every");
    if (every_ && *every_ < std::chrono::seconds{1}) {
        throw UsageError{"--every must be a second or more", "Files are named by the second."};
    }
    if (keep_ && (!every_ || *keep_ < 1)) {
        throw UsageError{"--keep needs --every, and a number above 0", "See --help."};
    }
    if (push_.url.empty() && (!push_.labels.empty() || !push_.curl_config.empty())) {
        throw UsageError{"--label and --push-config are for --push", "Add --push URL."};
    }
    flags_.prepare(!push_.url.empty() ? "/dev/null"
                   : every_           ? "profile-%p-%t.html"
                                      : default_stem + ".html",
                   plan.options.map_options);
    std::ranges::copy_if(flags_.outputs(), std::back_inserter(outputs_), [&](const Output& output) {
        return push_.url.empty() || output.path != "/dev/null";
    });
    check_patterns();
    if (std::ranges::any_of(outputs_, &Output::is_perf_data) && plan.events.size() > 1) {
        if (std::ranges::any_of(plan.events,
                                [](const std::string& event) { return event_named(event).name == event; })) {
            throw UsageError{fmt::format("A perf.data cannot hold {} together", prose_list(plan.events)),
                             "Keep them with -o FILE.pb.gz."};
        }
        plan.events = {join(plan.events, ",")};
    }
    if (push_.url.empty()) {
        flags_.require_room_for(plan.events);
    }
    if (keep_) {
        retention_.emplace(*keep_);
    }
    if (!push_.url.empty()) {
        pusher_.emplace(push_);
    }
}

void RecordOutputs::check_patterns() const {
    if (std::ranges::count_if(outputs_, &Output::is_perf_data) > 1) {
        throw UsageError{"Only one output can be a perf.data", "Copy it afterwards."};
    }
    for (const Output& output : outputs_) {
        const bool is_data = output.is_perf_data();
        if (is_data && (every_ || is_stream_path(output.path))) {
            throw UsageError{"A perf.data is one file for the whole recording, with its symbols beside it",
                             "Give it a file's name and leave out --every, or write .pb.gz."};
        }
        if (every_ && !is_stream_path(output.path) && !pattern_has_time(output.path)) {
            throw UsageError{fmt::format("Each period would replace {}", output.path),
                             "Put %t in the name, as in -o 'DIR/%p-%t.pb.gz'."};
        }
        if (has_many_jvms_ && (every_ || is_data) && !is_stream_path(output.path) &&
            !pattern_has_pid(output.path)) {
            throw UsageError{fmt::format("Each JVM would replace {}", output.path),
                             "Put %p in the name, as in -o 'DIR/%p-%t.pb.gz'."};
        }
    }
}

RecordPlan RecordOutputs::fitted(RecordPlan plan, const Jvm& jvm, const Schedule& schedule) const {
    RecordOptions& options = plan.options;
    options.detail = flags_.detail();
    const auto data = std::ranges::find_if(outputs_, &Output::is_perf_data);
    if (data != outputs_.end()) {
        if (event_named(plan.events.front()).topic) {
            throw UsageError{
                fmt::format("perf does not record {}, so there is no perf.data", plan.events.front()),
                "Keep the profile with -o FILE.pb.gz."};
        }
        options.data_path =
            expand_pattern(expand_event(data->path, plan.events.front()), jvm.pid, schedule.date_of(0));
    }
    return plan;
}

bool RecordOutputs::is_shared(const Output& output) const {
    return has_many_jvms_ && !every_ && !pattern_has_pid(output.path);
}

/// A perf.data has all that its sampler sees.
bool RecordOutputs::is_split(const Output& output) const {
    return pattern_has_pid(output.path) && !output.is_perf_data();
}

/// Writes a JVM's own outputs or, if `jvm` is null, those that all JVMs share.
void RecordOutputs::write(const Delivery& delivery, const Jvm* jvm) {
    const std::vector<RecordedJvm>& jvms = delivery.tracks.front().info.jvms;
    // A command may be a JVM itself, or start one or several.
    const bool splits =
        jvm != nullptr &&
        std::ranges::any_of(jvms, [&](const RecordedJvm& one) { return one.pid != jvm->pid; }) &&
        std::ranges::any_of(outputs_, std::bind_front(&RecordOutputs::is_split, this));
    write_files(
        delivery,
        [&](const Output& output) {
            return is_shared(output) == (jvm == nullptr) && !(splits && is_split(output));
        },
        jvm);
    std::set<pid_t> pids{delivery.pid};
    for (const RecordedJvm& one : jvms) {
        pids.insert(one.pid);
    }
    std::optional<Error> failure;
    size_t written = 0;
    for (const pid_t pid : splits ? pids : std::set<pid_t>{}) {
        Delivery part{{}, pid, delivery.period, delivery.date};
        for (const Profile& track : delivery.tracks) {
            part.tracks.push_back(part_of_process(track, pid));
        }
        // A filter need not find something in each.
        if (has_result(part.tracks)) {
            const std::optional<Error> nothing_left =
                failure_of([&] { filtered_tracks(part.tracks, flags_.filter()); });
            failure = nothing_left ? nothing_left : failure;
            if (!nothing_left) {
                write_files(part, std::bind_front(&RecordOutputs::is_split, this));
                ++written;
            }
        }
    }
    if (failure && written == 0) {
        throw Error{*failure};
    }
    if (delivery.data_failure) {
        throw Error{*delivery.data_failure};
    }
}

void RecordOutputs::write_files(const Delivery& delivery, const std::function<bool(const Output&)>& is_wanted,
                                const Jvm* pushed_for) {
    const std::optional<std::vector<Profile>> narrowed = flags_.narrow_and_spell(delivery.tracks);
    const Tracks tracks = narrowed ? *narrowed : delivery.tracks;
    for (const Profile& track : tracks) {
        if (pusher_ && pushed_for != nullptr && track.total() > 0) {
            pusher_->push(track, *pushed_for);
        }
    }
    std::vector<std::string> paths;
    for (const Output& output : outputs_) {
        if (!is_wanted(output) || (output.is_perf_data() && delivery.data_failure)) {
            continue;
        }
        for (auto [file, own_tracks] : files_of(output, tracks)) {
            file.path = expand_pattern(file.path, delivery.pid, delivery.date);
            if (!file.is_perf_data()) {
                write_tracks(own_tracks, file, flags_.write_options(delivery.tracks));
            }
            paths.push_back(file.path == "-" ? "the standard output" : file.path);
            if (retention_ && !is_stream_path(file.path)) {
                for (const std::string& old : retention_->add(delivery.period, file.path)) {
                    unlink(old.c_str());
                }
            }
        }
    }
    if (!paths.empty()) {
        print_status(fmt::format("Wrote {}: {}", prose_list(paths), describe_counts(delivery.tracks)));
    }
}

void RecordOutputs::deliver(Delivery delivery, const Jvm& jvm) {
    for (Profile& track : delivery.tracks) {
        describe_target(track.info, jvm);
    }
    const Profile& profile = delivery.tracks.front();
    const std::lock_guard lock{mutex_};
    if (warnings_printed_.size() > 1000) {
        warnings_printed_.clear();
    }
    for (const std::string& warning : profile.info.warnings) {
        if (warnings_printed_.insert(warning).second) {
            print_warning(warning);
        }
    }
    const auto shares = std::bind_front(&RecordOutputs::is_shared, this);
    if (std::ranges::any_of(outputs_, shares)) {
        shared_.add(delivery.tracks);
    }
    if (!has_result(delivery.tracks)) {
        if (profile.info.lost_samples > 0) {
            print_warning(fmt::format("{} samples of JVM {} were lost, and no others came",
                                      with_commas(profile.info.lost_samples), jvm.pid));
        }
        if (!every_ && !has_many_jvms_) {
            throw no_samples_error(delivery.tracks, fmt::format("process {}", jvm.pid));
        }
        if (!every_) {
            print_note(fmt::format("JVM {} has no samples", jvm.pid));
        }
        return;
    }
    has_samples_ = true;
    if (!every_) {
        note_lack_of_leaks(delivery.tracks, jvm.pid);
    }
    try {
        if (pusher_ || !std::ranges::all_of(outputs_, shares)) {
            write(delivery, &jvm);
        }
    } catch (const Error& error) {
        has_failed_ = true;
        if (!every_) {
            throw after_keeping(delivery.tracks, jvm.pid, error);
        }
        print_error(fmt::format("A period of JVM {} is dropped: {}", jvm.pid, error.what()), error.fix());
    }
}

void RecordOutputs::count_failure(const Error& failure) {
    const std::lock_guard lock{mutex_};
    has_failed_ = true;
    print_error(failure.what(), failure.fix());
}

bool RecordOutputs::finish(const Schedule& schedule) {
    const bool has_written_all = finish_files(schedule);
    return finish_push() && has_written_all;
}

bool RecordOutputs::finish_push() {
    return !pusher_ || pusher_->finish();
}

bool RecordOutputs::finish_files(const Schedule& schedule) {
    if (!has_samples_) {
        throw no_samples_error(std::vector<Profile>(1), has_many_jvms_ ? "the JVMs" : "the JVM");
    }
    if (!shared_.is_empty()) {
        const Delivery all{.tracks = shared_.take(), .date = schedule.date_of(0)};
        try {
            write(all, nullptr);
        } catch (const Error& error) {
            throw after_keeping(all.tracks, getpid(), error);
        }
    }
    return !has_failed_;
}

}  // namespace perf_java
