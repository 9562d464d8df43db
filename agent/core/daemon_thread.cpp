#include "agent/core/daemon_thread.h"

#include "agent/core/java.h"

namespace perf_java::agent {
namespace {

jthread new_thread_object(JNIEnv* jni, const char* text) {
    jint group_count = 0;
    JvmtiArray<jthreadGroup> groups;
    if (jvmti->GetTopThreadGroups(&group_count, groups.target()) != JVMTI_ERROR_NONE || group_count == 0) {
        return nullptr;
    }
    jclass type = jni->FindClass("java/lang/Thread");
    jmethodID constructor =
        type != nullptr ? jni->GetMethodID(type, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")
                        : nullptr;
    jstring name = constructor != nullptr ? jni->NewStringUTF(text) : nullptr;
    return name != nullptr ? jni->NewObject(type, constructor, groups.get()[0], name) : nullptr;
}

}  // namespace

jvmtiError start_daemon_thread(JNIEnv* jni, const char* name, jvmtiStartFunction body) {
    jvmtiError error = JVMTI_ERROR_OUT_OF_MEMORY;
    if (jni->PushLocalFrame(16) == JNI_OK) {
        jthread thread = new_thread_object(jni, name);
        if (jni->ExceptionCheck() == JNI_FALSE && thread != nullptr) {
            error = jvmti->RunAgentThread(thread, body, nullptr, JVMTI_THREAD_NORM_PRIORITY);
        }
        jni->PopLocalFrame(nullptr);
    }
    jni->ExceptionClear();
    return error;
}

}  // namespace perf_java::agent
