// Reads `perf script` text, whose lines are described in lines.h. The hard part is to tell a heading from a
// row, since -F can leave out any field and pasting loses the tabs. One recording has one list of fields, so
// the reader remembers what the lines so far had, and judges each new line by that.
#include <fmt/core.h>

#include <algorithm>

#include "formats/line_reader.h"
#include "formats/perf_script/lines.h"
#include "formats/perf_script/numbered_text.h"
#include "formats/perf_script/rows.h"
#include "formats/readers.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/events.h"
#include "profile/sample_queue.h"
#include "profile/spelling.h"

namespace perf_java {
namespace {

using std::chrono::nanoseconds;

/// Knowing this early keeps a title, or perf's "Warning:", from being taken for the first heading.
bool starts_with_timed_headings(Input& input) {
    constexpr size_t look_size = size_t{1} << 15;
    return std::ranges::any_of(split(input.peek(look_size).substr(0, look_size), "\n"), [](auto line) {
        return !line.starts_with('\t') && !is_perf_comment(line) && parse_perf_heading(clean_line(line)).time;
    });
}

class PerfScriptReader {
public:
    PerfScriptReader(Input& input, const ReadOptions& options)
        : input_{input}, options_{options}, rows_{recording_, options.script, queue_} {}

    Recording read() {
        has_times_ = starts_with_timed_headings(input_);
        while (const std::optional<std::string_view> line = lines_.next()) {
            read_line(*line);
            while (read_rows_at_once()) {
            }
        }
        end_sample();
        queue_.flush();

        if (std::ranges::all_of(recording_.tracks, [](const Profile& track) { return track.total() == 0; })) {
            lines_.throw_no_samples("`perf script` text");
        }
        ProfileInfo& info = recording_.info;
        for (Profile& track : recording_.tracks) {
            track.info.frequency_hz = info.frequency_hz;
        }
        if (info.lost_samples > 0) {
            info.warnings.push_back(lost_samples_notice(info.lost_samples));
        }
        info.start = std::min(first_time_, last_time_);
        info.duration = last_time_ - info.start;
        lines_.add_warnings(info);
        return std::move(recording_);
    }

private:
    /// The sample whose rows are being read.
    struct OpenSample {
        bool has_heading = false;
        bool is_kept = true;
        /// Null without a heading.
        Profile* track = nullptr;
        ThreadId thread = 0;
        nanoseconds time{};
        uint64_t period = 1;
    };

    std::string_view next_block() {
        const std::string_view block = text_.next_block();
        rows_.add_numbered(text_.new_lines());
        return block;
    }

    void read_line(std::string_view line) {
        const bool follows_blank = std::exchange(follows_blank_, line.empty());
        if (line.empty()) {
            // Only samples without headings need a blank line between them.
            if (sample_ && !sample_->has_heading) {
                end_sample();
            }
            return;
        }
        if (line.starts_with('\t')) {
            if (!read_row()) {
                lines_.reject();
            }
            return;
        }
        if (is_perf_comment(line)) {
            read_comment(line);
            return;
        }
        if (!has_headings_ && !has_times_ && is_lone_perf_row(line)) {
            heading_row_ = rows_.find_or_add(lines_.raw_line());
            sample_ = OpenSample{};
            end_sample();
            return;
        }
        if (line.ends_with(']') && contains(line, ": DEFERRED CALLCHAIN [cookie: ")) {
            throw Error{fmt::format("The user frames in {} stand apart from their samples", input_.name()),
                        "Run `perf script` without --no-merge-callchains, or give the perf.data itself."};
        }
        const PerfHeading heading = headings_.parse(line);
        if (is_heading(heading, line, follows_blank) && !is_cut_heading(heading)) {
            start_sample(heading);
        } else if (is_source_row(line)) {
            read_source_row(trim(line));
        } else if (!(line.starts_with(' ') || line.ends_with(')')) || !read_row()) {
            lines_.reject();
            // It may be a damaged heading, whose rows must not go on from the last sample's.
            if (follows_blank && !stack_.empty()) {
                end_sample();
                sample_ = {.has_heading = true, .is_kept = false};
            }
        }
    }

    /// Tabs turn into spaces, or go, when text is pasted. So the content must tell a heading from a row.
    bool is_heading(const PerfHeading& heading, std::string_view line, bool follows_blank) const {
        if (heading.time || has_times_) {
            // Only a text that was joined to another goes on without times.
            return heading.time || (heading.is_certain && heading.tid >= 0 && has_headings_);
        }
        if (heading.is_certain && (heading.tid >= 0 || follows_blank)) {
            return true;
        }
        if (has_certain_headings_ != heading.is_certain) {
            return heading.is_certain && !has_headings_;
        }
        const std::optional<SymbolText> row = parse_perf_row(line);
        const bool is_row = row && (!row->module.empty() || line.starts_with(' '));
        return !row_in_heading(heading).empty() ? !heading.thread_name.empty() || heading.tid >= 0
                                                : follows_blank && (!is_row || heading.thread_name.empty());
    }

    bool is_cut_heading(const PerfHeading& heading) const {
        return heading.event.empty() && !last_event_.empty() && !lines_.raw_line().ends_with('\n');
    }

    bool is_source_row(std::string_view line) const {
        return (!stack_.empty() || heading_row_) && line.starts_with("  ") && line[2] != ' ' &&
               !(line.ends_with(')') && parse_perf_row(line));
    }

    void read_source_row(std::string_view source) {
        if (options_.script && !options_.script->source_lines) {
            return;
        }
        source = source.substr(0, source.rfind(" (inlined)"));
        // Without debug information it is "libc.so.6[9a3b0]" or "[kernel.kallsyms][ffffffff81000130]".
        source = trim(source.substr(0, source.ends_with(']') ? source.find('[') : source.size()));
        PerfRows::RowId& row = stack_.empty() ? *heading_row_ : stack_.back();
        row = rows_.with_source(row, source);
    }

    bool read_row() {
        const std::optional<PerfRows::RowId> row = rows_.find_or_add(lines_.raw_line());
        // Before the first heading, a row is the rest of a stack whose start was cut off.
        if (!row || (has_times_ && !has_headings_)) {
            return false;
        }
        const bool is_ended = lines_.raw_line().ends_with('\n');
        if (!is_ended && has_modules_ && !rows_.has_module(*row)) {
            recording_.info.warnings.push_back(
                fmt::format("{} ends inside a stack, which is left out.", input_.name()));
            sample_.reset();
            return true;
        }
        has_modules_ = rows_.has_module(*row);
        if (!sample_) {
            sample_ = OpenSample{};
        }
        stack_.push_back(*row);
        lines_.check_depth(stack_.size());
        return true;
    }

    /// Nearly all of the text is read here, a stack at a time. Lines among which anything is amiss are left
    /// to `read_line`.
    bool read_rows_at_once() {
        const NumberedText::Run* run = text_.run_at(lines_.place());
        if (run == nullptr || (has_times_ && !has_headings_) ||
            stack_.size() + run->count > max_text_stack_depth ||
            !rows_.append_numbered(text_.numbers_of(*run), stack_)) {
            return false;
        }
        lines_.skip(run->lines, run->count);
        if (!sample_) {
            sample_ = OpenSample{};
        }
        has_modules_ = rows_.has_module(stack_.back());
        follows_blank_ = false;
        return true;
    }

    void read_comment(std::string_view line) {
        constexpr std::string_view host = "# hostname : ";
        constexpr std::string_view rate = "sample_freq } = ";
        if (line.starts_with(host)) {
            recording_.info.host = line.substr(host.size());
        } else if (contains(line, rate) && contains(line, " freq = 1") && recording_.info.frequency_hz == 0) {
            const std::string_view number = line.substr(line.find(rate) + rate.size());
            recording_.info.frequency_hz =
                parse_integer<uint32_t>(number.substr(0, number.find(','))).value_or(0);
        }
    }

    void start_sample(const PerfHeading& heading) {
        end_sample();
        has_headings_ = true;
        has_certain_headings_ = heading.is_certain;
        has_times_ = heading.time.has_value();
        sample_ = {.has_heading = true, .is_kept = !heading.event.starts_with("PERF_RECORD_")};
        if (heading.event == "PERF_RECORD_LOST") {
            const std::string_view last_word = heading.rest.substr(heading.rest.rfind(' ') + 1);
            recording_.info.lost_samples += parse_integer<uint32_t>(last_word).value_or(0);
        }
        if (!sample_->is_kept) {
            return;
        }
        sample_->track = &track_for(heading);
        sample_->thread =
            recording_.intern(Thread{heading.pid, heading.tid, thread_name_for(heading.thread_name)});
        sample_->period = std::max<uint64_t>(heading.period.value_or(1), 1);
        if (heading.time) {
            sample_->time = *heading.time;
            first_time_ = std::min(first_time_, *heading.time);
            last_time_ = std::max(last_time_, *heading.time);
        }
        if (const std::string_view row = row_in_heading(heading); !row.empty()) {
            heading_row_ = rows_.find_or_add(std::string{row} + "\n");
        }
    }

    TextId thread_name_for(std::string_view kernel_name) {
        const auto [given, is_new] = kernel_names_.intern(kernel_name);
        if (is_new) {
            const TextId name = recording_.intern(kernel_name);
            thread_names_.push_back(options_.script ? name : recording_.intern(jvm_thread_name(kernel_name)));
        }
        return thread_names_[given];
    }

    /// A sample that names no event goes with the first.
    Profile& track_for(const PerfHeading& heading) {
        if (last_track_ != nullptr && heading.event == last_event_) {
            return *last_track_;
        }
        last_event_ = heading.event;
        const std::string event = canonical_event(heading.event);
        Profile*& track = tracks_[event];
        if (track == nullptr && !recording_.tracks.empty() &&
            (event.empty() || recording_.tracks[0].info.event.empty())) {
            track = &recording_.tracks.front();
        } else if (track == nullptr) {
            track =
                &recording_.add_track(event, heading.period ? metrics_of_event(event) : Profile{}.metrics(),
                                      std::min(options_.detail, has_times_ ? Detail::times : Detail::order));
        }
        track->info.event = event.empty() ? track->info.event : event;
        return *(last_track_ = track);
    }

    void end_sample() {
        if (stack_.empty() && heading_row_) {
            stack_.push_back(*heading_row_);
        }
        if (sample_ && sample_->is_kept && (has_certain_headings_ || !stack_.empty())) {
            const SampleQueue::Entry entry{
                .track = sample_->track != nullptr ? sample_->track : &track_for({}),
                .thread = sample_->thread,
                .time = sample_->time,
                .period = sample_->period};
            // The queue's thread reads what lies beside the count, so it is not written needlessly.
            if (const size_t unnamed = rows_.take_steps(stack_, steps_); unnamed > 0) {
                entry.track->info.unnamed_frames += unnamed;
            }
            queue_.add(entry, steps_);
        }
        sample_.reset();
        heading_row_.reset();
        stack_.clear();
    }

    Input& input_;
    const ReadOptions& options_;
    NumberedText text_{input_};
    LineReader lines_{input_, [this] { return next_block(); }};
    Recording recording_;
    PerfHeadings headings_;
    /// Reading the text keeps one processor busy, and this thread the second.
    SampleQueue queue_{recording_, usable_processors(3) == 3 ? launch_beside() : std::launch::deferred};
    PerfRows rows_;

    TextIndex kernel_names_;
    /// For each of those.
    std::vector<TextId> thread_names_;
    std::optional<OpenSample> sample_;
    /// Leaf first.
    std::vector<PerfRows::RowId> stack_;
    /// Stands in for the stack if no rows follow.
    std::optional<PerfRows::RowId> heading_row_;
    std::vector<SampleQueue::Step> steps_;

    // What the lines so far had.
    bool has_headings_ = false;
    bool follows_blank_ = true;
    bool has_certain_headings_ = false;
    bool has_times_ = false;
    bool has_modules_ = false;

    std::string last_event_;
    Profile* last_track_ = nullptr;
    std::map<std::string, Profile*> tracks_;
    nanoseconds first_time_ = nanoseconds::max();
    nanoseconds last_time_{};
};

}  // namespace

Recording read_perf_script(Input& input, const ReadOptions& options) {
    return PerfScriptReader{input, options}.read();
}

}  // namespace perf_java
