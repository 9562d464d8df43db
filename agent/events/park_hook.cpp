// RegisterNatives can bind `Unsafe.park` anew at any time, but that leaves three problems.
//
// The JVM's own function is not exported. `Unsafe.registerNatives()` hands it to `env->RegisterNatives`
// (prims/unsafe.cpp). So the agent's thread calls that method again, while its own JNIEnv, and no other
// thread's, has a table in which RegisterNatives is ours.
//
// Newer JVMs print a warning when a method of the JDK is bound anew, unless the second Java frame on the
// stack is the JDK's (jni_RegisterNatives in prims/jni.cpp). So our RegisterNatives calls `registerNatives()`
// once more, and binds from within that.
//
// Another profiler may hook the same method. Our hook passes each park on to the function that it has
// displaced, and gives the method back to that one. The event NativeMethodBind tells of a later hook, which
// then goes behind ours. An earlier one is read from HotSpot's Method, to which a jmethodID leads up to
// JDK 25.

#include "agent/events/park_hook.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

USE_OLDEST_GLIBC(pthread_key_create);
USE_OLDEST_GLIBC(pthread_getspecific);
USE_OLDEST_GLIBC(pthread_setspecific);

// These are exported, so that a sampler knows their frames even in a stripped library, and leaves them out.
extern "C" {
[[gnu::visibility("protected")]] void JNICALL perf_java_park(JNIEnv* jni, jobject unsafe,
                                                             jboolean is_absolute, jlong time);
/// Tells the watcher of a park's beginning if `park` is empty, and else of its end. It is apart from the
/// hook, so that the hook has no variable in memory, and can end with a jump.
[[gnu::visibility("protected"), gnu::noinline]] perf_java::agent::Park perf_java_watch_park(
    JNIEnv* jni, const perf_java::agent::ParkWatcher* watcher, perf_java::agent::Park park);
}

namespace perf_java::agent {
namespace {

using ParkFunction = decltype(&perf_java_park);

constexpr jvmtiCapabilities bind_capability{.can_generate_native_method_bind_events = 1};

constinit std::atomic<ParkFunction> park_of_jvm{nullptr};
/// That, or another profiler's hook.
constinit std::atomic<ParkFunction> displaced_park{nullptr};
constinit std::atomic<jmethodID> park_method{nullptr};
/// Null unless the method is hooked.
constinit std::atomic<const ParkWatcher*> park_watcher{nullptr};

/// Set while a thread is in another's hook, which may in turn pass the park on to ours.
pthread_key_t in_other_hook;
const bool knows_other_hook = pthread_key_create(&in_other_hook, nullptr) == 0;

/// One call of `bind_park`, as its RegisterNatives sees it.
struct Binding {
    /// First, so that a JNIEnv's table leads to the rest.
    JNINativeInterface_ table;
    /// The functions that a JDK has beyond those in our headers. Another agent's callback may call them.
    std::array<void*, 16> newer_functions;
    const JNINativeInterface_* real_table;
    jmethodID register_natives;
    ParkFunction function;
    bool is_nested = false;
    bool is_done = false;
};

/// Always succeeds, or the JVM would abort.
jint JNICALL bind_only_park(JNIEnv* jni, jclass unsafe, const JNINativeMethod* methods, jint count) {
    auto& binding = *reinterpret_cast<Binding*>(const_cast<JNINativeInterface_*>(jni->functions));
    for (JNINativeMethod method : std::span{methods, static_cast<size_t>(count)}) {
        if (std::string_view{method.name} != "park" || std::string_view{method.signature} != "(ZJ)V") {
            continue;
        }
        if (!std::exchange(binding.is_nested, true)) {
            jni->CallStaticVoidMethod(unsafe, binding.register_natives);
        } else {
            ParkFunction none = nullptr;
            park_of_jvm = reinterpret_cast<ParkFunction>(method.fnPtr);
            displaced_park.compare_exchange_strong(none, park_of_jvm);
            method.fnPtr = reinterpret_cast<void*>(binding.function);
            binding.is_done = binding.real_table->RegisterNatives(jni, unsafe, &method, 1) == JNI_OK;
        }
        jni->ExceptionClear();
    }
    return JNI_OK;
}

bool bind_park(JNIEnv* jni, jclass unsafe, ParkFunction function) {
    Binding binding{.real_table = jni->functions,
                    .register_natives = jni->GetStaticMethodID(unsafe, "registerNatives", "()V"),
                    .function = function};
    if (binding.register_natives != nullptr) {
        // The table lies amid libjvm's data, so what follows it can be read.
        std::memcpy(static_cast<void*>(&binding), jni->functions, offsetof(Binding, real_table));
        binding.table.RegisterNatives = bind_only_park;
        jni->functions = &binding.table;
        jni->CallStaticVoidMethod(unsafe, binding.register_natives);
        jni->functions = binding.real_table;
    }
    jni->ExceptionClear();
    return binding.is_done;
}

jclass find_unsafe(JNIEnv* jni) {
    jclass unsafe = jni->FindClass(jvmti_version() < 9 ? "sun/misc/Unsafe" : "jdk/internal/misc/Unsafe");
    jni->ExceptionClear();
    return unsafe;
}

/// HotSpot keeps a native method's function just after its Method (Method::native_function_addr).
using MethodWords = std::array<ParkFunction, 24>;

/// All null if they cannot be read.
MethodWords words_of_method(jmethodID id) {
    const Descriptor memory = open_own_memory();
    MethodWords words{};
    off_t method = 0;
    const bool is_read =
        pread(memory.get(), &method, sizeof method, reinterpret_cast<off_t>(id)) == sizeof method &&
        pread(memory.get(), &words, sizeof words, method) == sizeof words;
    return is_read ? words : MethodWords{};
}

void JNICALL on_native_bind(jvmtiEnv* /*env*/, JNIEnv* /*jni*/, jthread /*thread*/, jmethodID method,
                            void* address, void** new_address) {
    if (const auto function = reinterpret_cast<ParkFunction>(address);
        method == park_method && park_watcher != nullptr && function != perf_java_park) {
        displaced_park = function;
        *new_address = reinterpret_cast<void*>(perf_java_park);
    }
}

bool bind_hook(JNIEnv* jni, jclass unsafe) {
    park_method = jni->GetMethodID(unsafe, "park", "(ZJ)V");
    jni->ExceptionClear();
    const MethodWords before = words_of_method(park_method);
    if (park_method == nullptr || !bind_park(jni, unsafe, perf_java_park)) {
        return false;
    }
    const MethodWords after = words_of_method(park_method);
    if (const size_t slot = std::ranges::find(after, &perf_java_park) - after.begin();
        slot < after.size() && before[slot] != nullptr && before[slot] != perf_java_park) {
        displaced_park = before[slot];
    }
    return true;
}

}  // namespace

void install_park_callbacks(jvmtiEventCallbacks& callbacks) {
    callbacks.NativeMethodBind = on_native_bind;
}

bool hook_park(JNIEnv* jni, const ParkWatcher& watcher) {
    if (park_watcher != nullptr) {
        return true;
    }
    jclass unsafe = knows_other_hook ? find_unsafe(jni) : nullptr;
    const bool is_bound = unsafe != nullptr && bind_hook(jni, unsafe);
    jni->DeleteLocalRef(unsafe);
    if (is_bound) {
        park_watcher = &watcher;
        // If the JVM refuses, a later hook displaces ours.
        jvmti->AddCapabilities(&bind_capability);
        jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_NATIVE_METHOD_BIND, nullptr);
    }
    return is_bound;
}

void unhook_park(JNIEnv* jni) {
    if (park_watcher.exchange(nullptr) == nullptr) {
        return;
    }
    jvmti->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_NATIVE_METHOD_BIND, nullptr);
    jvmti->RelinquishCapabilities(&bind_capability);
    if (jclass unsafe = find_unsafe(jni)) {
        bind_park(jni, unsafe, displaced_park.exchange(park_of_jvm));
        jni->DeleteLocalRef(unsafe);
    }
}

}  // namespace perf_java::agent

perf_java::agent::Park perf_java_watch_park(JNIEnv* jni, const perf_java::agent::ParkWatcher* watcher,
                                            perf_java::agent::Park park) {
    park.blocker == nullptr ? watcher->begin(jni, &park) : watcher->end(jni, &park);
    return park;
}

void JNICALL perf_java_park(JNIEnv* jni, jobject unsafe, jboolean is_absolute, jlong time) {
    using namespace perf_java::agent;
    const ParkFunction next = displaced_park;
    const ParkWatcher* watcher = park_watcher;
    const bool is_shared = next != park_of_jvm;
    if (watcher == nullptr || (is_shared && pthread_getspecific(in_other_hook) != nullptr)) {
        return park_of_jvm.load()(jni, unsafe, is_absolute, time);
    }
    const Park park = perf_java_watch_park(jni, watcher, {});
    if (park.blocker == nullptr && !is_shared) {
        return next(jni, unsafe, is_absolute, time);
    }
    if (is_shared && pthread_setspecific(in_other_hook, jni) == 0) {
        next(jni, unsafe, is_absolute, time);
        pthread_setspecific(in_other_hook, nullptr);
    } else {
        park_of_jvm.load()(jni, unsafe, is_absolute, time);
    }
    if (park.blocker != nullptr) {
        perf_java_watch_park(jni, watcher, park);
    }
}
