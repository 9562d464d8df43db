#pragma once

#include <vector>

#include "agent/core/java.h"
#include "jit/code.h"

/// The JVM's code that is no compiled method. A JVM announces new stubs to `on_stub` or, where that could
/// crash it (see stub_race.h), is asked now and then. Either way they go to `announce_stub`.
///
/// Only the agent's thread may call the other functions.
namespace perf_java::agent {

void JNICALL on_stub(jvmtiEnv* env, const char* name, const void* address, jint size);

/// Gives all the stubs that can run, each before those inside it. The source of code must be on. After a
/// failure, the next look announces them all.
Outcome list_stubs(std::vector<Code>& stubs);

/// Announces the new stubs of a JVM that does not. It does nothing before the first list.
Outcome look_for_new_stubs();
/// The same, if enough time has passed.
void look_for_new_stubs_if_due();
/// Call it when the source of code goes off.
void forget_stubs();

}  // namespace perf_java::agent
