#include "cli/record_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "cli/output_flags.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/pattern.h"
#include "protocol/method_pattern.h"
#include "record/recorder.h"
#include "record/samplers/perf/perf_flags.h"
#include "record/samplers/samplers.h"
#include "stacks/unwind/arch.h"

namespace perf_java {
namespace {

StackMode parse_stack_mode(const std::optional<std::string>& flag) {
    const char* variable = std::getenv("PERF_JAVA_STACKS");
    const std::string text = flag.value_or(variable != nullptr && *variable != '\0' ? variable : "auto");
    if (text != "auto" && text != "full" && text != "fp") {
        throw UsageError{fmt::format("{} is '{}'", flag ? "--stacks" : "PERF_JAVA_STACKS", text),
                         "Use auto, full or fp."};
    }
    if (text == "full" && native_arch() == nullptr) {
        throw UsageError{"Full stacks need an x86-64 or arm64 processor", "Use auto or fp."};
    }
    return text == "auto"   ? StackMode::automatic
           : text == "full" ? StackMode::full
                            : StackMode::frame_pointers;
}

std::string parse_samplers(const std::optional<std::string>& flag) {
    const char* variable = std::getenv("PERF_JAVA_SAMPLER");
    std::string text = flag.value_or(variable != nullptr && *variable != '\0' ? variable : "auto");
    const auto is_known = [](std::string_view name) {
        return name == "auto" || std::ranges::count(sampler_kinds(), name, &SamplerKind::name) > 0;
    };
    if (const auto names = split(text, ","); names.empty() || !std::ranges::all_of(names, is_known)) {
        throw UsageError{fmt::format("{} is '{}'", flag ? "--sampler" : "PERF_JAVA_SAMPLER", text),
                         "Use auto, bpf, perf or timer, or several with commas to try them in turn."};
    }
    return text;
}

uint64_t parse_interval(const std::string& text) {
    constexpr std::pair<std::string_view, int> shifts[] = {{"", 0},     {"b", 0},  {"k", 10},  {"kb", 10},
                                                           {"kib", 10}, {"m", 20}, {"mb", 20}, {"mib", 20}};
    const std::string_view typed = trim(text);
    const std::string_view digits = typed.substr(0, typed.find_first_not_of("0123456789"));
    const std::string unit{trim(typed.substr(digits.size()))};
    const uint64_t number = parse_integer<uint32_t>(digits).value_or(0);
    for (const auto& [name, shift] : shifts) {
        if (strcasecmp(unit.c_str(), std::string{name}.c_str()) == 0 && number > 0 &&
            number << shift <= 1 << 30) {
            return number << shift;
        }
    }
    throw UsageError{fmt::format("--interval cannot take '{}'", text),
                     "Give a size from 1 byte to 1024m, such as 4096, 64k or 2m."};
}

}  // namespace

std::optional<std::chrono::nanoseconds> parse_period(const std::optional<std::string>& text,
                                                     const char* flag) {
    const auto time = text ? parse_time(*text) : std::nullopt;
    if (text && time.value_or(std::chrono::nanoseconds{}).count() == 0) {
        throw UsageError{fmt::format("{} cannot take '{}': it needs a time above 0", flag, *text),
                         "Give seconds, or a time such as 500ms, 5m or 1h."};
    }
    return time;
}

RecordFlags::RecordFlags(Flags& flags) {
    flags.under("What to record")
        .add("duration,d", "TIME", duration_,
             "Stop after this long. Give seconds, or a time such as 500ms, 5m or 1h.")
        .add("event,e", "EVENT", events_,
             "Measure this: cpu (time on a processor, the default), wall (running and waiting time), offcpu "
             "(blocked time), alloc (heap allocations), lock (waits for locks), nativemem (malloc and mmap), "
             "exception (throws), calls (exact counts and times), or any event of `perf list`. Separate "
             "several with commas. `all` means cpu,wall,alloc,lock.")
        .add("frequency,F", "HZ", options_.frequency_hz,
             "Sample each running thread this many times a second (default 99).");
    flags.under("For -e alloc and -e nativemem")
        .add("live", options_.live,
             "Keep only the memory that is still in use at the end. For alloc, this forces one full garbage "
             "collection, which pauses the JVM.")
        .add("interval", "BYTES", interval_,
             "Take a sample for about every BYTES that are allocated (default 512k for alloc and 16k for "
             "nativemem, and more while the program allocates very fast).");
    flags.under("For -e calls")
        .add("instrument", "REGEX", instrument_,
             "Count and time the methods whose names match, as in 'com.shop.Cart.(add|total)'. Their classes "
             "are rewritten during the recording, so the JIT compiles them again, as with --recompile.")
        .add("slower-than", "TIME", slower_than_,
             "Keep each call that takes at least this long, such as 50ms, with its thread and stack.");
    flags.under("How stacks are taken and named")
        .add("sampler", "NAME", sampler_,
             "Take samples with bpf (needs root), perf (needs perf) or timer (loads the agent). The default, "
             "auto, uses the first that works.")
        .add("stacks", "MODE", stacks_,
             "Walk copies of the stack (full) or frame pointers (fp). The default, auto, is full wherever "
             "the JVM's memory can be read.")
        .add("agent", agent_,
             "Always load the agent, perf-java's library that runs inside the JVM, and have it report "
             "compiled code.")
        .add("no-agent", no_agent_,
             "Never signal the JVM or load the agent, even if the JVM cannot be read from outside.")
        .add("recompile", options_.recompiles,
             "Name the methods that show as [inlined code]. This loads the agent and has the JIT compile "
             "them again, which takes about 3 s, and they run slower meanwhile. Up to JDK 25, a JVM that was "
             "started with no agent compiles all its code again, once. In any other JVM, a call that never "
             "returns from a method of their classes stays interpreted.")
        .add("map-options", "LIST", map_options_, "Spell Java frames as `perf-java map --options LIST` does.")
        .add("perf-flag", "WORD", options_.perf_arguments,
             "Pass one word to `perf record`. May be repeated.");
}

std::optional<std::chrono::nanoseconds> RecordFlags::duration() const {
    return parse_period(duration_, "-d");
}

CallOptions RecordFlags::call_options(const RecordPlan& plan) const {
    if (!plan.has([](const Event& event) { return event.weighing == Weighing::calls; })) {
        return !instrument_ && !slower_than_
                   ? CallOptions{}
                   : throw UsageError{"--instrument and --slower-than are for calls", "Add -e calls."};
    }
    const std::string pattern{trim(instrument_.value_or(""))};
    if (pattern.empty()) {
        throw UsageError{"-e calls needs to be told which methods to count",
                         "Add --instrument with a regular expression, such as 'com.shop.Cart.total'."};
    }
    const Pattern as_other_flags_take_it{pattern, "--instrument"};
    if (const MethodPattern for_agent{pattern}; !for_agent.problem().empty()) {
        throw UsageError{fmt::format("--instrument cannot take '{}': {}", pattern, for_agent.problem()),
                         "Write it with . * + ? | ( ) [ ] ^ and $."};
    }
    return {pattern, parse_period(slower_than_, "--slower-than")};
}

RecordPlan RecordFlags::plan() const {
    RecordPlan plan{.options = options_};
    RecordOptions& options = plan.options;
    const UserPerfFlags user = parse_perf_flags(options.perf_arguments);
    if (!events_.empty()) {
        // An event among perf's own flags must be the one that -e names.
        std::vector<std::string> values = events_;
        values.push_back(user.event.value_or(""));
        plan.events = user.event ? std::vector{only_event(values).value_or("")} : listed_events(events_);
    }
    if (options.frequency_hz < 1 || options.frequency_hz > 100'000) {
        throw UsageError{fmt::format("-F cannot take {}", options.frequency_hz),
                         "Give a rate from 1 to 100000."};
    }
    if (std::ranges::any_of(
            plan.events, [](const std::string& event) { return event.empty() || event.starts_with('-'); })) {
        throw UsageError{"-e names no event", "See --help."};
    }
    if (agent_ && no_agent_) {
        throw UsageError{"--agent and --no-agent contradict each other", "Give one of them."};
    }
    if (options.recompiles && (no_agent_ || !plan.has([](const Event& event) { return !event.topic; }))) {
        throw UsageError{no_agent_ ? "--recompile needs the agent, and --no-agent rules that out"
                                   : fmt::format("The stacks of {} are exact without --recompile",
                                                 prose_list(plan.events)),
                         "Leave one of them out."};
    }
    if ((options.live || interval_) &&
        !plan.has([](const Event& event) { return event.weighing == Weighing::allocation; })) {
        throw UsageError{"--live and --interval are for allocations", "Add -e alloc or -e nativemem."};
    }
    options.calls = call_options(plan);
    options.use_agent = agent_ || no_agent_ ? std::optional{agent_} : std::nullopt;
    options.interval_bytes = interval_ ? std::optional{parse_interval(*interval_)} : std::nullopt;
    options.map_options = map_options_ ? std::optional{parse_map_options(*map_options_)} : std::nullopt;
    options.samplers = parse_samplers(sampler_);
    // Of several events, one that the flags rule out is named when the others start.
    if (const RecordOptions only = plan.options_for(plan.events.front()); plan.events.size() == 1) {
        only.is_agent_event() ? require_agent(only) : void(fitting_samplers(only));
    }
    options.stacks = parse_stack_mode(stacks_);
    if (user.call_graph) {
        options.stacks =
            user.call_graph->starts_with("dwarf") ? StackMode::automatic : StackMode::frame_pointers;
    }
    return plan;
}

}  // namespace perf_java
