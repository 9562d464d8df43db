#pragma once

#include <list>
#include <memory>

#include "agent/code/follower.h"
#include "agent/core/client.h"
#include "agent/core/event_source.h"

namespace perf_java::agent {

/// All that the agent does for its clients. Only the agent's thread touches it, so it has no locks.
///
/// Events are on exactly while a client or the follower needs them, so a closed connection needs no goodbye.
class Service {
public:
    /// Call it on each thread that takes the service over. Null for a thread that the JVM does not know.
    void move_to(JNIEnv* jni) { jni_ = jni; }

    void add_client(Descriptor&& socket) { clients_.emplace_back(std::move(socket)); }
    /// Waits until there is work or `wake_fd` is readable, and does the work.
    void step(int wake_fd);
    /// After a step was abandoned: ends every job, and tells the clients if it can.
    void give_up();
    /// True with no client and nothing to follow. Every event is off then.
    bool is_idle() const { return clients_.empty() && !follower_; }

private:
    void wait(int wake_fd);
    /// Ends the subscriptions and the following whose callbacks have failed. True if there were any.
    bool end_failed_jobs();
    void serve(Client& client, const AgentRequest& request);
    void add_branch(Client& parent);
    Outcome serve_map(Client& client, const AgentRequest& request, Answer& answer);
    Outcome serve_follow(const AgentRequest& request, Answer& answer);
    void end_following(JournalEnd reason);
    Outcome serve_subscribe(Client& client, const AgentRequest& request);
    Outcome serve_instrument(Client& client, const AgentRequest& request, Answer& answer);
    void end_calls(Client& client, Answer& answer);
    void forget_stack_methods();
    void begin_exit(Client& waiter);
    void continue_exit();

    /// Empties the mailboxes into the clients and the follower.
    void distribute(Topics with_newcomer = {});
    /// The same, with the stubs that have not been looked for yet.
    Outcome catch_up();
    void refresh_sources();
    /// Turns off the events that nobody wants, and adjusts the others.
    void match_demand();
    std::optional<Demand> demand_for(const EventSource& source) const;

    JNIEnv* jni_ = nullptr;
    std::list<Client> clients_;
    std::unique_ptr<Follower> follower_;
    Time next_tick_{};
    Time next_refresh_{};
    /// The thread that runs the JVM's exit waits for its answer on this connection.
    Client* exit_waiter_ = nullptr;
    Time exit_deadline_{};
};

}  // namespace perf_java::agent
