#include "agent/hprof/dump_thread.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "agent/core/daemon_thread.h"
#include "agent/core/system.h"
#include "agent/hprof/local_references.h"

namespace perf_java::agent {
namespace {

struct DumpThread {
    void (*dump)(JNIEnv* jni) = nullptr;
    /// An eventfd. It is never closed, since a signal may come at any time.
    Descriptor bell;
    std::atomic<bool> must_stop;
};

DumpThread& dump_thread = immortal<DumpThread>();

void JNICALL serve_dump_requests(jvmtiEnv* /*env*/, JNIEnv* jni, void* /*argument*/) {
    eventfd_t rings = 0;
    while (TEMP_FAILURE_RETRY(eventfd_read(dump_thread.bell.get(), &rings)) == 0 && !dump_thread.must_stop) {
        const LocalReferences references{jni};
        dump_thread.dump(jni);
    }
}

}  // namespace

bool start_dump_thread(JNIEnv* jni, void (*dump)(JNIEnv*)) {
    dump_thread.dump = dump;
    dump_thread.bell = Descriptor{eventfd(0, EFD_CLOEXEC)};
    return dump_thread.bell &&
           start_daemon_thread(jni, "perf-java hprof", serve_dump_requests) == JVMTI_ERROR_NONE;
}

void request_dump() {
    eventfd_write(dump_thread.bell.get(), 1);
}

void stop_dump_thread() {
    dump_thread.must_stop = true;
    request_dump();
}

}  // namespace perf_java::agent
