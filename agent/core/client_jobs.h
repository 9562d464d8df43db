#pragma once

#include "agent/core/client.h"

/// The work for one client that concerns no other, and so needs nothing of the Service.
namespace perf_java::agent {

/// It answers by itself.
void lend_memory(Client& client);
std::string locate_thread(const std::string& tid);

Outcome start_timers(Client& client, const AgentRequest& request);
Outcome start_native_memory(Client& client, const AgentRequest& request);
/// Does nothing unless the client counts calls.
void report_calls(Client& client, Reading reading);
/// Call it at each tick.
void keep_sampling_up(Client& client);

}  // namespace perf_java::agent
