#include "record/hprof/session.h"

#include <fmt/core.h>

#include "os/text.h"

namespace perf_java::hprof {
namespace {

using namespace std::chrono_literals;

/// A recorder keeps whole stacks and every thread, and a tally only what the file needs.
constexpr std::chrono::seconds collection_period{30};

/// What the line on stderr calls the sections.
std::string announcement_of(const Options& options) {
    const std::pair<bool, std::string_view> parts[] = {
        {options.monitor, "contended monitor usage"},
        {options.heap_dump, "Java heap"},
        {options.heap_sites, "allocation sites"},
        {options.cpu_samples, "CPU usage by sampling running threads"},
        {options.cpu_times,
         options.cpu_old ? "CPU usage in old prof format" : "CPU usage by timing methods"}};
    std::string line = "Dumping";
    for (const auto& [is_there, part] : parts) {
        line += is_there ? fmt::format(" {} ...", part) : "";
    }
    return line + " done.\n";
}

}  // namespace

Fd take_channel(Channel channel) {
    return Fd{first_channel + static_cast<int>(channel)};
}

Session::Session(const Jvm& jvm, const Options& options, LibraryLink& library)
    : jvm_{jvm},
      options_{options},
      library_{library},
      destination_{options, jvm.pid},
      traces_{{std::max(options.depth, options.cpu_old ? 2U : 0U), options.lineno, options.thread}} {
    const bool has_heap = options.heap_sites || options.heap_dump;
    writer_ = (options.is_binary ? make_binary_writer : make_text_writer)(
        std::bind_front(&Destination::write, &destination_), traces_,
        {.has_heap = has_heap,
         .has_cpu_samples = options.cpu_samples,
         .is_old_layout = options.cpu_old,
         .primfields = options.primfields,
         .primarrays = options.primarrays});
    destination_.flush();
    if (has_heap) {
        heap_ = start_heap_part(take_channel(Channel::heap), jvm.pid, options);
    }
    if (Fd memory = take_channel(Channel::memory); options.cpu_samples) {
        cpu_samples_ = record_cpu_samples(jvm, take_channel(Channel::samples), std::move(memory), options);
    }
    if (options.monitor) {
        monitor_time_ = record_monitor_time(jvm, take_channel(Channel::locks), options);
    }
    if (options.cpu_times) {
        cpu_times_ = record_cpu_times(jvm, take_channel(Channel::calls), options);
    }
}

std::optional<Reply> Session::run() {
    auto next_collection = monotonic_now() + collection_period;
    auto next_check = monotonic_now();
    while (library_.is_open()) {
        receive(request_ ? 0s : 1s);
        if (const std::optional<DumpRequest> request = std::exchange(request_, {})) {
            const std::string err = dump(*request);
            if (request->is_last) {
                return Reply{.exit_status = 0, .err = err};
            }
            library_.reply({.err = err});
            next_collection = monotonic_now() + collection_period;
        } else if (monotonic_now() >= next_collection) {
            collect_recordings(false);
            next_collection = monotonic_now() + collection_period;
        }
        destination_.flush();
        // In a flood of waits, the program's threads are not to wake this one for each.
        std::this_thread::sleep_for(1ms);
        // A child that native code has forked keeps the socket open.
        if (monotonic_now() >= next_check) {
            if (jvm_.start_ticks != 0 && !is_running(jvm_)) {
                break;
            }
            next_check = monotonic_now() + 1s;
        }
    }
    return std::nullopt;
}

void Session::await_exit_of_agent() {
    if (cpu_times_) {
        cpu_times_->await_end(10s);
    }
}

void Session::receive(std::chrono::nanoseconds timeout) {
    library_.receive(timeout, std::bind_front(&Session::handle, this));
}

void Session::handle(Message message) {
    if (const auto* start = std::get_if<ThreadStart>(&message)) {
        start_thread(*start);
    } else if (const auto* end = std::get_if<ThreadEnd>(&message)) {
        threads_.note_end(end->number);
        writer_->thread_end(end->number);
    } else if (const auto* line = std::get_if<WaitLine>(&message)) {
        writer_->wait(*line);
    } else if (const auto* stack = std::get_if<ThreadStack>(&message)) {
        monitor_dump_.threads.push_back(
            {stack->number, traces_.number(stack->frames, stack->number), stack->state});
    } else if (auto* monitor = std::get_if<MonitorUse>(&message)) {
        monitor_dump_.monitors.push_back(std::move(*monitor));
    } else if (const auto* request = std::get_if<DumpRequest>(&message)) {
        request_ = *request;
        library_.keep_waiting();
    }
}

void Session::start_thread(const ThreadStart& thread) {
    if (thread.number == virtual_threads && std::exchange(has_virtual_threads_, true)) {
        return;
    }
    if (options_.thread) {
        threads_.add(thread);
    }
    writer_->thread_start(thread);
}

void Session::collect_recordings(bool is_last) {
    std::vector recordings{monitor_time_.get(), cpu_samples_.get(), cpu_times_.get()};
    std::erase(recordings, nullptr);
    for (SectionRecording* recording : recordings) {
        recording->ask(is_last);
    }
    for (SectionRecording* recording : recordings) {
        while (!recording->has_answered(5ms)) {
            receive({});
        }
        // The starts of all the threads that it has seen.
        receive({});
        recording->add_answer([&](const Thread& thread, std::string_view name) {
            if (thread.is_virtual) {
                start_thread(start_of_virtual_threads());
            }
            return thread.is_virtual ? virtual_threads : threads_.find(thread.tid, name);
        });
    }
    threads_.forget_ended();
}

std::string Session::dump(const DumpRequest& request) {
    const bool has_sections = !request.is_last || options_.dumps_on_exit;
    if (has_sections) {
        collect_recordings(request.is_last);
    }
    library_.reply({});
    library_.keep_waiting();
    std::vector<std::string> warnings;
    if (request.dropped != 0) {
        warnings.push_back(
            fmt::format("{} lines on threads and waits came too fast, and are lost", request.dropped));
    }
    const std::string announcement = has_sections && options_.verbose ? announcement_of(options_) : "";
    if (has_sections) {
        write_sections(warnings);
    }
    std::string err;
    for (const std::string& warning : warnings) {
        writer_->remark(printable(warning));
        err += fmt::format("HPROF WARNING: {}\n", printable(warning));
    }
    destination_.deliver();
    return announcement + err;
}

void Session::write_sections(std::vector<std::string>& warnings) {
    std::vector<std::string> remarks;
    const auto ranking_of = [&](const std::unique_ptr<SectionRecording>& recording) {
        SectionRecording::Section section =
            recording ? recording->take(traces_) : SectionRecording::Section{};
        std::ranges::move(section.remarks, std::back_inserter(remarks));
        std::ranges::move(section.warnings, std::back_inserter(warnings));
        return std::move(section.ranking);
    };
    HeapSections heap;
    if (const auto failure = heap_ ? failure_of([&] { heap = heap_->take(traces_); }) : std::nullopt) {
        warnings.push_back(
            std::string{trim(fmt::format("The heap is left out: {}. {}", failure->what(), failure->fix()))});
    }
    std::ranges::move(heap.warnings, std::back_inserter(warnings));
    const std::optional<Ranking> monitor_time = ranking_of(monitor_time_);
    const std::optional<Ranking> cpu_samples = ranking_of(cpu_samples_);
    const std::optional<Ranking> cpu_times = ranking_of(cpu_times_);

    writer_->new_traces();
    if (options_.monitor) {
        writer_->monitor_dump(std::exchange(monitor_dump_, {}));
    }
    if (monitor_time) {
        writer_->monitor_time(*monitor_time);
    }
    if (heap.dump) {
        writer_->heap_dump(*heap.dump);
    }
    if (heap.sites) {
        writer_->sites(*heap.sites);
    }
    if (cpu_samples) {
        writer_->cpu_samples(*cpu_samples);
    }
    if (cpu_times) {
        writer_->cpu_times(*cpu_times);
    }
    for (const std::string& remark : remarks) {
        writer_->remark(remark);
    }
}

}  // namespace perf_java::hprof
