#pragma once

#include "agent/core/java.h"

/// The agent's one thread. It runs the `Service`, starts with the first client and ends when that is idle.
namespace perf_java::agent {

/// Gives a connection to the thread. If there can be no thread, the client is told why.
Outcome hand_over(JNIEnv* jni, Descriptor connection);

/// Makes a request as a client would, and waits for the answer.
Outcome ask_agent_thread(JNIEnv* jni, const AgentRequest& request, Time timeout);

bool agent_thread_runs();

}  // namespace perf_java::agent
