#pragma once

#include "agent/core/system.h"
#include "protocol/hprof_messages.h"

/// The library's end of the socket for messages. Call these in a guarded step that holds no Lock.
namespace perf_java::agent {

void open_link(Descriptor socket);

/// Never waits. What the socket does not take joins a backlog of 4 MiB, and beyond that it is dropped and
/// counted. False if the server has gone.
bool post_to_server(const hprof::Message& message);
/// How many have been dropped since the last call.
uint64_t take_dropped_posts();

/// The rest are for one thread at a time. They wait for as long as the server shows signs of life.
bool send_to_server(const hprof::Message& message);
std::optional<hprof::Reply> await_reply();

/// Hangs up, which ends the server. Gives the reply in which it has said why it gave up, if there is one.
std::optional<hprof::Reply> close_link();

}  // namespace perf_java::agent
