#include "agent/core/service.h"

#include <poll.h>

#include <algorithm>

#include "agent/classes/retransform.h"
#include "agent/code/code_events.h"
#include "agent/code/fresh_map.h"
#include "agent/code/stubs.h"
#include "agent/core/client_jobs.h"
#include "agent/core/files.h"

namespace perf_java::agent {
namespace {

constexpr std::chrono::milliseconds tick_period{50};
constexpr std::chrono::seconds refresh_period{1};
constexpr std::chrono::seconds longest_exit_hold{3};

Outcome send_all_code(Client& client, const CodeDetail& detail = {}) {
    return replay_code(detail, [&](const CodeEvent& event) { client.send_listed_code(event); });
}

bool wants_all_code(const Client& client) {
    return client.subscription.topics.has(Topic::code) && !client.subscription.only_new_code;
}

bool wants(const Client& client, const EventSource& source) {
    return std::ranges::any_of(source.topics,
                               [&](Topic topic) { return client.subscription.topics.has(topic); });
}

}  // namespace

void Service::step(int wake_fd) {
    wait(wake_fd);
    bool has_changed = end_failed_jobs();
    bool has_begun_job = false;
    for (Client& client : clients_) {
        while (const std::optional<AgentRequest> request = client.next_request()) {
            serve(client, *request);
            has_begun_job |= request->verb != Verb::sync && request->verb != Verb::collect &&
                             request->verb != Verb::locate_thread;
            client.flush();
            has_changed = true;
        }
    }
    if (now() >= next_refresh_) {
        refresh_sources();
    }
    if (now() >= next_tick_) {
        look_for_new_stubs_if_due();
        std::ranges::for_each(clients_, keep_sampling_up);
        distribute();
    }
    continue_exit();
    std::ranges::for_each(clients_, &Client::flush);
    for (Client& client : clients_) {
        if (Answer unheard; !client.is_open() || !client.subscription.topics.has(Topic::calls)) {
            end_calls(client, unheard);
        }
    }
    const auto is_gone = [&](const Client& client) { return !client.is_open() && &client != exit_waiter_; };
    const bool has_lost_client = clients_.remove_if(is_gone) > 0;
    if (has_lost_client || has_changed) {
        match_demand();
    }
    if (has_lost_client || has_begun_job) {
        give_back_free_pages();
    }
}

bool Service::end_failed_jobs() {
    bool has_ended_any = false;
    for (EventSource* source : event_sources()) {
        const EventSource* needed = source->prerequisite();
        if (!source->is_on() || !(source->has_failed || (needed != nullptr && needed->has_failed))) {
            continue;
        }
        distribute();
        for (Client& client : clients_) {
            if (wants(client, *source)) {
                client.send(abandoned_job());
                client.subscription = {};
            }
        }
        if (source == &source_of(Topic::code)) {
            follower_.reset();
        }
        source->turn_off(jni_);
        has_ended_any = true;
    }
    return has_ended_any;
}

void Service::give_up() {
    for (Client& client : clients_) {
        run_guarded([&] {
            client.send(abandoned_job());
            client.flush();
        });
    }
    exit_waiter_ = nullptr;
    clients_.clear();
    run_guarded([&] { follower_.reset(); });
    for (EventSource* source : event_sources()) {
        source->turn_off(jni_);
    }
    // Whatever comes next may fail at once too, and must not spin.
    poll(nullptr, 0, tick_period.count());
}

void Service::wait(int wake_fd) {
    std::vector<pollfd> wanted{{wake_fd, POLLIN, 0}};
    for (const Client& client : clients_) {
        wanted.push_back({client.fd(), static_cast<short>(POLLIN | (client.has_output() ? POLLOUT : 0)), 0});
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(next_tick_ - now());
    poll(wanted.data(), wanted.size(), std::max<int>(left.count(), 0));
}

void Service::serve(Client& client, const AgentRequest& request) {
    if (jni_ == nullptr && request.needs_jvmti()) {
        return client.send(Failure{AgentStatus::bad_option, "The connection was made without JVMTI",
                                   "Load the agent without the option no_jvmti."});
    }
    Outcome failure;
    Answer answer;
    switch (request.verb) {
        case Verb::map:
        case Verb::write_map:
            failure = serve_map(client, request, answer);
            break;
        case Verb::follow:
            failure = serve_follow(request, answer);
            break;
        case Verb::unfollow:
            distribute();
            answer.texts.emplace_back(follower_ ? "1" : "0");
            end_following(JournalEnd::unfollowed);
            match_demand();
            break;
        case Verb::subscribe:
            failure = serve_subscribe(client, request);
            break;
        case Verb::collect:
            if (client.subscription.live && source_of(Topic::allocations).is_on()) {
                source_of(Topic::allocations).collect(jni_, false);
            }
            [[fallthrough]];
        case Verb::sync:
            refresh_sources();
            report_calls(client, Reading::whole);
            catch_up();
            break;
        case Verb::instrument:
            failure = serve_instrument(client, request, answer);
            break;
        case Verb::restore:
            report_calls(client, Reading::last);
            distribute();
            end_calls(client, answer);
            break;
        case Verb::sample:
            failure = start_timers(client, request);
            break;
        case Verb::sample_native_memory:
            failure = start_native_memory(client, request);
            break;
        case Verb::locate_thread:
            answer.texts.push_back(locate_thread(request.options));
            break;
        case Verb::retransform:
            failure = retransform_classes(jni_, request.options);
            break;
        case Verb::branch:
            return add_branch(client);
        // These two answer by themselves.
        case Verb::jvm_exit:
            return begin_exit(client);
        case Verb::lend_memory:
            return lend_memory(client);
    }
    failure ? client.send(*failure) : client.answer(answer.texts);
}

/// It comes right after its parent, and so is served before the request for which a starting JVM waits.
void Service::add_branch(Client& parent) {
    const auto place =
        std::ranges::find_if(clients_, [&](const Client& client) { return &client == &parent; });
    clients_.emplace(std::next(place), parent.take_descriptor());
}

Outcome Service::serve_map(Client& client, const AgentRequest& request, Answer& answer) {
    if (Outcome failure = follower_ ? catch_up() : source_of(Topic::code).turn_on()) {
        return failure;
    }
    const AgentOptions options = parse_agent_options(request.options);
    std::string text;
    if (follower_) {
        text = follower_->map_text(options.map);
    } else if (request.verb == Verb::map && request.takes_loads) {
        return send_all_code(client, detail_for(options.map));
    } else if (Outcome failure = make_fresh_map(options.map, text)) {
        return failure;
    }
    if (request.verb == Verb::write_map) {
        return write_map_file(options.folder, text);
    }
    answer.texts.push_back(std::move(text));
    return std::nullopt;
}

Outcome Service::serve_follow(const AgentRequest& request, Answer& answer) {
    if (Outcome failure = source_of(Topic::code).turn_on()) {
        return failure;
    }
    distribute();
    if (!follower_) {
        follower_ = std::make_unique<Follower>();
    }
    Outcome failure = follower_->follow(parse_agent_options(request.options), request.since);
    if (!failure) {
        answer.texts = follower_->paths();
    } else if (!follower_->has_started()) {
        follower_.reset();
    }
    return failure;
}

void Service::end_following(JournalEnd reason) {
    if (follower_) {
        std::exchange(follower_, nullptr)->finish(reason);
    }
}

Outcome Service::serve_subscribe(Client& client, const AgentRequest& request) {
    // What is in the mailboxes now happened before this client came.
    distribute(request.topics);
    client.subscription = request;
    for (EventSource* source : event_sources()) {
        if (!wants(client, *source)) {
            continue;
        }
        if (Outcome failure = source->turn_on()) {
            client.subscription = {};
            return failure;
        }
        source->adjust(demand_for(*source).value_or(Demand{}));
        source->welcome(jni_);
    }
    if (Outcome failure = wants_all_code(client) ? send_all_code(client) : Outcome{}) {
        return failure;
    }
    distribute();
    return std::nullopt;
}

Outcome Service::serve_instrument(Client& client, const AgentRequest& request, Answer& answer) {
    if (Outcome failure = serve_subscribe(client, request)) {
        return failure;
    }
    auto job = std::make_unique<CallJob>(jni_);
    Outcome failure = job->start(request, answer);
    if (failure) {
        client.subscription = {};
    } else {
        client.calls = std::move(job);
        forget_stack_methods();
    }
    return failure;
}

void Service::end_calls(Client& client, Answer& answer) {
    if (const std::unique_ptr<CallJob> job = std::move(client.calls)) {
        // The client can work on its counts meanwhile.
        client.flush();
        job->restore(answer);
        forget_stack_methods();
    }
}

/// In a class that has been retransformed, the lines begin at other bytecode indexes.
void Service::forget_stack_methods() {
    distribute({Topic::allocations, Topic::locks, Topic::exceptions, Topic::calls});
}

void Service::distribute(Topics with_newcomer) {
    const Time time = now();
    next_tick_ = time + tick_period;
    for (EventSource* source : event_sources()) {
        if (!source->is_on()) {
            continue;
        }
        const bool is_code = source == &source_of(Topic::code);
        Mail mail = source->mailbox.take(with_newcomer.has(source->topics.front()));
        for (Client& client : clients_) {
            for (const Topic topic : source->topics) {
                if (client.subscription.topics.has(topic)) {
                    client.deliver(topic, mail);
                }
            }
            if (is_code && mail.dropped != 0 && wants_all_code(client)) {
                send_all_code(client);
            }
        }
        // After a failure the journal must not claim to be complete.
        if (is_code && follower_ && !source->has_failed) {
            follower_->take(std::move(mail), time);
        }
    }
    for (Client& client : clients_) {
        if (client.subscription.topics.bits != 0) {
            client.send(Tick{time});
        }
    }
}

Outcome Service::catch_up() {
    Outcome failure = look_for_new_stubs();
    distribute();
    return failure;
}

void Service::refresh_sources() {
    next_refresh_ = now() + refresh_period;
    for (EventSource* source : event_sources()) {
        if (source->is_on()) {
            source->refresh(jni_);
        }
    }
}

std::optional<Demand> Service::demand_for(const EventSource& source) const {
    std::optional<Demand> demand;
    const bool is_prerequisite = std::ranges::any_of(event_sources(), [&](const EventSource* other) {
        return other->is_on() && other->prerequisite() == &source;
    });
    if (is_prerequisite || (&source == &source_of(Topic::code) && follower_)) {
        demand.emplace();
    }
    for (const Client& client : clients_) {
        const AgentRequest& wish = client.subscription;
        if (wants(client, source)) {
            demand = demand ? Demand{std::min(demand->interval, wish.interval), demand->live || wish.live,
                                     demand->may_thin && wish.may_thin}
                            : Demand{wish.interval, wish.live, wish.may_thin};
        }
    }
    return demand;
}

void Service::match_demand() {
    for (EventSource* source : event_sources()) {
        if (const std::optional<Demand> demand = demand_for(*source)) {
            source->adjust(*demand);
        } else {
            source->turn_off(jni_);
        }
    }
}

void Service::begin_exit(Client& waiter) {
    for (Client& client : clients_) {
        report_calls(client, Reading::last);
    }
    if (EventSource& allocations = source_of(Topic::allocations); allocations.is_on()) {
        allocations.refresh(jni_);
    }
    catch_up();
    end_following(JournalEnd::jvm_exited);
    if (demand_for(source_of(Topic::allocations)).value_or(Demand{}).live) {
        // The collection may outlast the JVM's patience, so first send what there is.
        std::ranges::for_each(clients_, &Client::flush);
        source_of(Topic::allocations).collect(jni_, true);
        distribute();
    }
    for (Client& client : clients_) {
        if (client.calls) {
            client.calls->leave_classes();
        }
        client.send(JvmExit{{now()}});
        client.subscription.topics = {};
    }
    exit_waiter_ = &waiter;
    exit_deadline_ = now() + longest_exit_hold;
}

void Service::continue_exit() {
    const auto holds_exit = [](const Client& client) {
        return client.is_open() && (client.has_output() || client.subscription.hold_at_exit);
    };
    if (exit_waiter_ == nullptr) {
        return;
    }
    std::ranges::for_each(clients_, &Client::flush);
    if (now() >= exit_deadline_ || std::ranges::none_of(clients_, holds_exit)) {
        std::exchange(exit_waiter_, nullptr)->answer();
    }
}

}  // namespace perf_java::agent
