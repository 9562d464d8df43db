#include "stacks/jvm_watch.h"

#include <fmt/core.h>

#include "os/clock.h"
#include "os/error.h"
#include "os/process_status.h"

namespace perf_java {

using namespace std::chrono_literals;

JvmWatch::JvmWatch(Jvm jvm) : jvm_{std::move(jvm)}, source_{.timeline_until = {}} {
    source_.thread_name = std::bind_front(&JvmWatch::thread_name, this);
}

void JvmWatch::read_memory(Fd lent) {
    memory_.emplace(jvm_.pid, std::move(lent));
    source_.unwinder = &unwinder_.emplace(*memory_);
    // Unlike the command line, these show what option files and defaults have set.
    jvm_.flags.preserve_frame_pointer |= memory_->flag("PreserveFramePointer").value_or(false);
}

void JvmWatch::follow_running(Fd agent) {
    agent_.emplace(std::move(agent), AgentSessionOptions{.only_new_code = reads_memory()});
    try {
        agent_->wait_until_ready(3 * default_attach_timeout);
    } catch (const Error&) {
        agent_.reset();
        throw;
    }
    source_.timeline = &agent_->timeline();
}

void JvmWatch::follow_starting(Fd agent) {
    agent_.emplace(std::move(agent), AgentSessionOptions{.hold_at_exit = true});
    is_followed_from_start_ = true;
    source_.timeline = &agent_->timeline();
}

const Fd& JvmWatch::hold_starting(Fd agent) {
    exit_hold_.emplace(std::move(agent))
        .send({.verb = Verb::subscribe, .options = std::string{no_jvmti_word}, .hold_at_exit = true});
    return exit_hold_->socket();
}

void JvmWatch::step() {
    const auto now = monotonic_now();
    if (has_agent() && !exit_time_) {
        try {
            if (exit_hold_) {
                exit_hold_->receive();
            }
            exit_time_ =
                (exit_hold_ ? exit_hold_->is_open() : agent_->pump()) ? std::nullopt : std::optional{now};
        } catch (const Error& error) {
            warnings_.push_back(fmt::format("The agent in JVM {} gave up: {}", jvm_.pid, error.what()));
            exit_time_ = now;
        }
    }
    if (agent_ && now >= next_forgetting_) {
        agent_->timeline().forget_before(now - 1min);
        next_forgetting_ = now + 10s;
    }
    if (agent_ && unwinder_) {
        source_.timeline_until = agent_->complete_until();
    }
}

std::chrono::nanoseconds JvmWatch::complete_until() const {
    // Memory is never behind, and the samples should not wait: a class may be unloaded meanwhile.
    return agent_ && !memory_ ? agent_->complete_until() : std::chrono::nanoseconds::max();
}

void JvmWatch::catch_up() {
    if (agent_ && !memory_) {
        agent_->catch_up();
    }
    step();
}

void JvmWatch::let_go() {
    if (agent_) {
        agent_->close();
    }
    if (exit_hold_) {
        exit_hold_->close();
    }
}

void JvmWatch::guide(SampleSource& sampler) {
    constexpr int most_tries = 100;
    if (has_guided_ || !memory_ || !memory_->heap().is_ready()) {
        return;
    }
    const std::optional<HeapPaths> paths = memory_->paths_for_sampler();
    has_guided_ = paths || ++tries_to_guide_ == most_tries;
    if (paths && sampler.use_heap_paths(jvm_.pid, *paths)) {
        memory_->note_that_samples_have_names();
    }
}

std::optional<std::string> JvmWatch::thread_name(const hotspot::NameQuestion& question) {
    if (std::optional<std::string> logged = memory_ ? memory_->logged_thread_name(question) : std::nullopt) {
        return logged;
    }
    std::string name = memory_ ? memory_->thread_name(question.tid) : "";
    if (name.empty() && agent_) {
        const std::optional<pid_t> own_tid =
            jvm_.nspid == jvm_.pid ? question.tid : innermost_id(jvm_.pid, question.tid);
        name = own_tid ? agent_->thread_name(*own_tid) : "";
    }
    if (name.empty()) {
        return std::nullopt;
    }
    // That is its name now, and the kernel's is from the sample's time.
    return question.renamed_at == 0ns || is_kernel_name_of(question.kernel_name, name) ? name : "";
}

bool JvmWatch::sees_gc_pauses() const {
    return agent_ || (memory_ && memory_->flag("UsePerfData") != false);
}

void JvmWatch::add_pauses_and_warnings(ProfileInfo& info) {
    // The agent's pauses are exact. Those from the JVM's counters are taken all the same, or they would pile
    // up.
    const std::vector<GcPause> counted = memory_ ? memory_->take_gc_pauses() : std::vector<GcPause>{};
    for (const GcPause& pause : agent_ ? agent_->take_gc_pauses() : counted) {
        info.markers.push_back({pause.start, pause.length, "GC pause", jvm_.pid});
    }
    if (agent_) {
        std::ranges::move(agent_->take_warnings(), std::back_inserter(warnings_));
        if (agent_->was_cut() && is_running(jvm_)) {
            warnings_.push_back(fmt::format("The agent in JVM {} hung up, so later GC pauses are missing{}",
                                            jvm_.pid,
                                            memory_ ? "" : ", and later code has wrong names or none"));
        }
    }
    // The JVM's memory shows which samples that concerns, and those get a mark.
    if (agent_ && !memory_ && !is_followed_from_start_ && !jvm_.flags.debug_non_safepoints) {
        warnings_.emplace_back(
            "Without the JVM's memory, the inlined frames at the top of a stack may be wrong in code from "
            "before the recording. --recompile needs that memory, and -XX:+UnlockDiagnosticVMOptions "
            "-XX:+DebugNonSafepoints does not.");
    }
    for (const std::string& warning : std::exchange(warnings_, {})) {
        info.warn(warning);
    }
}

}  // namespace perf_java
