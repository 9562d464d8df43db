#pragma once

/// Keeps a race in HotSpot from killing a JVM whose agent listens for compiled code.
///
/// HotSpot queues each new method for its Service Thread to announce, and a collection keeps queued code
/// alive. It looks first at the entry that the thread has taken, and then locks the queue
/// (ServiceThread::nmethods_do in runtime/serviceThread.cpp). The thread may
/// take an entry during the pause, and one that it takes between those two steps is missed. If that method's
/// class is dead, the code is freed and the JVM crashes in `post_compiled_method_load`.
///
/// Nothing is queued during a pause, and the thread takes one entry at most before it stops for the pause to
/// end. So a collection is safe if it begins while the thread sleeps.
namespace perf_java::agent {

/// Looks for the thread by its name, unless it is known.
void find_service_thread();
/// Call it where HotSpot announces new code from its queue. JDK 8 starts the thread late, and may not name
/// it.
void note_service_thread();

/// Returns once that thread sleeps, or after 200 ms and 1,000 looks. It calls neither JNI nor JVMTI, and
/// allocates nothing.
void await_sleeping_service_thread();

}  // namespace perf_java::agent
