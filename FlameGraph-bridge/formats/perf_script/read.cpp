#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "formats/line_reader.h"
#include "formats/perf_script/lines.h"
#include "formats/perf_script/rows.h"
#include "formats/text_formats.h"
#include "os/text.h"
#include "profile/events.h"
#include "profile/jvm_thread_name.h"
#include "profile/sample_queue.h"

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
        : input_{input}, options_{options}, lines_{input}, rows_{profile_, options.naming} {}

    Profile read() {
        has_times_ = starts_with_timed_headings(input_);
        while (const std::optional<std::string_view> line = lines_.next()) {
            read_line(*line);
        }
        end_sample();
        adder_.flush();
        return finish();
    }

private:
    /// The sample whose rows are being read.
    struct OpenSample {
        bool has_heading = false;
        bool is_kept = true;
        ThreadId thread = 0;
        nanoseconds time{};
        uint64_t period = 1;
    };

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
        if (heading_count_ == 0 && !has_times_ && is_lone_perf_row(line)) {
            heading_row_ = rows_.find_or_add(lines_.raw_line());
            sample_ = OpenSample{};
            end_sample();
            return;
        }
        if (line.ends_with(']') && contains(line, ": DEFERRED CALLCHAIN [cookie: ")) {
            throw Error{fmt::format("The user frames in {} stand apart from their samples", input_.name()),
                        "Run `perf script` without --no-merge-callchains, or give the perf.data itself."};
        }
        const PerfHeading heading = parse_perf_heading(line);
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
            return heading.time || (heading.is_certain && heading.tid >= 0 && heading_count_ > 0);
        }
        if (heading.is_certain && (heading.tid >= 0 || follows_blank)) {
            return true;
        }
        if (has_certain_headings_ != heading.is_certain) {
            return heading.is_certain && heading_count_ == 0;
        }
        const std::optional<FrameText> row = parse_perf_row(line);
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
        if (options_.naming.spelling == Spelling::script && !options_.source_lines) {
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
        if (!row || (has_times_ && heading_count_ == 0)) {
            return false;
        }
        const bool is_ended = lines_.raw_line().ends_with('\n');
        if (!is_ended && has_modules_ && !rows_.has_module(*row)) {
            profile_.info.warnings.push_back(
                fmt::format("{} ends inside a stack, which is left out.", input_.name()));
            sample_.reset();
            return true;
        }
        has_modules_ = rows_.has_module(*row);
        if (!sample_) {
            sample_ = OpenSample{};
        }
        if (!stack_.empty() && is_ended) {
            rows_.set_likely_caller(stack_.back(), *row);
        }
        for (PerfRows::RowId next = *row;;) {
            stack_.push_back(next);
            lines_.check_depth(stack_.size());
            next = rows_.likely_caller(next);
            if (!is_ended || !lines_.skip_if_next(rows_.raw_line(next))) {
                return true;
            }
        }
    }

    void read_comment(std::string_view line) {
        constexpr std::string_view host = "# hostname : ";
        constexpr std::string_view rate = "sample_freq } = ";
        if (line.starts_with(host)) {
            profile_.info.host = line.substr(host.size());
        } else if (contains(line, rate) && contains(line, " freq = 1") && profile_.info.frequency_hz == 0) {
            const std::string_view number = line.substr(line.find(rate) + rate.size());
            profile_.info.frequency_hz =
                parse_integer<uint32_t>(number.substr(0, number.find(','))).value_or(0);
        }
    }

    void start_sample(const PerfHeading& heading) {
        end_sample();
        ++heading_count_;
        has_certain_headings_ = heading.is_certain;
        has_times_ = heading.time.has_value();
        sample_ = {.has_heading = true, .is_kept = keeps_event(heading)};
        if (!sample_->is_kept) {
            return;
        }
        if (!has_metrics_) {
            choose_metrics(heading.period.has_value());
        }
        sample_->thread =
            profile_.intern(Thread{heading.pid, heading.tid, thread_name_for(heading.thread_name)});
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
        const TextId given = profile_.intern(kernel_name);
        if (options_.naming.spelling == Spelling::script) {
            return given;
        }
        const auto [known, is_new] = thread_names_.try_emplace(given);
        if (is_new) {
            known->second = profile_.intern(jvm_thread_name(kernel_name));
        }
        return known->second;
    }

    bool keeps_event(const PerfHeading& heading) {
        if (heading.event.starts_with("PERF_RECORD_")) {
            if (const std::vector<std::string_view> words = split(heading.rest, " ");
                heading.event == "PERF_RECORD_LOST" && !words.empty()) {
                profile_.info.lost_samples += parse_integer<uint32_t>(words.back()).value_or(0);
            }
            return false;
        }
        if (heading.event.empty()) {
            return true;
        }
        if (heading.event != last_event_) {
            last_event_ = heading.event;
            const std::string event = canonical_event(heading.event);
            std::string& kept = profile_.info.event;
            if (kept.empty() && (options_.event.empty() || is_wanted_event(options_.event, event))) {
                kept = event;
            }
            keeps_last_event_ = event == kept;
            constexpr size_t most_named = 50;
            if (!keeps_last_event_ && dropped_.size() < most_named &&
                std::ranges::count(dropped_, event) == 0) {
                dropped_.push_back(event);
            }
        }
        return keeps_last_event_;
    }

    void choose_metrics(bool has_periods) {
        std::vector<Metric> metrics =
            has_periods ? perf_event_metrics(profile_.info.event) : profile_.metrics();
        are_periods_first_ = metrics[0].unit != "samples";
        const Detail most = has_times_ ? Detail::times : Detail::order;
        profile_.start_over(std::move(metrics), std::min(options_.detail, most));
        has_metrics_ = true;
    }

    void end_sample() {
        if (stack_.empty() && heading_row_) {
            stack_.push_back(*heading_row_);
        }
        if (sample_ && sample_->is_kept && (has_certain_headings_ || !stack_.empty())) {
            if (!has_metrics_) {
                choose_metrics(false);
            }
            SampleAdder::Entry entry{.thread = sample_->thread,
                                     .time = sample_->time,
                                     .values = {are_periods_first_ ? sample_->period : 1,
                                                are_periods_first_ ? 1 : sample_->period}};
            for (; !stack_.empty(); stack_.pop_back()) {
                for (const FrameId frame : rows_.frames(stack_.back())) {
                    adder_.add_frame(frame);
                    ++entry.new_frames;
                }
                profile_.info.unnamed_frames += rows_.is_unnamed(stack_.back()) ? 1 : 0;
            }
            adder_.add(entry);
        }
        sample_.reset();
        heading_row_.reset();
        stack_.clear();
    }

    Profile finish() {
        ProfileInfo& info = profile_.info;
        if (profile_.total() == 0 && !dropped_.empty() && info.event.empty()) {
            throw_no_such_event(input_.name(), options_.event, dropped_);
        }
        if (profile_.total() == 0) {
            lines_.throw_no_samples("`perf script` text");
        }
        if (!dropped_.empty() && options_.event.empty()) {
            info.warnings.push_back(dropped_events_notice(info.event, dropped_));
        }
        if (info.event.empty() && !options_.event.empty()) {
            info.warnings.push_back(
                fmt::format("{} does not name its events, so all are kept.", input_.name()));
        }
        if (info.lost_samples > 0) {
            info.warnings.push_back(lost_samples_notice(info.lost_samples));
        }
        if (first_time_ <= last_time_) {
            info.start = first_time_;
            info.duration = last_time_ - first_time_;
        }
        lines_.add_warnings(info);
        return std::move(profile_);
    }

    Input& input_;
    const ReadOptions& options_;
    LineReader lines_;
    Profile profile_;
    PerfRows rows_;
    SampleAdder adder_{profile_};

    /// By the kernel's name.
    std::unordered_map<TextId, TextId> thread_names_;
    std::optional<OpenSample> sample_;
    /// Leaf first.
    std::vector<PerfRows::RowId> stack_;
    /// Stands in for the stack if no rows follow.
    std::optional<PerfRows::RowId> heading_row_;

    // What the lines so far had, since one recording has one list of fields.
    uint64_t heading_count_ = 0;
    bool follows_blank_ = true;
    bool has_certain_headings_ = false;
    bool has_times_ = false;
    bool has_modules_ = false;
    bool has_metrics_ = false;
    bool are_periods_first_ = false;

    std::string last_event_;
    bool keeps_last_event_ = true;
    std::vector<std::string> dropped_;
    nanoseconds first_time_ = nanoseconds::max();
    nanoseconds last_time_{};
};

}  // namespace

Profile read_perf_script(Input& input, const ReadOptions& options) {
    return PerfScriptReader{input, options}.read();
}

}  // namespace perf_java
