#pragma once

#include "agent/core/java.h"

/// The agent's one thread. It runs the `Service`, starts with the first client and ends when that is idle.
///
/// It is a plain thread, unknown to the JVM, until a client comes that may need JVMTI. Then a Java thread
/// takes the service over, with all its clients.
namespace perf_java::agent {

/// Gives a connection to the thread. If there can be no thread, the client is told why.
/// `jni` is null for a client that needs no JVMTI. Otherwise `jvmti` must have been set.
Outcome hand_over(JNIEnv* jni, Descriptor connection);

/// Makes a request as a client would, and waits for the answer.
Outcome ask_agent_thread(JNIEnv* jni, const AgentRequest& request, Time timeout);

bool agent_thread_runs();

}  // namespace perf_java::agent
