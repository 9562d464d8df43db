#pragma once

/// Tells of each thread that HotSpot starts or attaches, without JVMTI.
///
/// Such a thread first asks the C library where its stack is (Thread::record_stack_base_and_size in
/// runtime/thread.cpp). The hook is in libjvm's import of that function, `pthread_getattr_np`. The function
/// calls malloc, so the hook may take memory and locks too.
namespace perf_java::agent {

/// Both are for the agent's thread. `on_start` runs on the new thread as a guarded step, perhaps more than
/// once, and even after `unhook_thread_starts`. The hook cannot always be put in yet, so call this again now
/// and then.
void hook_thread_starts(void (*on_start)());
void unhook_thread_starts();

}  // namespace perf_java::agent
