#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

#include "attach/find/jvm.h"
#include "cli/command.h"
#include "cli/output_flags.h"
#include "cli/record_flags.h"
#include "cli/top/screen.h"
#include "os/fd.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "profile/filter.h"
#include "record/background.h"
#include "record/memory_guard.h"
#include "record/recorder.h"

namespace perf_java {
namespace {

/// Feeds a recording to the view, and shows that on the terminal or as snapshots.
class TopSession {
public:
    TopSession(Recorder& recorder, TopView& view, size_t snapshot_rows, const Spelling& spelling)
        : recorder_{recorder}, view_{view}, snapshot_rows_{snapshot_rows}, filter_{.spelling = spelling} {}

    /// Until the user quits, or the schedule or the JVM ends. Only the last two leave a table behind.
    void run(const Schedule& schedule) {
        screen_ = Screen::open();
        draw();
        bool has_quit = false;
        for (int64_t period = 0; !has_quit && has_memory() && recorder_.pump() && !schedule.is_over();) {
            if (const int64_t now = schedule.current_period(); std::exchange(period, now) != now) {
                add(recorder_.take());
                screen_ ? draw() : print_snapshot();
            }
            has_quit = screen_ && !read_keys();
        }
        const bool wants_table = !screen_ || (!has_quit && stop_request() == 0);
        if (screen_) {
            screen_.reset();
            for (const auto& [kind, warning] : warnings_) {
                print_warning(warning);
            }
        }
        add(recorder_.finish());
        if (wants_table) {
            view_.resume();
            print_snapshot();
        }
    }

    std::optional<Error> early_end() const {
        return memory_.shortage() ? memory_.shortage() : recorder_.early_end();
    }

private:
    /// No profile is written at the end, so none needs room.
    bool has_memory() {
        return memory_.may_go_on([] { return 0; });
    }

    void add(Profile stretch) {
        for (const std::string& warning : stretch.info.warnings) {
            warn_once(warning);
        }
        const std::chrono::nanoseconds now = monotonic_now();
        std::optional<Profile> narrowed = filtered(stretch, filter_);
        spell(stretch, filter_.spelling);
        view_.add(std::move(narrowed ? *narrowed : stretch), now - std::exchange(stretch_start_, now));
    }

    /// A warning comes back with each stretch, with other numbers in it.
    void warn_once(const std::string& warning) {
        std::string kind = warning;
        std::erase_if(kind, [](char c) { return c < 'A'; });
        if (warnings_.emplace(kind, warning).second) {
            screen_ ? view_.show_warning(warning) : print_warning(warning);
        }
    }

    /// False to quit.
    bool read_keys() {
        bool has_changed = false;
        while (const std::optional<std::string> key = screen_->next_key()) {
            const TopView::Request request = view_.press(*key);
            if (request == TopView::Request::quit) {
                return false;
            }
            if (request == TopView::Request::reset) {
                recorder_.take();
                stretch_start_ = monotonic_now();
            }
            has_changed = true;
        }
        if (has_changed) {
            draw();
        }
        return true;
    }

    void draw() {
        if (screen_) {
            screen_->draw(view_);
        }
    }

    void print_snapshot() const {
        write_all(STDOUT_FILENO, view_.snapshot(snapshot_rows_) + "\n", "the standard output");
    }

    Recorder& recorder_;
    TopView& view_;
    const size_t snapshot_rows_;
    const Filter filter_;
    MemoryGuard memory_;
    std::unique_ptr<Screen> screen_;
    std::chrono::nanoseconds stretch_start_ = monotonic_now();
    /// By their words without numbers.
    std::map<std::string, std::string> warnings_;
};

constexpr const char* top_help = R"(Usage: perf-java top PID [flags]

Examples:
  perf-java top 1234                 # the methods that use the most CPU time
  perf-java top 1234 --threads       # the threads that do
  perf-java top 1234 -e alloc        # who allocates the most
  perf-java top 1234 -d 5 > top.txt  # a table each second, for five seconds

Shows where a JVM spends its time, live, until you press q, -d passes or the JVM exits. The last
line of the screen lists the keys. If stdout is not a terminal, it prints a table at each refresh.)";

int top(Arguments arguments) {
    Flags flags{top_help};
    TopOptions options;
    std::optional<std::string> refresh;
    std::optional<std::string> window;
    std::string order = "self";
    int limit = 20;
    flags.under("The table")
        .add("threads", options.threads, "Show threads in place of methods.")
        .add("sort", "ORDER", order, "Sort the rows by self (the default), total or name.")
        .add("filter", "REGEX", options.filter, "Show only the rows whose names match.")
        .add("refresh", "TIME", refresh, "Show new samples this often (default 1 second).")
        .add("window", "TIME", window, "Keep a sample in the table this long (default 30 seconds).")
        .add("limit", "ROWS", limit,
             "Print at most this many rows if stdout is not a terminal (default 20). 0 prints all.");
    const RecordFlags record_flags{flags};
    const std::vector<std::string> names = parse_flags(flags, arguments);
    const RecordPlan plan = record_flags.plan();
    const RecordOptions record_options = plan.options_for(only_event(plan.events).value_or(""));
    const auto duration = record_flags.duration();
    const auto every = parse_period(refresh, "--refresh").value_or(std::chrono::seconds{1});
    options.window = parse_period(window, "--window").value_or(options.window);
    options.order = parse_top_order(order);
    if (limit < 0) {
        throw UsageError{fmt::format("--limit cannot take {}", limit),
                         "Give a number of rows, or 0 for all."};
    }
    if (record_options.live) {
        throw UsageError{"top cannot take --live, which is known only at the end",
                         "Use `perf-java record -e alloc --live`."};
    }
    TopView view{options};

    const Jvm jvm = find_jvm(only_jvm_name(names));
    view.set_title(fmt::format("JVM {} ({}): {}", jvm.pid, jvm.main_class, record_options.event));
    catch_stop_requests();
    const MemoryToBegin claim;
    const auto recorder = start_recording(jvm, record_options);
    TopSession session{*recorder, view, static_cast<size_t>(limit), {.map = record_options.map_options}};
    session.run({duration, every});
    if (!is_running(jvm)) {
        print_note(fmt::format("JVM {} has exited", jvm.pid));
    }
    if (const std::optional<Error> failure = session.early_end()) {
        throw Error{*failure};
    }
    return 0;
}

const Command top_entry{"top", top};

}  // namespace
}  // namespace perf_java
