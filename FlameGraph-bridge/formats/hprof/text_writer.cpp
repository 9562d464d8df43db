#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "formats/hprof/heap_text.h"
#include "formats/hprof/writer.h"
#include "profile/spelling.h"

namespace perf_java::hprof {
namespace {

/// Readers skip to the dashes, and no line here may begin as a record does.
constexpr std::string_view text_legend = R"(
Written by perf-java, in the format of HPROF. It may hold these records:

  THREAD START, END  A thread's life. Other records name it by its id. All
                     virtual threads share the id 200000.
  TRACE              A Java stack, from its innermost frame to the depth that
                     was asked for. Other records name it by its number.
  WAIT, WAITED       The start and the end of an Object.wait, in milliseconds.
  MONITOR DUMP       What each thread was doing, and who held and wanted each
                     monitor. R is runnable, MW blocked, CW waiting, and SL
                     asleep.
  MONITOR TIME       Where threads waited for a lock that another had. The
                     share is of the time waited, and the count is of waits.
  HEAP DUMP          The live objects, their references, and the roots.
  SITES              What each stack has allocated, and what is left of it.
  CPU SAMPLES        Where Java code used the processor. A sample stands for
                     one interval of a thread's processor time.
  CPU TIME           The time that passed in each method, without its callees.
                     The count is of calls.
  REMARK             What the sections before it leave out.

Each dump adds its sections. Samples, calls and waits count from the last dump.

--------

)";

std::string date_for_text() {
    const std::time_t now = std::time(nullptr);
    std::array<char, 64> date{};
    return {ctime_r(&now, date.data()), 24};
}

/// "com.ex.F.root"
std::string dotted_method_name(const Method& method) {
    std::string_view type = method.class_signature;
    if (type.starts_with('L') && type.ends_with(';')) {
        type = type.substr(1, type.size() - 2);
    }
    std::string name = fmt::format("{}.{}", type, method.name);
    std::ranges::replace(name, '/', '.');
    return name;
}

std::string line_of_frame(const TraceFrame& frame) {
    return frame.line == TraceFrame::native_method  ? "Native method"
           : frame.line == TraceFrame::unknown_line ? "Unknown line"
                                                    : std::to_string(frame.line);
}

/// From the JVMTI_THREAD_STATE_ bits of the JVMTI specification.
std::string status_of_thread(uint32_t state) {
    using Bit = std::pair<uint32_t, std::string_view>;
    constexpr Bit prefixes[] = {{0x100000, "S|"}, {0x200000, "intr|"}, {0x400000, "native|"}};
    // A thread that sleeps also waits, and all but one that has ended are alive.
    constexpr Bit activities[] = {{0x40, "SL"}, {0x400, "MW"}, {0x80, "CW"},
                                  {0x4, "R"},   {0x2, "ZO"},   {0x1, "UN"}};
    std::string status;
    for (const auto& [bit, prefix] : prefixes) {
        status += (state & bit) != 0 ? prefix : "";
    }
    const auto* activity =
        std::ranges::find_if(activities, [&](Bit bit) { return (state & bit.first) != 0; });
    return status.append(activity != std::end(activities) ? activity->second : "NS");
}

std::string list_of_threads(const std::vector<ThreadNumber>& threads) {
    return threads.empty() ? "" : fmt::format(" thread {}", fmt::join(threads, ", thread "));
}

std::string owner_of_monitor(const MonitorUse& monitor) {
    if (monitor.owner == 0) {
        // What blocks those threads is a virtual thread, or one that has let go since.
        return monitor.entering.empty() ? " unowned" : "\n\towner: unknown";
    }
    return fmt::format("\n\towner: thread {}, entry count: {}", monitor.owner,
                       monitor.entry_count != 0 ? std::to_string(monitor.entry_count) : "1 or more");
}

uint64_t rounded_ms(uint64_t nanoseconds) {
    return (nanoseconds + 500'000) / 1'000'000;
}

class TextWriter final : public Writer {
public:
    TextWriter(Output output, const TraceTable& traces, bool is_old_layout)
        : output_{std::move(output)}, traces_{traces}, is_old_layout_{is_old_layout} {
        print_unless_old("JAVA PROFILE 1.0.1, created {}\n{}", date_for_text(), text_legend);
    }

    void thread_start(const ThreadStart& thread) override {
        print_unless_old("THREAD START (obj={:x}, id = {}, name=\"{}\", group=\"{}\")\n", thread.java_id,
                         thread.number, thread.name, thread.group);
    }

    void thread_end(ThreadNumber thread) override { print_unless_old("THREAD END (id = {})\n", thread); }

    void wait(const WaitLine& line) override {
        print("{}: MONITOR {}, {}={}, thread {}\n", line.has_ended ? "WAITED" : "WAIT", line.class_signature,
              line.has_ended ? "time_waited" : "timeout", line.milliseconds, line.thread);
    }

    /// In the old layout, traces come only if there is another section that names them.
    void new_traces() override {
        if (!is_old_layout_) {
            print_traces();
        }
    }

    void monitor_dump(const MonitorDump& dump) override {
        print_traces();
        print("MONITOR DUMP BEGIN\n");
        for (const MonitorDump::Thread& thread : dump.threads) {
            print("    THREAD {}, trace {}, status: {}\n", thread.number, thread.trace,
                  status_of_thread(thread.state));
        }
        for (const MonitorUse& monitor : dump.monitors) {
            print("    MONITOR {}{}\n", monitor.class_signature, owner_of_monitor(monitor));
            print("\twaiting to enter:{}\n\twaiting to be notified:{}\n", list_of_threads(monitor.entering),
                  list_of_threads(monitor.awaiting_notice));
        }
        print("MONITOR DUMP END\n");
    }

    void monitor_time(const Ranking& ranking) override {
        print_ranking("MONITOR TIME", fmt::format("{} ms", rounded_ms(ranking.total)), "monitor", ranking);
    }

    void heap_dump(const HeapDump& dump) override {
        print_traces();
        write_heap_dump_text(output_, dump, date_for_text());
    }

    void sites(const Sites& sites) override {
        print_traces();
        write_sites_text(output_, sites, date_for_text());
    }

    void cpu_samples(const Ranking& ranking) override {
        print_ranking("CPU SAMPLES", std::to_string(ranking.total), "method", ranking);
    }

    void cpu_times(const Ranking& ranking) override {
        if (is_old_layout_) {
            return print_callers(ranking);
        }
        print_ranking("CPU TIME (ms)", std::to_string(rounded_ms(ranking.total)), "method", ranking);
    }

    void remark(std::string_view text) override { print_unless_old("REMARK: {}\n", text); }

private:
    template <typename... Values>
    void print(fmt::format_string<Values...> format, Values&&... values) {
        output_(fmt::format(format, std::forward<Values>(values)...));
    }

    template <typename... Values>
    void print_unless_old(fmt::format_string<Values...> format, Values&&... values) {
        if (!is_old_layout_) {
            print(format, std::forward<Values>(values)...);
        }
    }

    void print_traces() {
        for (; next_trace_ < traces_.end(); ++next_trace_) {
            const Trace& trace = traces_.trace(next_trace_);
            print("TRACE {}:{}\n{}", next_trace_,
                  trace.thread != 0 ? fmt::format(" (thread={})", trace.thread) : "",
                  trace.frames.empty() ? "\t<empty>\n" : "");
            for (const uint32_t index : trace.frames) {
                const TraceFrame& frame = traces_.frame(index);
                const std::string& file = frame.method.source_file;
                print("\t{}({}:{})\n", dotted_method_name(frame.method),
                      file.empty() ? "<Unknown Source>" : file, line_of_frame(frame));
            }
        }
    }

    /// Null if the trace is not that deep.
    const Method* method_at(TraceNumber trace, size_t depth) const {
        const std::vector<uint32_t>& frames = traces_.trace(trace).frames;
        return depth < frames.size() ? &traces_.frame(frames[depth]).method : nullptr;
    }

    std::string subject_of(const Ranked& row) const {
        if (!row.class_signature.empty()) {
            return readable_class_name(row.class_signature) + " (Java)";
        }
        const Method* method = method_at(row.trace, 0);
        return method != nullptr ? dotted_method_name(*method) : "<none>";
    }

    void print_ranking(std::string_view title, std::string_view total, std::string_view subject,
                       const Ranking& ranking) {
        print_traces();
        print("{} BEGIN (total = {}) {}\n", title, total, date_for_text());
        if (!ranking.rows.empty()) {
            print("rank   self  accum   count trace {}\n", subject);
        }
        const auto percent = [&](uint64_t weight) {
            return 100 * static_cast<double>(weight) /
                   static_cast<double>(std::max<uint64_t>(ranking.total, 1));
        };
        uint64_t so_far = 0;
        for (size_t rank = 0; const Ranked& row : ranking.rows) {
            so_far += row.weight;
            print("{:4} {:5.2f}% {:5.2f}% {:7} {:5} {}\n", ++rank, percent(row.weight), percent(so_far),
                  row.count, row.trace, subject_of(row));
        }
        print("{} END\n", title);
    }

    void print_callers(Ranking ranking) {
        const auto name = [](const Method* method, const char* otherwise) {
            return method != nullptr ? dotted_method_name(*method) + method->signature : otherwise;
        };
        std::ranges::stable_sort(ranking.rows, std::greater{}, &Ranked::count);
        print("count callee caller time\n");
        for (const Ranked& row : ranking.rows) {
            print("{} {} {} {}\n", row.count, name(method_at(row.trace, 0), "<unknown callee>"),
                  name(method_at(row.trace, 1), "<unknown caller>"), rounded_ms(row.weight));
        }
    }

    Output output_;
    const TraceTable& traces_;
    const bool is_old_layout_;
    TraceNumber next_trace_ = empty_trace;
};

}  // namespace

std::unique_ptr<Writer> make_text_writer(Output output, TraceTable& traces, const WriterSettings& settings) {
    return std::make_unique<TextWriter>(std::move(output), traces, settings.is_old_layout);
}

}  // namespace perf_java::hprof
