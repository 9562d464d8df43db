#include "agent/core/guard.h"

#include <pthread.h>

#include <csetjmp>

USE_OLDEST_GLIBC(pthread_key_create);
USE_OLDEST_GLIBC(pthread_getspecific);
USE_OLDEST_GLIBC(pthread_setspecific);

namespace perf_java::agent {
namespace {

struct GuardedStep {
    std::jmp_buf start;
    std::mutex* volatile held = nullptr;
};

/// `thread_local` would tie the library to one C library's loader.
pthread_key_t step_key;
const bool has_step_key = pthread_key_create(&step_key, nullptr) == 0;

GuardedStep* current_step() {
    return has_step_key ? static_cast<GuardedStep*>(pthread_getspecific(step_key)) : nullptr;
}

void note_held(std::mutex* mutex) {
    if (GuardedStep* step = current_step()) {
        step->held = mutex;
    }
}

}  // namespace

bool run_guarded(void (*step)(const void*), const void* argument) {
    GuardedStep* const outer = current_step();
    GuardedStep own;
    if (!has_step_key || pthread_setspecific(step_key, &own) != 0) {
        return false;
    }
    volatile bool has_finished = false;
    if (setjmp(own.start) == 0) {
        step(argument);
        has_finished = true;
    } else if (own.held != nullptr) {
        own.held->unlock();
    }
    pthread_setspecific(step_key, outer);
    return has_finished;
}

bool is_in_guarded_step() {
    return current_step() != nullptr;
}

void abandon_step() {
    if (GuardedStep* step = current_step()) {
        std::longjmp(step->start, 1);
    }
}

Failure abandoned_job() {
    return {AgentStatus::refused, "The agent has ended its job, since the JVM had no memory left for it",
            "Raise the JVM's limit on memory, or lower its heap."};
}

Lock::Lock(std::mutex& mutex) : mutex_{mutex} {
    mutex.lock();
    note_held(&mutex);
}

Lock::~Lock() {
    note_held(nullptr);
    mutex_.unlock();
}

}  // namespace perf_java::agent
