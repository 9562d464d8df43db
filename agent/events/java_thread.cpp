#include "agent/events/java_thread.h"

#include <atomic>

namespace perf_java::agent {
namespace {

/// A subclass may have a field of the same name, and FindClass would run the application's class loader.
jfieldID find_java_id_field(JNIEnv* jni, jthread thread) {
    jfieldID field = nullptr;
    for (jclass type = jni->GetObjectClass(thread); type != nullptr;) {
        if (signature_of_class(type) == "Ljava/lang/Thread;") {
            if (field = jni->GetFieldID(type, "tid", "J"); field == nullptr) {
                jni->ExceptionClear();
            }
        }
        jni->DeleteLocalRef(std::exchange(type, jni->GetSuperclass(type)));
    }
    return field;
}

}  // namespace

int64_t java_id_of(JNIEnv* jni, jthread thread) {
    static constinit std::atomic<jfieldID> known_field{nullptr};
    if (thread == nullptr) {
        return 0;
    }
    jfieldID field = known_field;
    if (field == nullptr) {
        known_field = field = find_java_id_field(jni, thread);
    }
    return field != nullptr ? jni->GetLongField(thread, field) : 0;
}

jfieldID field_of_thread(JNIEnv* jni, const char* name, const char* type) {
    jfieldID field = nullptr;
    if (jclass thread = jni->FindClass("java/lang/Thread")) {
        field = jni->GetFieldID(thread, name, type);
        jni->DeleteLocalRef(thread);
    }
    jni->ExceptionClear();
    return field;
}

void for_each_thread(JNIEnv* jni, const std::function<void(jthread)>& visit) {
    jint count = 0;
    JvmtiArray<jthread> threads;
    if (jvmti->GetAllThreads(&count, threads.target()) != JVMTI_ERROR_NONE) {
        return;
    }
    // -Xcheck:jni warns of more references than were announced.
    if (jni->EnsureLocalCapacity(count + 16) != JNI_OK) {
        jni->ExceptionClear();
    }
    for (jthread thread : std::span{threads.get(), static_cast<size_t>(count)}) {
        visit(thread);
        jni->DeleteLocalRef(thread);
    }
}

bool is_virtual_thread(JNIEnv* jni, jthread thread) {
    // From the JNI specification of JDK 19. The headers that the agent is built with may be older.
    constexpr jint first_version = 0x00130000;
    constexpr size_t index_of_is_virtual_thread = 234;
    using Function = jboolean(JNICALL*)(JNIEnv*, jobject);
    return jni->GetVersion() >= first_version &&
           reinterpret_cast<const Function*>(jni->functions)[index_of_is_virtual_thread](jni, thread) ==
               JNI_TRUE;
}

}  // namespace perf_java::agent
