// An agent that takes heap sampling, as another profiler would.

#include <jvmti.h>

extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* jvm, char* /*options*/, void* /*reserved*/) {
    const jvmtiCapabilities sampling{.can_generate_sampled_object_alloc_events = 1};
    jvmtiEnv* env = nullptr;
    const bool holds = jvm->GetEnv(reinterpret_cast<void**>(&env), JVMTI_VERSION_1_2) == JNI_OK &&
                       env->AddCapabilities(&sampling) == JVMTI_ERROR_NONE;
    return holds ? JNI_OK : JNI_ERR;
}
