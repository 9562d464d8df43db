#include "record/samplers/samplers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "attach/find/jvm.h"
#include "os/status.h"
#include "os/text.h"
#include "record/samplers/bpf/bpf_sampler.h"
#include "record/samplers/counters.h"
#include "record/samplers/native/native_sampler.h"
#include "record/samplers/perf/perf_sampler.h"
#include "record/samplers/timer/timer_sampler.h"
#include "stacks/unwind/arch.h"

namespace perf_java {

namespace {

std::optional<Error> mismatch_of_our_own(const RecordOptions& options) {
    if (!options.perf_arguments.empty()) {
        return Error{"Only perf takes perf's flags", "Leave them out, or use --sampler perf."};
    }
    if (native_arch() == nullptr) {
        return Error{"Only perf samples on this processor", "Use --sampler perf."};
    }
    return std::nullopt;
}

std::optional<Error> mismatch_of_bpf(const RecordOptions& options) {
    if (!event_named(options.event).measures_switches() && !counter_named(perf_event_name(options.event))) {
        return Error{fmt::format("Only perf knows the event '{}'", options.event), "Use --sampler perf."};
    }
    return mismatch_of_our_own(options);
}

std::optional<Error> mismatch_of_timer(const RecordOptions& options) {
    if (event_named(options.event).tally != Tally::cpu_time || bare_event(options.event) != options.event) {
        return Error{fmt::format("Timers sample only cpu and wall, and not {}", options.event),
                     "Use --sampler bpf or perf."};
    }
    if (options.use_agent == false) {
        return Error{"Timers run in the agent", "Leave out --no-agent."};
    }
    return mismatch_of_our_own(options);
}

/// The names, with `auto` written out.
std::vector<std::string_view> wanted_samplers(const RecordOptions& options) {
    const char* chosen_perf = std::getenv("PERF");
    std::vector<std::string_view> names;
    for (const std::string_view word : split(options.samplers, ",")) {
        for (const SamplerKind& kind : sampler_kinds()) {
            const bool is_automatic = kind.name == "perf" || chosen_perf == nullptr || *chosen_perf == '\0';
            if ((word == "auto" ? is_automatic : word == kind.name) &&
                std::ranges::count(names, kind.name) == 0) {
                names.push_back(kind.name);
            }
        }
    }
    return names;
}

void note_passed_over(const SamplerKind& kind, const Error& cause) {
    print_note(fmt::format("Not sampling with {}: {}", kind.name, cause.what()));
}

}  // namespace

std::span<const SamplerKind> sampler_kinds() {
    static constexpr SamplerKind kinds[] = {
        {"bpf", false, mismatch_of_bpf, open_bpf_sampler},
        {"perf", false, [](const RecordOptions&) { return std::optional<Error>{}; }, open_perf_sampler},
        {"timer", true, mismatch_of_timer, open_timer_sampler},
    };
    return kinds;
}

std::vector<const SamplerKind*> fitting_samplers(const RecordOptions& options) {
    if (event_named(options.event).hooks_allocator) {
        return {&native_memory_sampler(options)};
    }
    std::vector<const SamplerKind*> kinds;
    Error mismatch{"No sampler is named"};
    for (const std::string_view name : wanted_samplers(options)) {
        const SamplerKind& kind = *std::ranges::find(sampler_kinds(), name, &SamplerKind::name);
        if (const std::optional<Error> cause = kind.mismatch(options)) {
            mismatch = *cause;
        } else {
            kinds.push_back(&kind);
        }
    }
    if (kinds.empty()) {
        throw UsageError{mismatch.what(), mismatch.fix()};
    }
    return kinds;
}

SamplerChoice::SamplerChoice(const RecordOptions& options, bool follows_children)
    : follows_children_{follows_children} {
    for (const SamplerKind* kind : fitting_samplers(options)) {
        candidates_.push_back({kind});
    }
    std::vector<std::pair<const SamplerKind*, Error>> passed_over;
    while (const std::optional<Error> failure = failure_of([&] { opened(candidates_.front(), options); })) {
        if (candidates_.size() == 1) {
            throw Error{*failure};
        }
        passed_over.emplace_back(&first(), *failure);
        candidates_.erase(candidates_.begin());
    }
    for (const auto& [kind, cause] : passed_over) {
        note_passed_over(*kind, cause);
    }
}

Sampler& SamplerChoice::opened(Candidate& candidate, const RecordOptions& options) {
    const std::scoped_lock lock{mutex_};
    if (!candidate.sampler) {
        candidate.sampler = candidate.kind->open(options, follows_children_);
    }
    return *candidate.sampler;
}

SamplerChoice::Started SamplerChoice::start(const SampledProcess& process, const RecordOptions& options) {
    for (auto candidate = candidates_.begin();; ++candidate) {
        try {
            return {candidate->kind->name, opened(*candidate, options).start(process, options)};
        } catch (const UsageError&) {
            throw;
        } catch (const Error& failure) {
            // A command has been given its variables, so it is too late to add the agent to them.
            const auto next = candidate + 1;
            if (next == candidates_.end() ||
                (process.jvm != nullptr ? !is_running(*process.jvm) : next->kind->is_inside_jvm)) {
                throw;
            }
            note_passed_over(*candidate->kind, failure);
        }
    }
}

SamplerChoice& SamplerChoices::of(const RecordOptions& options) {
    const std::scoped_lock lock{mutex_};
    return choices_.try_emplace(options.event, options, follows_children_).first->second;
}

}  // namespace perf_java
