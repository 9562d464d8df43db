#include "record/samplers/agent/agent_events.h"

#include <fmt/core.h>

#include "attach/load/agent_connection.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "os/text.h"
#include "profile/spelling.h"
#include "record/samplers/agent/agent_profile.h"

namespace perf_java {
namespace {

constexpr std::chrono::seconds agent_answer_timeout{30};
/// A full collection of a large heap is slow, and so is retransforming thousands of classes.
constexpr std::chrono::minutes long_job_timeout{5};

class AgentEventRecorder final : public Recorder {
public:
    AgentEventRecorder(Fd socket, const RecordedJvm& jvm, const RecordOptions& options)
        : is_live_{options.live},
          instruments_{event_named(options.event).weighing == Weighing::calls},
          jvm_{jvm},
          profile_{jvm.pid, options, monotonic_now()},
          connection_{std::move(socket), std::bind_front(&AgentProfile::handle, &profile_)} {
        const CallOptions& calls = options.calls;
        connection_.send(
            {.verb = instruments_ ? Verb::instrument : Verb::subscribe,
             .options = calls.pattern,
             .topics = {event_named(options.event).topic.value(), Topic::gc},
             .interval = static_cast<uint32_t>(options.interval_bytes.value_or(default_allocation_interval)),
             .live = is_live_,
             .may_thin = !options.interval_bytes && !is_live_,
             .must_match = calls.depth == 0 && !calls.may_match_later,
             .slower_than = calls.slower_than.value_or(std::chrono::nanoseconds{}),
             .call_depth = calls.depth});
        const auto counts =
            instruments_ ? await_instrumenting() : connection_.await_answer(agent_answer_timeout);
        if (instruments_ && counts && counts->size() == 2 && calls.depth == 0 && !calls.may_match_later) {
            const auto number = [&](size_t index) {
                return with_commas(parse_integer<uint64_t>((*counts)[index]).value_or(0));
            };
            print_status(
                fmt::format("Instrumented in JVM {}: methods {}, classes {}", jvm.pid, number(0), number(1)));
        }
    }

    bool pump() override {
        early_end_ = failure_of([&] { connection_.receive(std::chrono::milliseconds{100}); });
        if (!connection_.is_open()) {
            connection_.close();
        }
        return connection_.is_open();
    }

    const Profile& profile() override { return profile_.so_far(); }
    uint64_t profile_bytes() override { return bytes_of(profile_.unsettled()); }

    Profile snapshot() override { return after_catching_up(&AgentProfile::snapshot); }
    Profile take() override { return after_catching_up(&AgentProfile::take); }

    std::optional<Error> early_end() const override { return early_end_; }

    Profile finish() override {
        Profile profile = instruments_ ? after_catching_up(&AgentProfile::snapshot, Verb::restore) : take();
        connection_.close();
        return profile;
    }

private:
    std::optional<std::vector<std::string>> await_instrumenting() {
        for (const auto deadline = monotonic_now() + long_job_timeout;
             connection_.is_awaiting() && connection_.is_open() && monotonic_now() < deadline;) {
            if (stop_request() != 0) {
                throw Error{"Stopped while the classes were being rewritten", "The agent puts them back."};
            }
            connection_.receive(std::chrono::milliseconds{100});
        }
        return connection_.await_answer(agent_answer_timeout);
    }

    Profile after_catching_up(Profile (AgentProfile::*give)(), Verb verb = Verb::sync) {
        std::optional<std::string> problem;
        try {
            if (connection_.is_open()) {
                profile_.forget_open_calls();
                connection_.send({.verb = is_live_ ? Verb::collect : verb});
                auto kept = connection_
                                .await_answer(is_live_ || verb == Verb::restore ? long_job_timeout
                                                                                : agent_answer_timeout)
                                .value_or(std::vector<std::string>{});
                if (verb == Verb::restore && !kept.empty()) {
                    problem = fmt::format(
                        "The JVM refused to put {} classes back, such as {}. Their probes stay, and do "
                        "nothing.",
                        kept.size(), readable_class_name(clean_name(kept.front()), true));
                }
            }
        } catch (const Error& error) {
            problem = std::string{error.what()} + ", so the last events are missing";
        }
        if (early_end_) {
            problem = fmt::format("{}: {}", cut_short_warning, early_end_->what());
        } else if (connection_.was_cut()) {
            problem =
                "The JVM was killed, or the agent gave up on a recorder that did not read, so the profile "
                "ends early";
        }
        Profile profile = (profile_.*give)();
        profile.info.jvms = {
            {jvm_.pid, jvm_.command, jvm_.release, profile.info.cut_stacks, profile.info.unnamed_frames}};
        for (Marker& marker : profile.info.markers) {
            marker.pid = jvm_.pid;
        }
        if (problem) {
            profile.info.warnings.push_back(*problem);
        }
        return profile;
    }

    bool is_live_;
    bool instruments_;
    RecordedJvm jvm_;
    AgentProfile profile_;
    std::optional<Error> early_end_;
    AgentConnection connection_;
};

}  // namespace

std::unique_ptr<Recorder> record_agent_events(Fd connection, const RecordedJvm& jvm,
                                              const RecordOptions& options) {
    return std::make_unique<AgentEventRecorder>(std::move(connection), jvm, options);
}

}  // namespace perf_java
