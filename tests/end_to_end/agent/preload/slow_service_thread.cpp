// Preloaded into a JVM, this stands in for a busy machine, at its worst for the race of
// agent/code/service_thread.h. When HotSpot's Service Thread is woken, it stays runnable for 10 ms without
// its lock, as if it had no processor. If another thread goes for that lock meanwhile, then half the time the
// Service Thread gets there just before.
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <string_view>

namespace {

std::atomic<pthread_mutex_t*> awaited_lock{nullptr};
std::atomic<unsigned> rivals{0};

template <typename Function>
Function* original(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// Passes on the result of a wait that has just taken `mutex`.
int after_waking(int result, pthread_mutex_t* mutex) {
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    if (std::string_view{name.data()} == "Service Thread") {
        awaited_lock = mutex;
        pthread_mutex_unlock(mutex);
        const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds{10};
        while (awaited_lock != nullptr && std::chrono::steady_clock::now() < end) {
            sched_yield();
        }
        awaited_lock = nullptr;
        pthread_mutex_lock(mutex);
    }
    return result;
}

}  // namespace

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
    static auto* const lock = original<int(pthread_mutex_t*)>("pthread_mutex_lock");
    if (mutex == awaited_lock && std::popcount(++rivals) % 2 == 0) {
        awaited_lock = nullptr;
        usleep(2000);
    }
    return lock(mutex);
}

extern "C" int pthread_cond_wait(pthread_cond_t* cond, pthread_mutex_t* mutex) {
    static auto* const wait = original<int(pthread_cond_t*, pthread_mutex_t*)>("pthread_cond_wait");
    return after_waking(wait(cond, mutex), mutex);
}

extern "C" int pthread_cond_timedwait(pthread_cond_t* cond, pthread_mutex_t* mutex, const timespec* abstime) {
    static auto* const wait =
        original<int(pthread_cond_t*, pthread_mutex_t*, const timespec*)>("pthread_cond_timedwait");
    return after_waking(wait(cond, mutex, abstime), mutex);
}
